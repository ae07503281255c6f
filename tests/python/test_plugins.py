"""Loading plugins, their instances and limits, and what they promise the program around them."""

import asyncio
import logging
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest
import runyard
from runyard import AsyncSandbox, Sandbox
from support.guest import GUESTS
from support.plugins import built


@pytest.fixture
def program(python):
    start = f"from runyard import *\nVALUES = {str(built('values'))!r}\n"
    return lambda source: python("-c", start + textwrap.dedent(source)).splitlines()


def code_of(work, *args, **named):
    with pytest.raises(runyard.Error) as failure:
        work(*args, **named)
    return failure.value.code


def test_inspecting_compiles_nothing(monkeypatch, tmp_path):
    monkeypatch.setenv("RUNYARD_HOME", str(tmp_path))
    info = runyard.inspect_plugin(built("shop"))
    assert info == runyard.inspect_plugin(built("shop").read_bytes())
    needed = {one.name: one.resources for one in info.imports if not one.built_in}
    assert needed == {"acme:shop/prices@1.0.0": ["cart"], "today": []}
    assert "log" in info.grants and not info.is_command
    assert code_of(runyard.inspect_plugin, b"text") == "invalid-agent"
    assert list(tmp_path.rglob("*.cwasm")) == []


def test_a_plugin_comes_from_a_path_or_bytes_and_lists_its_tools(box):
    by_path, by_bytes = (
        box.plugin(built("small")),
        box.plugin(built("small").read_bytes(), name="b"),
    )
    assert (by_path.name, by_bytes.name) == ("small", "b")
    assert by_path.call("count", text="a b") == by_bytes.call("count", text="c d") == 2
    count = by_bytes.tools[0]
    assert (count.name, count.signature) == ("count", "func(text: string) -> u32")
    assert (count.parameters["required"], count.result["type"]) == (["text"], "integer")
    with pytest.raises(runyard.Error, match="It has: count, join"):
        by_path.call("cuont")


@pytest.mark.parametrize(
    ("options", "kind", "words"),
    [
        ({"grants": ["all"]}, ValueError, "The grants are: wasi-read"),
        ({"grants": "log"}, TypeError, "grants"),
        ({"config": {"a": 1}}, TypeError, "config: a"),
        ({"timeot": 1}, TypeError, "timeout"),
    ],
)
def test_a_wrong_option_is_named(box, options, kind, words):
    with pytest.raises(kind, match=words):
        box.plugin(built("small"), **options)


@pytest.mark.parametrize("tier", ["namespaces", "landlock"])
def test_a_plugin_reaches_only_its_own_sandbox_as_granted(tier):
    read = '[{"method": "files.read_text", "params": {"path": "a"}}]'
    with Sandbox(isolation=tier) as box:
        box.files.write("a", "the parent's")
        with box.fork() as fork:
            fork.files.write("a", "the fork's")
            forks = fork.plugin(GUESTS / "relay.wasm", grants=["files"])
            parents = box.plugin(GUESTS / "relay.wasm", grants=["files"])
            assert "the fork's" in forks.call("run", task=read)
        assert code_of(forks.call, "run", task=read) == "closed"
        assert "the parent's" in parents.call("run", task=read)
        assert "denied" in box.plugin(GUESTS / "relay.wasm").call("run", task=read)


@pytest.mark.parametrize(
    ("limits", "function", "arguments", "words"),
    [
        ({}, "crash", {}, "on purpose"),
        ({"max_compute": 1}, "spin", {}, r"plugin\(max_compute="),
        ({"timeout": 2}, "sleep", {"milliseconds": 600_000}, r"plugin\(timeout="),
        ({"max_memory": 16 << 20}, "allocate", {"mebibytes": 20}, r"plugin\(max_memory="),
    ],
)
def test_state_lasts_until_a_crash_or_a_limit(box, limits, function, arguments, words):
    values = box.plugin(built("values"), **limits)
    assert [values.call("tally"), values.call("tally")] == [1, 2]
    with pytest.raises(runyard.Error, match=f"(?s){words}.*fresh instance"):
        values.call(function, **arguments)
    assert values.call("tally") == 1


