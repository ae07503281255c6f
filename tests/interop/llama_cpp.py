"""The model client against llama.cpp's real server. `cargo xtask interop` runs this file."""

import json
import os
import socket
import subprocess
from pathlib import Path

import httpx
import pytest
from support.box import CallError
from support.guest import AgentBox
from support.host import eventually

KEY = "interop-key-0123"
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
WEATHER = {
    "name": "weather",
    "description": "The weather in a city.",
    "parameters": json.dumps(CITY),
}


@pytest.fixture(scope="module")
def url():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [os.environ["LLAMA_SERVER"], "--model", os.environ["LLAMA_MODEL"], "--api-key", KEY]
    command += ["--jinja", "--chat-template-file", Path(__file__).with_name("tools.jinja")]
    command += ["--host", "127.0.0.1", "--port", str(port), "--ctx-size", "4096", "--temp", "0"]

    def is_ready():
        assert server.poll() is None, "the server has ended"
        try:
            return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
        except httpx.TransportError:
            return False

    with subprocess.Popen([*command, "--offline"], stderr=subprocess.DEVNULL) as server:
        try:
            eventually(is_ready, 120)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


@pytest.fixture(params=["chat", "responses"])
def flags(request, host, url):
    host.env["OPENAI_API_KEY"] = KEY
    return ["--model", "small", "--model-url", url, "--model-api", request.param]


def user(text):
    return {"role": "user", "content": text}


def test_text_arrives_in_pieces(host, flags):
    box, pieces = AgentBox(host, *flags), []
    turns = [user("What is the capital of France? Answer in a sentence.")]
    request = box.call("model.start", turns=turns, options={"max_tokens": 30})
    while not (pieces and pieces[-1].done):
        pieces.append(box.call("model.read", request=request, wait_ms=60_000))
    reply = box.call("model.wait", request=request)
    assert "Paris" in reply.turn.content and len(pieces) > 3
    assert "".join(piece.text for piece in pieces) == reply.turn.content
    assert reply.input_tokens > 0 and reply.output_tokens > 0


def test_a_tool_is_called_and_its_result_is_taken(host, flags):
    turns, options = (
        [user("Call the tool weather with the city Paris.")],
        {"tools": [WEATHER], "max_tokens": 80},
    )
    insisting = AgentBox(host, *flags, "--model-param", "tool_choice=required")
    turn = insisting.call("model.respond", turns=turns, options=options).turn
    call = turn.tool_calls[0]
    assert (call.name, json.loads(call.arguments)) == ("weather", {"city": "Paris"})
    turns += [turn, {"role": "tool", "content": "It is snowing in Paris.", "tool_call_id": call.id}]
    assert AgentBox(host, *flags).call("model.respond", turns=turns, options=options).output_tokens


def test_a_reply_follows_a_schema(host, url):
    host.env["OPENAI_API_KEY"] = KEY
    box = AgentBox(host, "--model", "small", "--model-url", url)
    options = {"response_schema": json.dumps(CITY), "max_tokens": 40}
    reply = box.call("model.respond", turns=[user("Name a city.")], options=options)
    assert isinstance(json.loads(reply.turn.content)["city"], str)


def test_a_prompt_that_is_too_long_is_known_for_that(host, flags):
    with pytest.raises(CallError, match="^prompt-too-long"):
        AgentBox(host, *flags).call("model.respond", turns=[user("one two " * 3000)])


def test_coder_gets_replies(host, flags):
    """A model this small may get nothing done, so what it did is printed and not judged."""
    task = "Use write_file to write the word hello to the file a.txt."
    limits = "--call-budget", "3", "--model-param", "max_tokens=80"
    ran = host.cli("run", "coder", task, "--json", *flags, *limits)
    finished = json.loads(ran.stdout)
    print(ran.stderr, finished, os.listdir(host.workspace))
    assert finished["usage"]["output_tokens"] > 0 and "failed" not in finished.get("err", "")
