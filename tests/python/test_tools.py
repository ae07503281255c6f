"""Plugins and functions as the tools of Runyard's agents and of LangChain's."""

import asyncio
import dataclasses
import enum
import functools
import json
from pathlib import Path
from typing import Annotated, Literal, TypedDict

import pytest
import runyard
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from runyard import AsyncSandbox, Sandbox
from support.guest import GUESTS
from support.model import Model, says, uses
from support.plugins import built
from support.shop import TEA, imports

RELAY = GUESTS / "relay.wasm"


def task(*calls):
    """For the relay. A call is a tool's name and its arguments."""
    params = [{"name": name, "arguments": json.dumps(arguments)} for name, arguments in calls]
    return json.dumps([{"method": "tools.call", "params": each} for each in params])


def answers(text):
    return [one.get("error") or json.loads(one["result"]) for one in json.loads(text)]


class Size(enum.Enum):
    SMALL = "s"
    LARGE = "l"


@dataclasses.dataclass
class Line:
    size: Size
    count: int = 1


class Address(TypedDict, total=False):
    town: str


def order(
    lines: list[Line],
    note: Annotated[str | None, "For the courier."] = None,
    *,
    speed: Literal["slow", "fast"] = "slow",
    label: "Path" = Path(),
    logo: bytes = b"",
    place: tuple[float, float] = (0, 0),
    tags: set[str] = frozenset(),
    address: Address | None = None,
    prices: dict[str, int] | None = None,
):
    """Orders things.

    It takes a while.
    """
    return {"$got": repr([lines, note, speed, label, logo, place, tags, address, prices])}


def test_a_function_is_described_by_its_signature_and_docstring(box):
    listing = box.run_agent(RELAY, '[{"method": "tools.list"}]', tools=[order])
    [tool] = json.loads(listing)[0]["result"]
    assert (tool["name"], tool["description"]) == ("order", "Orders things.\n\nIt takes a while.")
    schema = json.loads(tool["parameters"])
    line, note = schema["properties"]["lines"]["items"], schema["properties"]["note"]
    assert (schema["required"], line["required"]) == (["lines"], ["size"])
    assert line["properties"]["size"] == {"type": "string", "enum": ["s", "l"]}
    assert note["description"] == "For the courier."


def test_arguments_are_checked_and_built_as_annotated(box):
    right = {
        "lines": [{"size": "l", "count": 2.0}],
        "label": "a",
        "logo": "AP8=",
        "place": [1, 2.5],
    }
    right |= {"tags": ["x"], "address": {"town": "Ely"}, "prices": {"a": 1}}
    wrong = {
        "`lines` is missing": {},
        "`lines[0].size` must be one of ['s', 'l']": {"lines": [{"size": "m"}]},
        "`lines[0].count` must be of the type integer": {"lines": [{"size": "s", "count": True}]},
        "`logo` is not valid": {"lines": [], "logo": "?"},
        "`place` must have 2 items": {"lines": [], "place": []},
        "`colour` is unknown": {"lines": [], "colour": 1},
    }
    calls = [("order", arguments) for arguments in [right, *wrong.values()]]
    got, *refusals = answers(box.run_agent(RELAY, task(*calls), tools=[order]))
    expected = [[Line(Size.LARGE, 2)], None, "slow", Path("a"), b"\0\xff", (1.0, 2.5), {"x"}]
    assert got == {"$got": repr([*expected, {"town": "Ely"}, {"a": 1}])}
    for words, refusal in zip(wrong, refusals, strict=True):
        assert words in refusal["message"]


def test_what_a_partial_fixes_is_hidden_from_the_agent(box):
    def greet(name: str, secret: str):
        return Line(Size.SMALL, len(name + secret))

    calls = task(("greet", {"name": "a"}), ("greet", {"name": "a", "secret": ""}))
    said = answers(box.run_agent(RELAY, calls, tools=[functools.partial(greet, secret="bc")]))
    assert said[0] == {"size": "s", "count": 3} and "`secret` is unknown" in said[1]["message"]


def test_what_cannot_be_a_tool_is_refused(box):
    def odd(number: complex):
        pass

    for tools, words in [
        ([lambda: 1], "has no name"),
        (["order"], "expected a plugin or a function"),
        ([odd], "odd cannot be described.*complex"),
        ([len], "positional-only"),
        ([order, order], "two tools are called `order`"),
    ]:
        with pytest.raises(TypeError, match=words):
            box.run_agent(RELAY, "[]", tools=tools)


