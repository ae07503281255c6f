"""`runyard.AsyncSandbox`. Its operations are `Sandbox`'s, so this tests how they are awaited."""

import asyncio

import pytest
from runyard import AsyncSandbox, Sandbox


def test_the_twins_share_every_definition():
    public = [name for name in dir(Sandbox) if not name.startswith("_")]
    own = {name for name in dir(AsyncSandbox) if not name.startswith("_")}
    assert own == {*public, "stream_agent"}
    assert all(getattr(Sandbox, name) is getattr(AsyncSandbox, name) for name in public)


async def test_calls_overlap():
    async with AsyncSandbox() as box:
        waiting = asyncio.create_task(box.shell("until [ -e go ]; do sleep 0.01; done; cat go"))
        await asyncio.gather(*(box.files.write(f"f{n}", str(n)) for n in range(200)))
        assert not waiting.done()
        await box.files.write("go", await box.files.read("f7"))
        assert (await waiting).stdout == "7"
        async with await box.fork() as fork:
            assert await fork.files.read("go") == "7"
        with pytest.raises(FileNotFoundError):
            await box.files.read("missing")
    assert not box.info.workspace.exists()


async def test_cancelling_ends_the_run():
    async with AsyncSandbox() as box:
        task = asyncio.create_task(box.shell("flock held sh -c 'touch started; sleep 600'"))
        while not await box.files.exists("started"):
            await asyncio.sleep(0.01)
        assert (await box.shell("flock -n held true")).exit_code == 1
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert (await box.shell("flock -w 30 held true")).exit_code == 0


async def test_a_background_process_streams():
    box = AsyncSandbox()
    with pytest.raises(AttributeError, match="Open it first"):
        await box.shell("true")
    assert await box is box
    async with await box.spawn(shell="read line; echo $line; echo bye") as process:
        await process.write("hi\n")
        assert "".join([output.stdout async for output in process]) == "hi\nbye\n"
    await box.close()


def test_one_sandbox_serves_several_loops():
    async def open_box():
        return await AsyncSandbox()

    box = asyncio.run(open_box())
    asyncio.run(box.files.write("a.py", "print('ran')"))
    assert "ran" in asyncio.run(box.run_agent("runner", "a.py"))
    asyncio.run(box.close())
