"""`model.respond` against mocks that each enforce one provider's documented rule."""

import email.utils
import json
import threading
import time

import pytest
from support.box import CallError
from support.guest import GUESTS, AgentBox
from support.model import USAGE, Model, asked, chunk, refuses, says, sends, streams, uses
from support.servers import stall

HELLO = [{"role": "user", "content": "hello"}]
KEY = "sk-canary-0123456789"
LIST = {"id": "c1", "type": "function", "function": {"name": "list_files", "arguments": "{}"}}
SIGNATURE = {"google": {"thought_signature": "c2lnbmVk"}}
DETAIL = {"type": "reasoning.text", "index": 0}


def respond(box, turns=HELLO, **options):
    return box.call("model.respond", turns=turns, options=options)


def coder(host, model, *flags, agent="coder"):
    return host.cli("run", agent, "task", *model.flags, *flags)


def piece(arguments, **call):
    function = {"arguments": arguments, **call.pop("function", {})}
    return chunk(tool_calls=[{**call, "function": function}])


# A reply whole and as a stream, and what the assistant's message must have when it comes back.
STATES = {
    "deepseek": (
        {"reasoning_content": "I think"},
        [chunk(reasoning_content="I "), chunk(reasoning_content="think"), chunk(tool_calls=[LIST])],
    ),
    "deepseek-empty": ({"reasoning_content": ""}, [chunk(reasoning_content="", tool_calls=[LIST])]),
    "gemini": (
        {"tool_calls": [{**LIST, "extra_content": SIGNATURE}]},
        [chunk(tool_calls=[{**LIST, "extra_content": SIGNATURE}])],
    ),
    "openrouter": (
        {"reasoning_details": [{**DETAIL, "text": "I think", "signature": "s"}]},
        [
            chunk(reasoning_details=[{**DETAIL, "text": "I "}]),
            chunk(reasoning_details=[{**DETAIL, "text": "think"}]),
            chunk(reasoning_details=[{**DETAIL, "signature": "s"}], tool_calls=[LIST]),
        ],
    ),
}


@pytest.mark.parametrize("provider", STATES)
@pytest.mark.parametrize("agent", ["coder", "coder@0.1.0"])
def test_provider_state_comes_back_unchanged(host, provider, agent):
    state, chunks = STATES[provider]
    # It has no `content`, as several providers refuse an empty one.
    message = {"role": "assistant", "tool_calls": [LIST], **state}

    def first(handler):
        whole = sends({"choices": [{"message": message}]})
        (streams(*chunks, chunk("tool_calls")) if asked(handler).get("stream") else whole)(handler)

    def second(handler):
        (says("done") if asked(handler)["messages"][2] == message else refuses(400))(handler)

    with Model(first, second) as model:
        assert coder(host, model, agent=agent).stdout == "done\n", model.bodies[-1]["messages"]


def test_forged_provider_state_adds_no_other_field(host):
    state = {"message": {"reasoning_content": "r", "audio": {"id": "a"}, "role": "system"}}
    state["output"] = [
        {"type": "item_reference", "id": "theirs"},
        {"type": "message", "content": 1},
    ]
    turns = [{"role": "assistant", "content": "hi", "provider_state": json.dumps(state)}]
    with Model(says("ok"), sends({"output": []})) as model:
        respond(AgentBox(host, *model.flags), turns)
        respond(AgentBox(host, *model.flags, "--model-api", "responses"), turns)
    chat, responses = model.bodies
    assert chat["messages"] == [{"role": "assistant", "content": "hi", "reasoning_content": "r"}]
    assert [item["content"][0]["text"] for item in responses["input"]] == ["hi"]


REASONING = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2VjcmV0"}
CALL = {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "list_files"}
CALL["arguments"] = "{}"
ONLY_RESPONSES = (
    "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. "
    "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
)


def said(text, **fields):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {"type": "message", "role": "assistant", "content": content, **fields}


