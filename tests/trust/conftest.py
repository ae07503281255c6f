"""These tests install from a mock index, and each has a state folder and a cache of its own."""

import os

import pytest
from support.servers import Index


@pytest.fixture
def index():
    with Index(max_age=0) as index:
        index.add("helper")
        yield index


@pytest.fixture
def make_host(make_host, index):
    def make(*traits):
        host = make_host(*traits)
        host.env = {k: v for k, v in host.env.items() if not k.startswith(("PIP_", "UV_"))}
        host.env.pop("VIRTUAL_ENV", None)
        settings = host.folder / "config/pip/pip.conf"
        settings.parent.mkdir(parents=True)
        settings.write_text(f"[global]\nindex-url = {index.url}/simple/\n")
        host.env.update(
            RUNYARD_HOME=str(host.folder / "home"),
            XDG_CONFIG_HOME=str(host.folder / "config"),
            PATH=os.defpath,
        )
        return host

    return make
