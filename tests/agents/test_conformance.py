"""The conformance agent covers the WIT, and gives the same results on every host."""

import json
import re
import shutil
from pathlib import Path

import pytest
from support.guest import GUESTS
from support.host import REPOSITORY
from support.model import conformance_model

AGENT = GUESTS / "conformance.wasm"
WITH_TOOLS = ["--plugin", GUESTS / "probe.wasm", "--ask"]
FIXTURES = sorted((REPOSITORY / "tests/fixtures/guests").glob("*/"))
WIT = {path.stem: path.read_text() for path in (REPOSITORY / "wit").glob("*.wit")}
INTERFACES = re.findall(r"^ +import (\w+);", WIT["world"], re.M)
DENY_ALL = [flag for interface in INTERFACES for flag in ("--deny", interface)]


@pytest.fixture
def model():
    with conformance_model() as model:
        yield model


def record(host, task, *flags):
    """Runs the agent on our host, and returns its answer, its trace and the calls in that."""
    trace = host.folder / "trace.jsonl"
    ran = host.cli("run", AGENT, task, "--record", trace, "--json", "--quiet", *flags, input="blue")
    assert ran.returncode == 0, ran.stdout + ran.stderr
    lines = map(json.loads, trace.read_text().splitlines())
    return json.loads(ran.stdout)["ok"], trace, [line for line in lines if "method" in line]


def returned(ran):
    """The `ok` that wasmtime printed. Its escapes are JSON's, as far as this text needs any."""
    assert ran.stdout.startswith("ok("), ran.stdout + ran.stderr
    return json.loads(ran.stdout.strip()[3:-1].replace("\\'", "'"))


def wit_names(pattern):
    """The snake-case names that `pattern` finds in the WIT, each with its interface."""
    found = ((name, re.findall(pattern, WIT[name], re.M)) for name in INTERFACES)
    return {f"{name}.{item.replace('-', '_')}" for name, items in found for item in items}


def test_it_covers_the_wit(each_tier, model):
    _, _, calls = record(each_tier, "all", *model.flags)
    calls += record(each_tier, "tools", *WITH_TOOLS)[2]
    succeeded = {call["method"] for call in calls if "result" in call}
    assert succeeded == wit_names(r"^ {4}%?([\w-]+): func")

    options = {
        f"{call['method'].split('.')[0]}.{option}"
        for call in calls
        for option in call["params"].get("options", {})
    }
    assert options == wit_names(r"^ {8}set-([\w-]+): func")

    # The SDK reads every getter that it links.
    for method in re.findall(r"^ {8}([\w-]+): func", "".join(WIT.values()), re.M):
        assert re.search(rb"\[method\][\w-]+\." + method.encode(), AGENT.read_bytes()), method

    cases = set(re.findall(r"^ {8}([\w-]+)\(", WIT["types"], re.M))
    _, _, denials = record(each_tier, "denied", *DENY_ALL)
    codes = {call["error"]["code"] for call in calls + denials if "error" in call}
    assert {code if code in cases else "other" for code in codes} == cases
    assert {call["method"] for call in denials} == succeeded


@pytest.mark.parametrize("task", ["all", "denied"])
def test_every_host_gives_the_same_results(host, stock, model, task):
    flags = DENY_ALL if task == "denied" else model.flags
    answer, trace, _ = record(host, task, *flags)
    assert json.loads(host.cli("replay", AGENT, trace, "--json").stdout)["ok"] == answer
    assert returned(stock.from_trace(AGENT, task, trace)) == answer
    assert returned(stock.served(AGENT, task, "-w", host.folder / "second", *flags)) == answer


def test_a_trace_stands_in_for_the_tools(host, stock):
    answer, trace, _ = record(host, "tools", *WITH_TOOLS)
    assert json.loads(host.cli("replay", AGENT, trace, "--json").stdout)["ok"] == answer
    assert returned(stock.from_trace(AGENT, "tools", trace)) == answer


def version_in(content):
    """The one version of the WIT that a component or a WIT file names."""
    [version] = set(re.findall(rb"runyard:sandbox[/a-z]*@(\d+)\.(\d+)\.(\d+)", content))
    return tuple(map(int, version))


def test_the_host_has_a_later_wit_than_the_first_guests():
    """Otherwise the next test would show nothing about linking across versions."""
    present = version_in(WIT["world"].encode())
    provider = REPOSITORY / "host/wasm/agents/provider.wasm"
    assert version_in(AGENT.read_bytes()) == version_in(provider.read_bytes()) == present
    for guest in "conformance.wasm", "probe.wasm":
        assert version_in((FIXTURES[0] / guest).read_bytes()) == (1, 0, 0) < present


@pytest.mark.parametrize("folder", FIXTURES, ids=lambda folder: folder.name)
def test_the_guests_and_traces_of_earlier_releases_still_run(host, stock, model, folder):
    agent, trace = folder / "conformance.wasm", folder / "conformance.jsonl"
    answer = json.loads(trace.read_text().splitlines()[-1])["ok"]
    ran = host.cli("run", agent, "all", "--quiet", *model.flags)
    assert ran.stdout == answer + "\n", ran.stderr
    assert host.cli("replay", agent, trace).stdout == answer + "\n"
    assert returned(stock.served(agent, "all", "-w", host.folder / "b", *model.flags)) == answer
    copy = Path(shutil.copy(trace, host.folder))
    assert returned(stock.from_trace(agent, "all", copy)) == answer
    assert host.cli("replay", folder / "probe.wasm", folder / "probe.jsonl").returncode == 0