def test_an_exception_is_told_to_the_agent_but_an_interrupt_ends_it(box):
    def fail():
        raise KeyError("which")

    def interrupt():
        raise KeyboardInterrupt

    shop = box.plugin(built("shop"), imports=imports(fail))
    calls = task(("fail", {}), ("shop_receipt", {}), ("shop_total", {"items": [TEA]}))
    *told, total = answers(box.run_agent(RELAY, calls, tools=[fail, shop]))
    assert [(one["code"], "KeyError: 'which'" in one["message"]) for one in told] == [
        ("tool-failed", True)
    ] * 2
    assert total == str(2**61)
    with pytest.raises(KeyboardInterrupt):
        box.run_agent(RELAY, task(("interrupt", {})), tools=[interrupt])


async def test_async_functions_and_imports_serve_an_awaited_agent():
    async def today():
        return (await box.shell("printf Friday")).stdout

    async def count(text: str) -> int:
        return await small.call("count", text=text)

    async with AsyncSandbox() as box:
        small = await box.plugin(built("small"))
        shop = await box.plugin(built("shop"), imports=imports(today))
        calls = task(
            ("count", {"text": "a b"}), ("shop_receipt", {}), ("small_count", {"text": ""})
        )
        said = await box.run_agent(RELAY, calls, tools=[count, shop, small])
    assert answers(said) == [2, ["Friday", "/wA="], 0]


def test_coder_uses_a_plugin_and_a_function():
    def double(number: int) -> int:
        return number * 2

    script = uses("small_count", {"text": "a b c"}), uses("double", {"number": 3}), says("six")
    with Model(*script) as model, Sandbox(model={"name": "m", "url": f"{model.url}/v1"}) as box:
        assert box.run_agent("coder", "go", tools=[box.plugin(built("small")), double]) == "six"
    assert [body["messages"][-1]["content"] for body in model.bodies[1:]] == ["3", "6"]


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        assert all(convert_to_openai_tool(tool)["function"]["description"] for tool in tools)
        return self


@pytest.mark.parametrize("is_awaited", [False, True])
def test_a_langchain_agent_reads_results_and_errors(box, is_awaited):
    script = [
        ("values_count", {"text": "a b"}, "success", "2"),
        (
            "small_join",
            dict.fromkeys(["from", "function", "self", "config"], "é"),
            "success",
            "éééé",
        ),
        ("values_reverse", {"data": "AP8="}, "success", "/wA="),
        ("values_count", {"text": 1}, "error", "`text` must be string, not 1"),
        ("values_divide", {"a": 1, "b": 0}, "error", "divide failed"),
        ("values_crash", {}, "error", "on purpose"),
    ]
    calls = [{"name": name, "args": args, "id": name} for name, args, _, _ in script]
    replies = [AIMessage("", tool_calls=[{**call, "id": str(n)}]) for n, call in enumerate(calls)]
    tools = box.plugin(built("values")).as_langchain_tools()
    tools += box.plugin(built("small")).as_langchain_tools()
    agent = create_agent(Scripted(messages=iter([*replies, "done"])), tools=tools)
    question = {"messages": "try them"}
    state = asyncio.run(agent.ainvoke(question)) if is_awaited else agent.invoke(question)
    told = [message for message in state["messages"] if isinstance(message, ToolMessage)]
    for (*_, status, words), message in zip(script, told, strict=True):
        assert message.status == status and words in message.content


async def test_an_awaited_plugins_langchain_tool_raises_what_is_not_the_models_fault():
    async def today():
        raise LookupError

    async with AsyncSandbox() as box:
        shop = await box.plugin(built("shop"), imports=imports(today))
        tools = {tool.name: tool for tool in shop.as_langchain_tools()}
        assert await tools["shop_shop"].ainvoke({"owner": "me"}) == "[2,1]"
        assert tools["shop_shop"].args == {"owner": {"type": "string"}}
        with pytest.raises(LookupError):
            await tools["shop_receipt"].ainvoke({})
    with pytest.raises(runyard.Error, match="closed"):
        await tools["shop_settings"].ainvoke({})
