"""A run's events, approvals, questions and model, as Python functions."""

import asyncio
import contextlib
import json
import time

import pytest
import runyard
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from runyard import AsyncSandbox, Usage
from runyard.langchain import async_chat_model, chat_model
from support.guest import GUESTS
from support.model import USAGE, Model, chunk, says

RELAY = GUESTS / "relay.wasm"
HELLO = [{"role": "user", "content": "hello"}]


def task(*calls):
    return json.dumps([{"method": method, "params": params} for method, params in calls])


def write(path):
    return "files.write_text", {"path": path, "content": ""}


def answers(text):
    return [one.get("error") or one["result"] for one in json.loads(text)]


class Dumped:
    def model_dump(self, mode):
        return {"choices": [{"message": {"content": "ab"}}]}


async def later(value):
    return value


async def pieces(*values):
    for value in values:
        yield value


REPLIES = {
    "text": (lambda: "ab", ["ab"]),
    "message": (lambda: {"content": "ab"}, ["ab"]),
    "object": (Dumped, ["ab"]),
    "texts": (lambda: iter(["a", "", "b"]), ["a", "b"]),
    "chunks": (lambda: iter([chunk(content="a"), chunk("stop", content="b"), USAGE]), ["a", "b"]),
    "texts and message": (lambda: iter(["a", {"content": "ab"}]), ["a", "b"]),
    "async": (lambda: later("ab"), ["ab"]),
    "async stream": (lambda: later(pieces("a", "b")), ["a", "b"]),
}


@pytest.mark.parametrize("form", REPLIES)
def test_a_model_function_may_reply_in_many_forms(box, form):
    (reply, texts), events = REPLIES[form], []
    answer = box.run_agent_with_usage(
        "coder", "task", model=lambda _: reply(), on_event=events.append
    )
    assert (answer.text, [it.text for it in events if it.type == "text"]) == ("ab", texts)
    assert answer.usage == events[-1].usage == (Usage(1, 7, 3) if form == "chunks" else Usage(1))


def test_text_is_shown_before_the_next_piece_is_asked_for(box):
    order = []

    def model(request):
        for word in "ab":
            order.append(f"gives {word}")
            yield word

    def show(event):
        order.extend([f"shows {event.text}"] if event.type == "text" else [])

    box.run_agent("coder", "task", model=model, on_event=show)
    assert order == ["gives a", "shows a", "gives b", "shows b"]


def test_a_models_exception_is_the_agents_to_handle(box):
    def fail(request):
        raise ConnectionError(complaint)

    complaint = "prompt is too long"
    [error] = answers(box.run_agent(RELAY, task(("model.respond", {"turns": HELLO})), model=fail))
    assert error["code"] == "prompt-too-long"
    complaint = "no route"
    with pytest.raises(runyard.Error, match="ConnectionError: no route") as raised:
        box.run_agent("coder", "task", model=fail)
    assert (raised.value.usage, type(raised.value.__cause__)) == (Usage(), ConnectionError)
    with pytest.raises(runyard.Error, match="it must give text, a message"):
        box.run_agent("coder", "task", model=lambda _: None)


def test_a_stream_that_just_stops_is_no_reply(box):
    half = chunk(tool_calls=[{"id": "c1", "function": {"name": "list_files", "arguments": ""}}])
    for cut in half, chunk(content="I will now"):
        with pytest.raises(runyard.Error, match="stopped before"):
            box.run_agent("coder", "task", model=lambda _, cut=cut: iter([cut]))
    assert type(box.run_agent("coder", "task", model=lambda _: iter(["whole"]))) is str


def test_a_key_in_a_models_exception_stays_in_the_host(box, monkeypatch):
    def fail(request):
        raise PermissionError("wrong key: sk-canary-0123")

    ask = task(("model.respond", {"turns": HELLO}))
    assert "sk-canary" in box.run_agent(RELAY, ask, model=fail)
    monkeypatch.setenv("ACME_API_KEY", "sk-canary-0123")
    assert "wrong key: [key]" in box.run_agent(RELAY, ask, model=fail)


async def test_the_time_limit_holds_while_a_hook_is_waited_for():
    stuck = {"on_event": lambda _: asyncio.Event().wait()}
    late = {"approve": lambda _: time.sleep(0.6) or True}
    async with AsyncSandbox() as box:
        for hook in stuck, late:
            with pytest.raises(runyard.Error, match="more than its limit"):
                await box.run_agent(RELAY, task(write("a")), timeout=0.5, **hook)
        assert await box.files.list() == []


def test_a_run_has_its_own_model_and_budget(box):
    ask = task(*[("model.chat", {"messages": HELLO})] * 2)
    with Model(says("served")) as server:
        served = {"name": "m", "url": f"{server.url}/v1"}
        for model, text in (lambda _: "own", "own"), (served, "served"):
            first, second = answers(box.run_agent(RELAY, ask, model=model, call_budget=1))
            assert first["message"]["content"] == text
            assert "`run_agent(call_budget=…)`" in second["message"]
        with box.fork(model=served) as parent, parent.fork() as fork:
            assert "budget-exceeded" in fork.run_agent(RELAY, ask, call_budget=1)
    with pytest.raises(TypeError, match="Give it to `run_agent`"):
        runyard.Sandbox(model=lambda _: "")


