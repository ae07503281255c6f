"""Every test here runs in a `World`, with none of this machine's pip or proxy settings."""

import os
import re
import tempfile
from pathlib import Path

import pytest
from support.host import require
from support.requesters import Plugin, Run
from support.servers import Authority
from support.world import World

SETTING = re.compile(
    r"PIP_.*|UV_.*|.*_proxy|.*_CA_BUNDLE|SSL_.*|NETRC|XDG_CONFIG_.*", re.IGNORECASE
)


@pytest.fixture
def world(tmp_path):
    require(os.geteuid() == 0, "only root can make network namespaces")
    with World(tmp_path) as world:
        yield world


@pytest.fixture
def make_host(world, make_host):
    def make(*traits):
        host = make_host(*traits)
        host.env = {name: value for name, value in host.env.items() if not SETTING.fullmatch(name)}
        host.env.update(PIP_CONFIG_FILE=os.devnull, NETRC=os.devnull)
        command = host.command
        host.command = lambda *args: world.wrap(command(*args))
        return host

    return make


@pytest.fixture(params=[Run, pytest.param(Plugin, marks=pytest.mark.slow)], ids=["run", "plugin"])
def client(request):
    """Who asks. The policy must give each the same answers."""
    return request.param


@pytest.fixture(scope="session")
def authority(base):
    folder = Path(tempfile.mkdtemp(dir=base))
    folder.chmod(0o755)
    return Authority(folder)
