"""Every front end shares the host's cache, so that a component is compiled once."""

import pytest
import runyard
import support.python_box  # noqa: F401
from node.conftest import copy, node, user  # noqa: F401


@pytest.fixture
def python_box(host, monkeypatch):
    monkeypatch.setenv("RUNYARD_HOME", host.env["RUNYARD_HOME"])
    (host.folder / "python").mkdir()
    with runyard.Sandbox(host.folder / "python") as box:
        yield box