def test_compiling_has_limits(monkeypatch, tmp_path):
    monkeypatch.setenv("RUNYARD_HOME", str(tmp_path))
    with Sandbox() as box:
        with pytest.raises(runyard.Error, match=r"plugin\(compile_timeout="):
            box.plugin(built("values"), compile_timeout=0.001)
        for agent in GUESTS / "relay.wasm", (GUESTS / "relay.wasm").read_bytes():
            with pytest.raises(runyard.Error, match=r"run_agent\(compile_timeout="):
                box.run_agent(agent, "[]", compile_timeout=0.001)


def test_what_it_prints_is_logged(box, caplog):
    caplog.set_level(logging.INFO, "runyard")
    box.plugin(built("values")).call("say", line="one\n\x1b[2J")
    assert caplog.messages == ["one", "\\x1b[2J"]


def test_threads_share_a_plugin(box):
    values = box.plugin(built("values"))
    with ThreadPoolExecutor(8) as threads:
        assert sorted(threads.map(values.call, ["tally"] * 200)) == list(range(1, 201))


def test_closing_it_or_its_sandbox_ends_its_calls(box):
    with box.plugin(built("values")) as closed:
        counter = closed.call("counter", start=1)
    other = box.plugin(built("values"))
    assert code_of(closed.call, "tally") == code_of(counter.add, amount=1) == "closed"
    assert other.call("tally") == 1
    counter.close()
    closed.close()
    box.close()
    assert code_of(other.call, "tally") == code_of(box.plugin, built("values")) == "closed"
    assert closed.tools == other.tools != []


def test_a_plugin_keeps_a_forgotten_sandbox_open():
    box = Sandbox()
    workspace, values = box.info.workspace, box.plugin(built("values"))
    del box
    assert values.call("tally") == 1 and workspace.exists()
    del values
    assert not workspace.exists()


async def test_awaited_calls_and_resources():
    async with AsyncSandbox() as box, await box.plugin(built("values")) as values:
        tallies = await asyncio.gather(*(values.call("tally") for _ in range(20)))
        assert sorted(tallies) == list(range(1, 21))
        async with await values.call("counter", start=1) as counter:
            assert (await counter.add(amount=2), await values.call("alive")) == (3, 1)
        assert await values.call("alive") == 0


async def test_cancelling_a_task_ends_its_call():
    async with AsyncSandbox() as box:
        values = await box.plugin(built("values"))
        assert await values.call("tally") == 1
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(values.call("spin"), 2)
        assert await values.call("tally") == 1


def test_ctrl_c_ends_a_call(program):
    printed = program("""
        import signal

        signal.signal(signal.SIGALRM, signal.default_int_handler)
        values = Sandbox().plugin(VALUES)
        for function, arguments in ("spin", {}), ("sleep", {"milliseconds": 600_000}):
            values.call("tally")
            try:
                signal.alarm(1)
                values.call(function, **arguments)
            except KeyboardInterrupt:
                print(values.call("tally"))
    """)
    assert printed == ["1", "1"]


def test_a_fork_leaves_the_parents_plugin_alone_and_loads_its_own(program):
    printed = program("""
        import os, sys

        values = Sandbox().plugin(VALUES)
        counter = values.call("counter", start=1)
        if os.fork() == 0:
            try:
                values.call("tally")
            except ValueError as error:
                print(error.code)
            counter.close()
            del values, counter
            own = Sandbox().plugin(VALUES, max_compute=0.2)
            try:
                own.call("spin")
            except Error as error:
                print(error.code)
            sys.exit()
        print(os.wait()[1], counter.add(amount=1))
    """)
    assert printed == ["closed", "limit-exceeded", "0 2"]


def test_exit_is_clean_with_calls_in_progress(program):
    printed = program("""
        import asyncio, threading, time

        async def forever():
            await (await (await AsyncSandbox()).plugin(VALUES)).call("spin")

        def chatter():
            while True:
                values.call("say", line="more")

        box = Sandbox()
        values, spinner = box.plugin(VALUES), box.plugin(VALUES)
        kept = values.call("counter", start=1)
        for work in chatter, lambda: spinner.call("spin"), lambda: asyncio.run(forever()):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(1)
        print("leaving")
    """)
    assert printed == ["leaving"]
