"""Tries several fixes at once with asyncio, each in a fork of one sandbox."""

import asyncio

from runyard import AsyncSandbox


async def works(box: AsyncSandbox, fix: str) -> bool:
    async with await box.fork() as fork:
        await fork.files.replace("check.py", "?", fix)
        return (await fork.run("check.py")).exit_code == 0


async def main() -> None:
    async with AsyncSandbox() as box:
        await box.files.write("check.py", "assert 6 ? 7 == 42")
        print(await asyncio.gather(*(works(box, fix) for fix in "+-*")))


asyncio.run(main())