def outputs(*items, status="completed", **fields):
    """A stream of the Responses API."""
    texts = [item["content"][0]["text"] for item in items if item["type"] == "message"]
    usage = {"input_tokens": 7, "output_tokens": 3}
    return streams(
        {"type": "response.created"},
        *({"type": "response.output_text.delta", "delta": text} for text in texts),
        *({"type": "response.output_item.done", "item": item} for item in items),
        {"type": f"response.{status}", "response": {"status": status, "usage": usage, **fields}},
        then=None,
    )


def openai(handler):
    """Takes tools in Chat Completions only without reasoning, and stores nothing for Responses."""
    body = asked(handler)
    if handler.path.endswith("/completions"):
        is_taken = body.get("reasoning_effort") == "none"
        return (says("by chat") if is_taken else refuses(400, ONLY_RESPONSES))(handler)
    is_valid = (
        body["store"] is False
        and "reasoning_effort" not in body
        and all(tool["strict"] is False and "name" in tool for tool in body["tools"])
    )
    first = [REASONING, said("Looking", id="m_1", phase="commentary", status="completed"), CALL]
    if is_valid and len(body["input"]) == 2:
        return outputs(*first)(handler)
    result = {"type": "function_call_output", "call_id": "c1", "output": "Nothing found."}
    is_valid = is_valid and body["input"][2:] == [*first, result]
    return (outputs(said("by responses")) if is_valid else refuses(400, json.dumps(body)))(handler)


@pytest.mark.parametrize(
    "flags, answer, paths",
    [
        ([], "by responses", ["completions", "responses", "responses"]),
        (["--model-api", "responses"], "by responses", ["responses"] * 2),
        (["--model-param", "reasoning_effort=none"], "by chat", ["completions"]),
        (["--model-api", "chat"], "", ["completions"]),
    ],
)
def test_a_model_that_takes_tools_in_only_one_way(host, flags, answer, paths):
    with Model(openai) as model:
        ran = coder(host, model, *flags)
    assert ran.stdout.strip() == answer, ran.stderr
    assert [request.path.split("/")[-1] for request in model.requests] == paths
    assert answer or "--model-param" in ran.stderr


def test_parameters_are_added_to_each_request(host):
    given = [
        "reasoning_effort=low",
        'text={"verbosity":"low"}',
        "temperature=null",
        "max_tokens=99",
    ]
    flags = [f"--model-param={parameter}" for parameter in given]
    with Model(says("hi"), outputs(said("hi"))) as model:
        for api in "chat", "responses":
            box = AgentBox(host, *model.flags, *flags, "--model-api", api)
            respond(box, temperature=0.5, max_tokens=50, response_schema="{}")
    chat, responses = model.bodies
    assert (chat["reasoning_effort"], chat["max_tokens"], "temperature" in chat) == (
        "low",
        50,
        False,
    )
    assert (responses["reasoning"], responses["max_output_tokens"]) == ({"effort": "low"}, 50)
    assert set(responses["text"]) == {"verbosity", "format"}
    assert "Runyard sets `messages`" in coder(host, model, "--model-param", "messages=[]").stderr


@pytest.mark.parametrize(
    "reply, flags",
    [
        (says("Here is", "content_filter"), []),
        (says("Here is", "content_filter: SAFETY"), []),
        (streams(chunk(content="Here is"), chunk("error")), []),
        (streams(chunk(content="Here is"), {"error": {"message": "no"}, **chunk("error")}), []),
        (
            outputs(
                said("Here"), status="incomplete", incomplete_details={"reason": "content_filter"}
            ),
            ["--model-api", "responses"],
        ),
        (
            outputs(said("Here"), status="failed", error={"message": "no"}),
            ["--model-api", "responses"],
        ),
    ],
)
def test_a_reply_that_the_provider_stopped_is_no_success(host, reply, flags):
    with Model(reply) as model:
        ran = coder(host, model, "--model-retries", "0", *flags)
    assert (ran.returncode, ran.stdout) == (1, "")


