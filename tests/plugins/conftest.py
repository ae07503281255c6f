"""Plugins to call, in places that the ordinary user can read too."""

import json
import shutil

import pytest
from support.plugins import built


@pytest.fixture
def plugin(host):
    """Copies a test plugin to the test's folder."""
    return lambda name: shutil.copy(built(name), host.folder)


@pytest.fixture
def call(host, plugin):
    """Calls a function from the command line, and returns its result or its error."""

    def call(name, function, *flags, **arguments):
        given = json.dumps(arguments)
        ran = host.cli("plugin", "call", plugin(name), function, "-", "--json", *flags, input=given)
        printed = json.loads(ran.stdout)
        assert ran.returncode == (isinstance(printed, dict) and "error" in printed), ran.stderr
        return printed

    return call
