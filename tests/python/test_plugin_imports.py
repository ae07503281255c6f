"""Python's functions and classes as what a plugin imports."""

import asyncio
import contextvars
import logging
import sqlite3
import threading
import traceback
import types
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
import runyard
from runyard import AsyncSandbox, Err, Sandbox
from support.plugins import built
from support.shop import TEA, Cart, imports


def load(box, **changes):
    return box.plugin(built("shop"), imports=imports(**changes))


@pytest.mark.parametrize("form", ["dict", "object", "module"])
def test_functions_and_resources_are_served(box, form):
    prices = imports()["acme:shop/prices"]
    server = {"dict": prices, "object": types.SimpleNamespace(), "module": types.ModuleType("m")}
    if form != "dict":
        vars(server[form]).update(prices)
    given = {"acme:shop/prices@1.0.0": server[form], "today": lambda: "Monday"}
    shop = box.plugin(built("shop"), imports=given)
    assert shop.call("total", items=[TEA, TEA]) == 2**62
    assert shop.call("receipt") == ["Monday", b"\xff\0"]
    assert shop.call("shop", owner="me") == [2, 1]
    with pytest.raises(runyard.Error) as failure:
        shop.call("total", items=[{**TEA, "name": "rum"}])
    assert (failure.value.code, failure.value.value) == ("plugin-failed", "no rum")


def test_what_is_missing_is_named_before_compiling(monkeypatch, tmp_path):
    class Bare:
        def put(self, item):
            pass

    monkeypatch.setenv("RUNYARD_HOME", str(tmp_path))
    with Sandbox() as box:
        for changes, words in [
            ({"get_price": None}, "acme:shop/prices needs the function get_price"),
            ({"Cart": print}, "the class Cart"),
            ({"Cart": Bare}, "the method Bare.size, the method Bare.shared"),
            ({"today": "Monday"}, "the function today"),
        ]:
            with pytest.raises(ValueError, match=words):
                load(box, **changes)
        with pytest.raises(ValueError, match=r"prices@1.0.0, today.*plugin\(imports="):
            box.plugin(built("shop"))
        assert list(tmp_path.glob("cache/*/*.cwasm")) == []
        load(box)
        assert len(list(tmp_path.glob("cache/*/*.cwasm"))) == 1


def test_an_object_is_released_when_dropped_or_only_lent(box):
    alive, counts = weakref.WeakSet(), []

    class Counted(Cart):
        def __init__(self, owner):
            super().__init__(owner)
            alive.add(self)
            counts.append(len(alive))

    shop = load(box, Cart=Counted)
    shop.call("shop", owner="me")
    assert (counts, len(alive)) == ([1, 2], 0)
    assert (shop.call("size_of", cart=Counted("me")), len(alive)) == (0, 0)


@pytest.mark.parametrize("way", ["handed back", "crash", "close"])
def test_an_object_lives_while_the_plugin_owns_it(box, way):
    class Note(dict):
        pass

    keeper = box.plugin(built("keeper"), imports={"test:keeper/notes": {"Note": Note}})
    seen = weakref.ref(note := Note())
    assert keeper.call("swap", note=note) is None
    del note
    assert seen() is not None
    if way == "handed back":
        assert keeper.call("swap") is seen()
    elif way == "crash":
        with pytest.raises(runyard.Error):
            keeper.call("crash")
    else:
        keeper.close()
    assert seen() is None


def test_config_and_logging(box, caplog):
    caplog.set_level(logging.INFO, "runyard")
    shop = box.plugin(built("shop"), imports=imports(), config={"lang": "en"}, grants=["log"])
    assert (shop.call("setting", key="lang"), shop.call("setting", key="PATH")) == ("en", None)
    assert shop.call("settings") == [["lang", "en"]]
    shop.call("warn", message="granted")
    load(box).call("warn", message="not granted")
    assert caplog.messages == ["warn shop: granted"]


@pytest.mark.parametrize("kind", [LookupError, StopIteration, KeyboardInterrupt, SystemExit])
@pytest.mark.parametrize("is_awaited", [False, True])
def test_an_exception_reaches_the_caller_as_itself(box, kind, is_awaited):
    raised = kind("why")

    def today():
        raise raised

    async def awaited():
        async with AsyncSandbox() as own:
            shop = await load(own, today=today)
            with pytest.raises(RuntimeError if kind is StopIteration else kind) as failure:
                await shop.call("receipt")
            # No coroutine can raise StopIteration.
            return failure.value.__cause__ or failure.value, await shop.call("total", items=[TEA])

    if is_awaited:
        caught, total = asyncio.run(awaited())
    else:
        shop = load(box, today=today)
        with pytest.raises(BaseException) as failure:  # noqa: B017
            shop.call("receipt")
        caught, total = failure.value.__cause__ or failure.value, shop.call("total", items=[TEA])
    assert caught is raised and total == 2**61
    assert traceback.extract_tb(raised.__traceback__)[-1].name == "today"


def refuse():
    raise Err("closed today")


@pytest.mark.parametrize(
    ("today", "words"),
    [
        (lambda: 1, "today failed: `result` must be string, not 1"),
        (object, "today: `result` has the type object"),
        (refuse, "cannot be an error, but is one: closed today"),
    ],
)
def test_a_wrong_result_is_named(box, today, words):
    with pytest.raises(runyard.Error, match=words):
        load(box, today=today).call("receipt")


