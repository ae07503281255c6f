"""A sandbox whose calls go through the Python package's native module, in this process.

Importing this puts the module that cargo built, if it has, into the package.
"""

import filecmp
import json
import os
import shutil
from concurrent.futures import Future
from unittest import mock

import runyard

from support.box import Box, CallError, OpenError, Record, encode
from support.host import BUILD, REPOSITORY, require

PACKAGE = REPOSITORY / "host/python/runyard"


def _install_native_module():
    """Copies it, since building a wheel takes cargo's file away while other tests run."""
    built, module = BUILD / "lib_native.so", PACKAGE / "_native.abi3.so"
    if built.exists() and not (module.exists() and filecmp.cmp(built, module)):
        os.replace(shutil.copy2(built, PACKAGE / f"{os.getpid()}.so"), module)


_install_native_module()


def _as_served(result):
    """A result as JSON would have carried it."""
    return json.loads(encode(result), object_hook=Record)


def _as_call_error(error):
    if isinstance(error, runyard.Error):
        return CallError(error.code, str(error))
    return CallError("invalid-input", str(error)) if isinstance(error, TypeError) else error


class PythonBox(Box):
    """What `host.open(**options)` gives, until the test ends.

    It has the host's tier, workspace and environment, but the user is this process's.
    """

    def __init__(self, host, **options):
        require(set(host.traits) <= {"no_userns"}, "this process cannot imitate that machine")
        tier = host.tier if host.traits else None
        options = {"isolation": tier, **options}
        workspace = options.pop("workspace", host.workspace)
        from runyard._native import Handle  # The quick tests load this file without building it.

        try:
            with mock.patch.dict(os.environ, host.env, clear=True):
                self._handle = Handle.open((workspace, options, {})).wait()
        except (runyard.Error, TypeError) as error:
            raise OpenError(str(error)) from None
        self.info = _as_served(self._handle.info())
        host._boxes.append(self)

    def call(self, method, **params):
        try:
            return _as_served(self._handle.call(method, params).wait())
        except Exception as error:
            raise _as_call_error(error) from None

    def start(self, method, **params):
        """Begins a call as the asyncio API does, and returns a future."""
        future = Future()

        def done(result, error):
            if error is None:
                future.set_result(_as_served(result))
            else:
                future.set_exception(_as_call_error(error))

        future.work = self._handle.call(method, params)
        future.work.start(done)
        return future

    def cancel(self, future):
        future.work.cancel()

    def close(self):
        self._handle.close().wait()