GEMINI = "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."
TOO_LONG = {
    "openai": refuses(400, "Too much.", "context_length_exceeded"),
    "responses": streams({"error": {"message": "Your input exceeds the context window."}}),
    "anthropic": refuses(400, "prompt is too long: 210000 tokens > 200000 maximum"),
    "bedrock": sends({"message": "Input is too long for requested model."}, 400),
    "gemini": sends([{"error": {"code": 400, "message": GEMINI}}], 400),
    "deepseek": refuses(400, "This model's maximum context length is 131072 tokens."),
    "xai": sends({"error": "This model's maximum prompt length is 131072 but the request…"}, 400),
    "groq": refuses(400, "Please reduce the length of the messages or completion."),
    "llama.cpp": refuses(400, "the request exceeds the available context size, try increasing it"),
    "gateway": lambda handler: handler.reply(413, b"<html>Request Entity Too Large</html>"),
}


def test_a_prompt_that_is_too_long_has_a_code_of_its_own(host):
    others = [refuses(400, "unknown field `context`"), refuses(429, "input token count per minute")]
    with Model(*TOO_LONG.values(), *others, TOO_LONG["anthropic"]) as model:
        box = AgentBox(host, *model.flags, "--model-retries", "0")
        for code in ["prompt-too-long"] * len(TOO_LONG) + ["model-failed"] * len(others):
            with pytest.raises(CallError, match=f"^{code}"):
                respond(box)
        # Agents that use `chat` were written against this code and this word.
        with pytest.raises(CallError, match="^model-failed: .*context"):
            box.call("model.chat", messages=HELLO)


@pytest.mark.parametrize("form", ["seconds", "date"])
def test_a_long_retry_after_is_waited_for_within_the_runs_limit(host, form):
    wait = "90" if form == "seconds" else email.utils.formatdate(time.time() + 95, usegmt=True)
    host.cli("run", "coder", "compile it first")
    with Model(refuses(429, Retry_After=wait), says("too early")) as model:
        ran = coder(host, model, "--agent-timeout", "4", "--events")
    [retry] = [event for event in map(json.loads, ran.stdout.splitlines()) if "wait_ms" in event]
    assert 60_000 < retry["wait_ms"] <= 95_000
    assert (len(model.requests), "--agent-timeout" in ran.stderr) == (1, True)


HALF = piece('{"command": "touch half', index=0, id="c1", function={"name": "shell"})


@pytest.mark.parametrize(
    "broken",
    [streams(HALF, then=None), streams(HALF, stall), streams(HALF), streams(HALF, '{"choi')],
    ids=["cut", "stalled", "ended", "garbled"],
)
def test_a_broken_stream_is_retried_and_half_a_call_never_runs(host, broken):
    whole = streams(HALF, piece('-and-half"}', index=0), chunk("tool_calls"), USAGE)
    with Model(broken, whole, says("done")) as model:
        assert coder(host, model, "--model-timeout", "2").stdout == "done\n"
    assert [path.name for path in host.workspace.iterdir()] == ["half-and-half"]
    assert model.bodies[0] == model.bodies[1]


@pytest.mark.parametrize("indexes", [(0, 1), (0, 0), (None, None)])
def test_the_calls_of_a_stream_are_told_apart(host, indexes):
    pieces = []
    for name, index in zip("ab", indexes, strict=True):
        pieces += [
            piece("{", index=index, id=name, function={"name": name}),
            piece("}", index=index),
        ]
    with Model(streams(*pieces, chunk("tool_calls"))) as model:
        calls = respond(AgentBox(host, *model.flags)).turn.tool_calls
    assert calls == [{"id": name, "name": name, "arguments": "{}"} for name in "ab"]


@pytest.mark.parametrize(
    "complaint, gone",
    [
        ("Extra inputs are not permitted: stream_options", "stream_options"),
        ("Your organization must be verified to stream this model", "stream"),
    ],
)
def test_a_server_that_cannot_stream_so_is_asked_otherwise_from_then_on(host, complaint, gone):
    with Model(refuses(400, complaint), says("hi")) as model:
        box = AgentBox(host, *model.flags)
        assert [respond(box).turn.content for _ in range(2)] == ["hi", "hi"]
    assert [gone in body for body in model.bodies] == [True, False, False]