def test_only_true_allows_a_call(box):
    verdicts = {
        "allowed": True,
        "reason": "not there",
        "false": False,
        "none": None,
        "other": object(),
    }
    order = []

    def approve(call):
        order.append("approve")
        return verdicts[call.params["path"]]

    calls = task(*map(write, verdicts))
    ran = box.run_agent(RELAY, calls, approve=approve, on_event=lambda it: order.append(it.type))
    assert [entry.name for entry in box.files.list()] == ["allowed"]
    assert answers(ran)[1] == {"code": "denied", "message": "not there"}
    assert order == ["call", "approve", "result"] * 5 + ["finished"]


@pytest.mark.parametrize("hook", ["on_event", "approve", "ask"])
def test_a_hooks_exception_ends_the_run(box, hook):
    calls = task(("user.ask", {"question": "?"}), write("after"))
    with pytest.raises(ZeroDivisionError):
        box.run_agent(RELAY, calls, **{hook: lambda _: 1 / 0})
    assert box.files.list() == []
    with pytest.raises(TypeError, match=f"{hook}: expected a function"):
        box.run_agent(RELAY, calls, **{hook: True})


def test_a_hook_can_use_the_sandbox_and_answer_questions(box, tmp_path):
    def approve(call):
        return call.read_only or bool(box.snapshots.take())

    calls, trace = task(("user.ask", {"question": "a"}), write("a")), tmp_path / "trace"
    for _ in range(2):
        ran = box.run_agent(RELAY, calls, ask=str.upper, approve=approve, resume=trace)
        assert (answers(ran), len(box.snapshots.list())) == (["A", None], 1)


async def test_an_async_model_serves_several_requests_beside_a_tool():
    begun, all_begun = [], asyncio.Event()

    async def meet(name: str):
        begun.append(name)
        if len(begun) == 3:
            all_begun.set()
        await all_begun.wait()
        return name

    starts = [("model.start", {"turns": [{"role": "user", "content": word}]}) for word in "ab"]
    tool = "tools.call", {"name": "meet", "arguments": '{"name": "c"}'}
    calls = task(*starts, tool, *(("model.wait", {"request": number}) for number in (1, 2)))
    async with AsyncSandbox() as box:
        ran = await box.run_agent(
            RELAY,
            calls,
            tools=[meet],
            model=lambda it: meet(it["messages"][0]["content"]),
            timeout=60,
        )
    *_, met, first, second = answers(ran)
    assert (met, first["turn"]["content"], second["turn"]["content"]) == ('"c"', "a", "b")


async def test_a_stream_of_events_sets_the_agents_pace():
    calls = task(write("a"), write("b"))
    async with AsyncSandbox() as box:
        async with contextlib.aclosing(box.stream_agent(RELAY, calls)) as events:
            async for event in events:
                if event.params.get("path") == "b":
                    break
        assert [entry.name for entry in await box.files.list()] == ["a"]
        types = [event.type async for event in box.stream_agent(RELAY, calls)]
        assert types == ["call", "result"] * 2 + ["finished"]
        [failed] = [event async for event in box.stream_agent(GUESTS / "probe.wasm", "fly")]
        assert str(failed.error) == "cannot fly"
        with pytest.raises(FileNotFoundError):
            await anext(box.stream_agent("absent.wasm"))


THINKING = {"type": "thinking", "thinking": "hm", "signature": "signed", "index": 0}


class Thinker(BaseChatModel):
    """Calls a tool, and then answers if its thinking has come back."""

    stop_reason: str = "tool_use"
    _llm_type = "thinker"
    _generate = None

    def bind_tools(self, tools):
        return self.bind(names=[tool["function"]["name"] for tool in tools])

    def _stream(self, messages, stop=None, run_manager=None, *, names):
        if len(messages) == 2:
            call = {"id": "c1", "name": "write_file", "index": 1}
            chunks = [
                AIMessageChunk([THINKING], tool_call_chunks=[{**call, "args": '{"path": "a", '}]),
                AIMessageChunk("", tool_call_chunks=[{"index": 1, "args": '"content": "b"}'}]),
                AIMessageChunk("", response_metadata={"stop_reason": self.stop_reason}),
            ]
        else:
            assert (messages[2].content[0], "shell" in names) == (THINKING, True)
            usage = {"input_tokens": 7, "output_tokens": 3, "total_tokens": 10}
            chunks = [
                AIMessageChunk("Saw "),
                AIMessageChunk(messages[3].text, usage_metadata=usage),
            ]
        yield from (ChatGenerationChunk(message=message) for message in chunks)


def test_a_langchain_model_serves(box):
    answer = box.run_agent_with_usage("coder", "task", model=chat_model(Thinker()))
    assert (answer.text, answer.usage, box.files.read("a")) == ("Saw Wrote a.", Usage(2, 7, 3), "b")
    assert "cut off" in box.run_agent(
        "coder", "t", model=chat_model(Thinker(stop_reason="max_tokens"))
    )
    with pytest.raises(runyard.Error, match="filter"):
        box.run_agent("coder", "task", model=chat_model(Thinker(stop_reason="refusal")))


def test_a_langchain_stream_that_just_stops_is_no_reply(box):
    class Cut(Thinker):
        def _stream(self, *args, **kwargs):
            yield next(super()._stream(*args, **kwargs))

    with pytest.raises(runyard.Error, match="stopped before its end"):
        box.run_agent("coder", "task", model=chat_model(Cut()))


async def test_a_langchain_model_serves_in_a_loop():
    async with AsyncSandbox() as box:
        assert (
            await box.run_agent("coder", "task", model=async_chat_model(Thinker()))
            == "Saw Wrote a."
        )
