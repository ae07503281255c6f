"""Each test has its own state, cache and index, and random choices that follow from the seed."""

import os
import random
import shutil
import sys

import pytest
from soak.ledger import VERSIONS
from soak.size import SEED, SIZE
from support.host import require
from support.servers import Index
from support.wheels import tool_files


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.timeout(SIZE.seconds))


@pytest.fixture
def chance(request):
    return random.Random(f"{SEED} {request.node.name}")


@pytest.fixture
def index():
    """An index with every version of `tool` that a ledger installs."""
    with Index() as index:
        for version in VERSIONS:
            index.add("tool", version, files=tool_files("tool", version))
        yield index


@pytest.fixture
def make_host(make_host, index):
    uv = shutil.which("uv") or shutil.which("uv", path=os.path.dirname(sys.executable))
    require(uv, "uv is not installed")

    def make(*traits):
        host = make_host(*traits)
        (host.folder / "bin").mkdir()
        (host.folder / "bin/uv").symlink_to(uv)
        host.env = {
            "PATH": f"{host.folder / 'bin'}:{os.environ['PATH']}",
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": f"{index.url}/simple/",
            "RUNYARD_HOME": str(host.folder / "home"),
        }
        return host

    return make