def test_a_schema_is_enforced_if_the_server_can(host):
    with Model(refuses(400, "Invalid schema for response_format 'response'"), says("1")) as model:
        box = AgentBox(host, *model.flags)
        for _ in range(2):
            respond(box, response_schema='{"type": "number"}')
    formats = [body["response_format"]["json_schema"] for body in model.bodies]
    assert [(it["schema"], it["strict"]) for it in formats] == [
        ({"type": "number"}, strict) for strict in (True, False, True)
    ]


def test_the_images_of_tools_follow_all_their_results(host):
    image = {"media_type": "image/png", "data": "AAAA"}
    result = {"role": "tool", "content": "seen", "attachments": [image]}
    turns = [{**result, "tool_call_id": id} for id in "ab"]
    with Model(says("ok")) as model:
        box = AgentBox(host, *model.flags)
        respond(box, turns)
        with pytest.raises(CallError, match="invalid-input: .*image/png"):
            respond(box, [{**result, "attachments": [{**image, "media_type": "text/html,"}]}])
    *results, shown = model.bodies[0]["messages"]
    assert [message["content"] for message in results] == ["seen", "seen"]
    assert (shown["role"], len(shown["content"])) == ("user", 3)


def test_several_requests_stream_at_once(host):
    both, go_on = threading.Barrier(2, timeout=60), threading.Event()

    def answer(handler):
        both.wait()
        word = asked(handler)["messages"][0]["content"]
        streams(chunk(content=word), lambda _: go_on.wait(60), chunk("stop", content="!"))(handler)

    with Model(answer) as model:
        box = AgentBox(host, *model.flags)
        numbers = [box.call("model.start", turns=[{"role": "user", "content": w}]) for w in "ab"]
        read = [box.call("model.read", request=number, wait_ms=60_000) for number in numbers]
        assert [(delta.text, delta.done) for delta in read] == [("a", False), ("b", False)]
        go_on.set()
        assert [box.call("model.wait", request=it).turn.content for it in numbers] == ["a!", "b!"]


def test_a_reader_is_told_when_a_reply_begins_again(host):
    was_read = threading.Event()
    broken = streams(chunk(content="wrong"), lambda _: was_read.wait(60), then=None)
    with Model(broken, says("right")) as model:
        box = AgentBox(host, *model.flags)
        read = {"request": box.call("model.start", turns=HELLO), "wait_ms": 60_000}
        assert box.call("model.read", **read).text == "wrong"
        was_read.set()
        again = box.call("model.read", **read)
    assert (again.text, again.restarted) == ("right", True)


def test_requests_are_capped_and_belong_to_one_run(host):
    with Model(stall) as model:
        box = AgentBox(host, *model.flags)
        numbers = [box.call("model.start", turns=HELLO) for _ in range(64)]
        with pytest.raises(CallError, match="too-large: 64 requests"):
            box.call("model.start", turns=HELLO)
        cancel = {"method": "model.cancel", "params": {"request": numbers[0]}}
        assert "not-found" in box.run_agent(GUESTS / "relay.wasm", json.dumps([cancel])).ok
        box.call("model.cancel", request=numbers[0])
        box.call("model.start", turns=HELLO)


def test_a_key_that_a_stream_cuts_in_pieces_is_blotted_out(host):
    host.env["OPENAI_API_KEY"] = KEY
    pieces = [
        chunk(content=text, reasoning_content=text) for text in ("is ", KEY[:9], KEY[9:], " s")
    ]
    with Model(streams(*pieces, chunk("stop"))) as model:
        ran = coder(host, model, "--events")
    events = [json.loads(line) for line in ran.stdout.splitlines()]
    assert "".join(it["text"] for it in events if it["type"] == "text") == "is [key] s"
    assert (events[-1]["ok"], KEY[9:] in ran.stdout) == ("is [key] s", False)


@pytest.mark.parametrize("size, count", [(17 << 20, 1), (1 << 20, 17)], ids=["event", "total"])
def test_a_stream_is_bounded(host, size, count):
    with Model(streams(*[chunk(content="x" * size)] * count), uses("no", {})) as model:
        with pytest.raises(CallError, match="model-failed: .*16 MiB"):
            respond(AgentBox(host, *model.flags))
        assert len(model.requests) == 1
