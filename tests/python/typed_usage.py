"""What a type checker must infer. It is checked, not run; an ignore that is not needed fails."""

from runyard import (
    AsyncPlugin,
    AsyncProcess,
    AsyncSandbox,
    Found,
    Outcome,
    Plugin,
    Process,
    Sandbox,
)
from typing_extensions import assert_type


def blocking() -> None:
    with Sandbox("work", network="none", timeout=1.5) as box:
        assert_type(box.files.read_bytes("a"), bytes)
        assert_type(box.files.glob("*"), Found[str])
        assert_type(box.run("a.py", args=["-v"]), Outcome)
        assert_type(box.spawn(shell="ls"), Process)
        assert_type(box.spawn(shell="ls").read_bytes().stdout, bytes)
        assert_type(box.fork(), Sandbox)
        with box.plugin("a.wasm", grants=["wasi-read", "log"], timeout=1) as words:
            assert_type(words, Plugin)
            assert_type(words.tools[0].name, str)
            words.call("count", self=1, function=2)
            assert_type(box.run_agent("coder", tools=[words, print]), str)
        box.plugin("a.wasm", grants=["all"])  # type: ignore[list-item]
        box.shell("ls", timeot=1)  # type: ignore[call-arg]
        box.files.read(1)  # type: ignore[arg-type]
    Sandbox(network="all")  # type: ignore[arg-type]


async def awaiting() -> None:
    async with AsyncSandbox() as box:
        assert_type(await box.files.read_bytes("a"), bytes)
        assert_type(await box.spawn(shell="ls"), AsyncProcess)
        assert_type(await box.fork(), AsyncSandbox)
        async for output in await box.spawn(shell="ls"):
            assert_type(output.stdout, str)
        async with await box.plugin(b"") as words:
            assert_type(words, AsyncPlugin)
            words.call("count")  # type: ignore[unused-coroutine]
        box.shell("ls")  # type: ignore[unused-coroutine]
    assert_type(await AsyncSandbox(), AsyncSandbox)
