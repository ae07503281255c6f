"""Tests here install from a mock index of their own, unless they ask for `real_index`."""

import os
import shutil
import sys

import pytest
from support.host import require
from support.servers import Index
from support.wheels import tool_files


@pytest.fixture
def index():
    """An index with `tool` 1.0 and 2.0, which need `helper`."""
    with Index(max_age=0) as index:
        index.add("helper")
        for version in ("1.0", "2.0"):
            index.add("tool", version, requires=["helper"], files=tool_files("tool", version))
        yield index


@pytest.fixture(scope="session")
def uv_folder(base):
    """A folder with nothing but uv."""
    uv = shutil.which("uv") or shutil.which("uv", path=os.path.dirname(sys.executable))
    require(uv, "uv is not installed")
    folder = base / "uv"
    folder.mkdir()
    (folder / "uv").symlink_to(uv)
    return folder


@pytest.fixture
def real_index():
    """Leaves this machine's own pip settings in force."""


@pytest.fixture
def make_host(request, make_host, index, uv_folder):
    def make(*traits):
        host = make_host(*traits)
        if "real_index" not in request.fixturenames:
            host.env = {k: v for k, v in host.env.items() if not k.startswith(("PIP_", "UV_"))}
            host.env.update(PIP_CONFIG_FILE=os.devnull, PIP_INDEX_URL=f"{index.url}/simple/")
        host.env["PATH"] = f"{uv_folder}:{host.env['PATH']}"
        return host

    return make


@pytest.fixture
def fresh_host(host):
    """A host whose state and cache no other test shares."""
    host.env["RUNYARD_HOME"] = str(host.folder / "home")
    return host


@pytest.fixture(params=["uv", "pip"])
def installer(request):
    return request.param