def test_a_function_runs_on_the_calling_thread(box):
    local, variable = threading.local(), contextvars.ContextVar("day")
    shop = load(box, today=lambda: local.base.execute("select ?", [variable.get()]).fetchone()[0])

    def work(day):
        local.base = sqlite3.connect(":memory:")
        variable.set(day)
        return shop.call("receipt")[0]

    days = list(map(str, range(40)))
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(work, days)) == days


@pytest.mark.parametrize("tier", ["namespaces", "landlock"])
def test_a_function_calls_the_sandbox_and_other_plugins(tier):
    with Sandbox(isolation=tier) as box:
        inner = load(box, today=lambda: box.shell("printf Friday").stdout)
        assert load(box, today=lambda: inner.call("receipt")[0]).call("receipt")[0] == "Friday"


@pytest.mark.parametrize("way", ["directly", "through a plugin", "through an agent"])
def test_calling_the_waiting_plugin_is_an_error(box, way):
    other = load(box, today=lambda: shop.call("settings"))
    ways = {
        "directly": lambda: shop.call("settings"),
        "through a plugin": lambda: other.call("receipt"),
        "through an agent": lambda: box.run_agent("runner", tools=[shop]),
    }
    shop = load(box, today=ways[way])
    with pytest.raises(runyard.Error, match="shop is waiting for this import"):
        shop.call("receipt")
    assert shop.call("settings") == other.call("settings") == []


def test_two_threads_whose_imports_call_each_others_plugin_do_not_deadlock(box):
    both_inside = threading.Barrier(2)

    def calling(place):
        def today():
            both_inside.wait()
            return str(shops[place].call("settings"))

        return today

    shops = [load(box, today=calling(1)), load(box, today=calling(0))]
    with ThreadPoolExecutor(2) as threads:
        calls = [threads.submit(shop.call, "receipt") for shop in shops]
    assert "busy" in [getattr(call.exception(), "code", None) for call in calls]


async def test_a_blocking_call_serves_an_async_function_with_or_without_a_loop(box):
    async def today():
        return await asyncio.sleep(0, "Sunday")

    shop = load(box, today=today)
    assert shop.call("receipt")[0] == (await asyncio.to_thread(shop.call, "receipt"))[0] == "Sunday"


async def test_functions_run_on_the_event_loop():
    loops, later = [], []

    def logo(seed):
        loops.append(asyncio.get_running_loop())
        return seed

    async def afterwards():
        await answered.wait()
        return await shop.call("settings")

    async def today():
        loops.append(asyncio.get_running_loop())
        later.append(asyncio.create_task(afterwards()))
        with pytest.raises(runyard.Error, match="is waiting for this import"):
            await shop.call("settings")
        return (await box.shell("printf Friday")).stdout

    async with AsyncSandbox() as box:
        shop, answered = await load(box, today=today, logo=logo), asyncio.Event()
        assert await shop.call("receipt") == ["Friday", b"\0\xff"]
        answered.set()
        assert await later[0] == [] and loops == [asyncio.get_running_loop()] * 2


@pytest.mark.parametrize("cause", ["cancel", "timeout"])
async def test_an_awaited_function_ends_with_its_call(cause):
    started, ended = asyncio.Event(), asyncio.Event()

    async def today():
        try:
            started.set()
            await asyncio.Event().wait()
        finally:
            ended.set()

    async with AsyncSandbox() as box:
        limit = 3 if cause == "timeout" else None
        shop = await box.plugin(built("shop"), imports=imports(today), timeout=limit)
        call = asyncio.create_task(shop.call("receipt"))
        await started.wait()
        if cause == "cancel":
            call.cancel()
        with pytest.raises(runyard.Error if limit else asyncio.CancelledError):
            await call
        assert ended.is_set() and await shop.call("total", items=[TEA]) == 2**61


def test_a_trace_replays_without_the_imports(box, tmp_path):
    def today():
        raise next(failures)

    trace, failures = tmp_path / "trace.jsonl", iter([ValueError(), KeyboardInterrupt()])
    with box.plugin(built("shop"), imports=imports(today), record=trace) as shop:
        for kind in ValueError, KeyboardInterrupt:
            with pytest.raises(kind):
                shop.call("receipt")
        assert shop.call("total", items=[TEA]) == 2**61
        assert shop.call("shop", owner="me") == [2, 1]
        assert shop.call("size_of", cart=Cart("me")) == 0
    assert runyard.replay_plugin(built("shop"), trace) == 4
    trace.write_text(trace.read_text().replace(str(2**61), "7", 1))
    with pytest.raises(runyard.Error) as failure:
        runyard.replay_plugin(built("shop"), trace)
    assert failure.value.code == "diverged"


def test_an_interrupt_between_two_steps_frees_the_plugin(box, monkeypatch):
    async def interrupted(work):
        raise KeyboardInterrupt

    def today():
        patch.setattr(type(box._link), "perform", staticmethod(interrupted))
        return "Monday"

    shop = load(box, today=today)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt) as kept:
        shop.call("receipt")
    assert shop.call("settings") == [] and kept.traceback
