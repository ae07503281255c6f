"""Tests here use the package in this process, with the native module that cargo built."""

import asyncio
import inspect
import os
import subprocess
import sys

import pytest
import runyard
from support.python_box import PACKAGE
from support.servers import Index

# LangChain would send traces if the environment asked for them.
os.environ.update(LANGSMITH_TRACING="false", LANGCHAIN_TRACING_V2="false")


def pytest_configure(config):
    # langchain-tests' other suites use these as it is imported, and their plugins are off.
    for marker in ("asyncio", "benchmark", "vcr"):
        config.addinivalue_line("markers", f"{marker}: used by langchain-tests")


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Runs each `async def` test in a loop of its own."""
    if not inspect.iscoroutinefunction(pyfuncitem.obj):
        return None
    names = inspect.signature(pyfuncitem.obj).parameters
    asyncio.run(pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in names}))
    return True


@pytest.fixture(autouse=True)
def home(base, monkeypatch):
    """Runyard's state and cache, for this process and those that it starts."""
    monkeypatch.setenv("RUNYARD_HOME", str(base / "python"))
    return base / "python"


@pytest.fixture
def box():
    with runyard.Sandbox() as box:
        yield box


@pytest.fixture
def index(monkeypatch):
    """The only package index, which has `tool` and the `helper` that it needs."""
    with Index() as index:
        index.add("helper")
        index.add("tool", requires=["helper"])
        for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_INDEX_URL", f"{index.url}/simple/")
        monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
        yield index


@pytest.fixture
def python(tmp_path, monkeypatch):
    """Runs a Python that can import the package, and returns what it printed. It must succeed."""
    monkeypatch.setenv("PYTHONPATH", str(PACKAGE.parent))

    def run(*args, timeout=180):
        command = [sys.executable, *map(str, args)]
        done = subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, timeout=timeout
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run
