"""The package against the hand-written Rust options, the error codes and the type checker."""

import pickle
import re
from pathlib import Path

import pytest
import runyard
from runyard import _errors, _options
from runyard._native import Handle
from support.box import CallError
from support.host import REPOSITORY
from support.python_box import PACKAGE, PythonBox


@pytest.mark.parametrize("kind", ["ModelOptions", "AgentRunOptions"])
def test_every_option_of_the_host_is_a_keyword(box, kind):
    unknown = {"unknown": 1}
    attempt = {
        "ModelOptions": lambda: Handle.open((None, {}, unknown)),
        "AgentRunOptions": lambda: box._link.handle.run_agent("runner", "", {}, unknown, []),
    }[kind]
    with pytest.raises(ValueError, match="expected one of") as refusal:
        attempt()
    fields = {name.removesuffix("_ms") for name in re.findall(r"`(\w+)`", str(refusal.value))}
    keywords = getattr(_options, kind).__optional_keys__
    assert keywords == fields - {"unknown"}


def test_every_code_is_an_exception_that_survives_pickling():
    source = (REPOSITORY / "host/contract/src/codes.rs").read_text()
    codes = re.findall(r'^    \w+ = "([\w-]+)",$', source, re.M)
    assert "not-found" in codes
    for code in codes:
        made = _errors.error(code, "why")
        copy = pickle.loads(pickle.dumps(made))
        assert (type(copy), copy.code, str(copy)) == (type(made), code, "why")
        assert isinstance(copy, runyard.Error)


def test_both_twins_have_their_own_types(python, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH")
    monkeypatch.setenv("MYPYPATH", str(PACKAGE.parent))
    usage = Path(__file__).with_name("typed_usage.py")
    assert "Success" in python("-m", "mypy", "--strict", "--cache-dir", tmp_path, usage)


def test_importing_loads_nothing_heavy(python):
    def loaded(source):
        return set(python("-S", "-c", f"{source}; import sys; print(*sys.modules)").split())

    assert not {"dataclasses", "typing"} & loaded("import runyard.__main__")
    assert not {"asyncio", "json", "logging", "subprocess"} & loaded("from runyard import *")


def test_the_shared_cases_can_go_through_the_native_module(each_tier):
    box = PythonBox(each_tier)
    assert box.info.isolation == each_tier.tier
    box.call("files.write_bytes", path=Path("a"), content=b"\xff")
    assert box.start("files.read_bytes", path="a").result() == "/w=="
    with pytest.raises(CallError) as refusal:
        box.call("files.read_text", path=7)
    assert refusal.value.code == "invalid-input"
