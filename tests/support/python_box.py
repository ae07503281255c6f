"""A sandbox whose calls go through the Python package's native module, in this process.

Importing this makes `import runyard` work, with the module that cargo built.
"""

import filecmp
import json
import os
import shutil
from concurrent.futures import Future

from support.box import Box, CallError, OpenError, Record, encode
from support.host import BUILD, REPOSITORY, require

PACKAGE = REPOSITORY / "host/python/runyard"


def _install_native_module():
    """Copies it, since building a wheel takes cargo's file away while other tests run."""
    built, module = BUILD / "lib_native.so", PACKAGE / "_native.abi3.so"
    if module.exists() and (not built.exists() or filecmp.cmp(built, module)):
        return
    os.replace(shutil.copy2(built, PACKAGE / f"{os.getpid()}.so"), module)


_install_native_module()

from runyard import Error  # noqa: E402
from runyard._native import Handle  # noqa: E402


def _as_served(result):
    """A result as JSON would have carried it."""
    return json.loads(encode(result), object_hook=Record)


def _as_call_error(error):
    if isinstance(error, Error):
        return CallError(error.code, str(error))
    return CallError("invalid-input", str(error)) if isinstance(error, TypeError) else error


class PythonBox(Box):
    """What `host.open(**options)` gives. The caller closes it.

    It takes the host's tier, workspace and home. The environment and the user are this process's.
    """

    def __init__(self, host, **options):
        require(set(host.traits) <= {"no_userns"}, "this process cannot imitate that machine")
        tier = host.tier if host.traits else None
        options = {"home": host.env["RUNYARD_HOME"], "isolation": tier, **options}
        workspace = options.pop("workspace", host.workspace)
        try:
            self._handle = Handle.open((workspace, options, {})).wait()
        except (Error, TypeError) as error:
            raise OpenError(str(error)) from None
        self.info = _as_served(self._handle.info())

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
