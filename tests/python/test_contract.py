"""The package against the WIT, the Rust options and the type checker."""

import ast
import dataclasses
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

WIT = "\n".join(path.read_text() for path in (REPOSITORY / "wit").glob("*.wit"))


def snake(name):
    return name.lstrip("%").replace("-", "_")


def wit_members(name, pattern):
    body = re.search(rf"^    (?:record|resource) %?{name} {{(.*?)^    }}", WIT, re.S | re.M)[1]
    return {snake(member) for member in re.findall(pattern, body, re.M)}


def literals():
    """Every string in the package's source."""
    trees = [ast.parse(path.read_text()) for path in PACKAGE.glob("_*.py")]
    return {n.value for tree in trees for n in ast.walk(tree) if isinstance(n, ast.Constant)}


def test_every_function_of_the_wit_is_called():
    interfaces = re.findall(r"^interface (\w+) {(.*?)^}", WIT, re.S | re.M)
    functions = {
        f"{interface}.{snake(name)}"
        for interface, body in interfaces
        for name in re.findall(r"^    (%?[\w-]+): func", body, re.M)
    }
    assert len(functions) > 35
    # `files.write` takes text or bytes, and sends either as bytes.
    assert functions - literals() == {"files.write_text"}


def test_every_option_of_the_wit_can_be_given():
    setters = {snake(name) for name in re.findall(r"^ +set-([\w-]+): func", WIT, re.M)}
    source = "".join(path.read_text() for path in PACKAGE.glob("_*.py"))
    keywords = set(re.findall(r"\b(\w+): ", source))
    assert len(setters) > 15
    assert {name.removesuffix("_ms") for name in setters} <= keywords


RESULTS = "entry page hit transfer package outcome cell snapshot change difference completion"


@pytest.mark.parametrize("name", [*RESULTS.split(), "message", "tool", "tool-call", "edit"])
def test_a_result_has_the_fields_of_the_wit(name):
    kind = getattr(runyard, name.title().replace("-", ""))
    expected = {field.removesuffix("_ms") for field in wit_members(name, r"^ {8}([\w-]+): ")}
    assert {field.name for field in dataclasses.fields(kind)} == expected


@pytest.mark.parametrize("kind", ["Options", "ModelOptions", "AgentOptions"])
def test_every_option_of_the_host_is_a_keyword(box, kind):
    unknown = {"unknown": 1}
    attempt = {
        "Options": lambda: Handle.open((None, unknown, None)),
        "ModelOptions": lambda: Handle.open((None, {}, unknown)),
        "AgentOptions": lambda: box._link.handle.run_agent("runner", "", [], unknown),
    }[kind]
    with pytest.raises(ValueError, match="expected one of") as refusal:
        attempt()
    fields = {name.removesuffix("_ms") for name in re.findall(r"`(\w+)`", str(refusal.value))}
    keywords = getattr(_options, kind).__optional_keys__
    assert keywords - {"model"} == fields - {"unknown", "workspace"}


def test_every_code_is_an_exception_that_survives_pickling():
    source = (REPOSITORY / "host/sandbox/src/error.rs").read_text()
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
