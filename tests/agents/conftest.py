"""Tests here see a mock package index, and no model of the user's."""

import os
import shutil
import subprocess
import sys

import pytest
from support.host import require
from support.servers import Index


@pytest.fixture
def index():
    with Index() as index:
        yield index


@pytest.fixture
def real_index():
    """Leaves this machine's own pip settings in force."""


@pytest.fixture
def make_host(request, make_host, index):
    def make(*traits):
        host = make_host(*traits)
        mocked = "real_index" not in request.fixturenames
        unset = ("OPENAI_", "RUNYARD_MODEL", *(("PIP_", "UV_") if mocked else ()))
        host.env = {name: value for name, value in host.env.items() if not name.startswith(unset)}
        if mocked:
            host.env.update(PIP_CONFIG_FILE=os.devnull, PIP_INDEX_URL=f"{index.url}/simple/")
        # The mock index has no installer to offer.
        uv = shutil.which("uv") or shutil.which("uv", path=os.path.dirname(sys.executable))
        require(uv, "uv is not installed")
        (host.folder / "bin").mkdir()
        (host.folder / "bin/uv").symlink_to(uv)
        host.env["PATH"] = f"{host.folder / 'bin'}:{host.env['PATH']}"
        return host

    return make


class Stock:
    """Runs composed agents with the stock wasmtime CLI."""

    def __init__(self, host):
        self.host = host

    def command(self, agent, task, *flags):
        composed = self.host.folder / "composed.wasm"
        self.host.cli("compose", agent, "-o", composed, check=True)
        quoted = task.replace("\\", "\\\\").replace('"', '\\"')
        return ["wasmtime", "run", "-Ccache=n", *flags, "--invoke", f'run("{quoted}")', composed]

    def alone(self, agent, task, *flags):
        """Runs in the test's folder, with nothing of Runyard's involved."""
        options = {"capture_output": True, "text": True, "stdin": subprocess.DEVNULL}
        return subprocess.run(self.command(agent, task, *flags), cwd=self.host.folder, **options)

    def from_trace(self, agent, task, trace):
        return self.alone(agent, task, "--dir", ".", "--env", f"RUNYARD_TRACE={trace.name}")

    def served(self, agent, task, *flags):
        return self.host.cli("serve", *flags, "--", *self.command(agent, task))


@pytest.fixture
def stock(host):
    require(shutil.which("wasmtime"), "the wasmtime CLI is not on PATH")
    return Stock(host)
