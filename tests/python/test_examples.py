"""The programs in `examples/python`. The tests of packaging, deepagents and Ray run the others."""

from support import own_agent
from support.host import REPOSITORY
from support.plugins import built

EXAMPLES = REPOSITORY / "examples/python"


def test_quick_start(python):
    lines = python(EXAMPLES / "quick_start.py").splitlines()
    assert lines[:6] == ["42", "ZeroDivisionError: division by zero", "1", "2", "3", "90"]
    assert "42" in lines[6:]


def test_async_forks(python):
    assert python(EXAMPLES / "async_forks.py") == "[False, False, True]\n"


def test_own_agent(python, tmp_path, monkeypatch):
    with own_agent.scripted(tmp_path) as variables:
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        assert python(EXAMPLES / "own_agent.py", "scripted", "task") == own_agent.PRINTED


def test_plugin(python):
    lines = python(EXAMPLES / "plugin.py", built("small")).splitlines()
    assert lines[0] == "count: func(text: string) -> u32"
    assert lines[2:] == ["2", "count: `text` must be string, not 7", "2 calls replayed"]
