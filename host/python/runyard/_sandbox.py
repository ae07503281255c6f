"""`Sandbox` and `AsyncSandbox`."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NoReturn, TypeVar

from ._files import Files
from ._interfaces import Interpreter, Log, Model, Packages, Snapshots
from ._link import Awaiting, Blocking, L, Linked, finish, operation
from ._native import Handle, Work
from ._options import (
    Options,
    RunOptions,
    ShellOptions,
    SpawnOptions,
    run_params,
    sandbox_options,
)
from ._process import AsyncProcess, Process, outcome
from ._results import Info, Outcome
from ._wire import AnyPath, unspell

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

Spawned = TypeVar("Spawned")


class BaseSandbox(Linked[L], Generic[L, Spawned]):
    _link_type: type[L]
    _process_type: Callable[[L, int], Spawned]

    info: Info
    files: Files[L]
    packages: Packages[L]
    interpreter: Interpreter[L]
    snapshots: Snapshots[L]
    model: Model[L]
    log: Log[L]

    @operation
    async def run(self, file: AnyPath | None = None, **options: Unpack[RunOptions]) -> Outcome:
        """Runs a Python file, or a `module`, `source`, `shell` command or `exec`, until it exits.

        A program that fails or times out is an outcome, not an exception.
        """
        return await self._run(run_params(file, RunOptions, options))

    @operation
    async def shell(self, command: str, **options: Unpack[ShellOptions]) -> Outcome:
        """Runs a shell command until it exits."""
        return await self._run(run_params(None, RunOptions, dict(shell=command, **options)))

    @operation
    async def spawn(self, file: AnyPath | None = None, **options: Unpack[SpawnOptions]) -> Spawned:
        """Starts what `run` would, in the background, with no time limit and its input open."""
        handle = await self._link.call("process.spawn", **run_params(file, SpawnOptions, options))
        return self._process_type(self._link, handle)

    @operation
    async def close(self) -> None:
        """Ends every process, and deletes a temporary sandbox. Closing twice is harmless."""
        await self._link.perform(self._link.handle.close())

    def __repr__(self) -> str:
        place = repr(str(self.info.workspace)) if "info" in vars(self) else "not yet open"
        return f"<runyard.{type(self).__name__} {place}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a sandbox belongs to one process. Open its workspace in the other")

    async def _run(self, params: dict[str, Any]) -> Outcome:
        return outcome(await self._link.call("process.run", **params))

    async def _open(self, opening: Work) -> Self:
        link = self._link = self._link_type(await self._link_type.perform(opening))
        link.close_when_forgotten()
        self.info = _info(link.handle.info())
        self.files = Files(link)
        self.packages = Packages(link)
        self.interpreter = Interpreter(link)
        self.snapshots = Snapshots(link)
        self.model = Model(link)
        self.log = Log(link)
        return self


class Sandbox(BaseSandbox[Blocking, Process]):
    """An open sandbox. Any number of threads may use it, and Ctrl-C ends the call in progress.

    Without a `workspace` it has a temporary one, which goes on close. `Options` describes the
    keywords. One that is never closed is closed when it is collected, or when Python exits.
    """

    _link_type = Blocking
    _process_type = Process

    def __init__(self, workspace: AnyPath | None = None, **options: Unpack[Options]) -> None:
        finish(self._open(_opening(workspace, options)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncSandbox(BaseSandbox[Awaiting, AsyncProcess]):
    """`Sandbox` for asyncio: each call is awaited, and cancelling its task ends it.

    Open it with `async with AsyncSandbox() as box`, or with `box = await AsyncSandbox()`.
    """

    _link_type = Awaiting
    _process_type = AsyncProcess
    _unopened: Work | None = None

    def __init__(self, workspace: AnyPath | None = None, **options: Unpack[Options]) -> None:
        self._unopened = _opening(workspace, options)

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        opening, self._unopened = self._unopened, None
        return await self._open(opening) if opening else self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            hint = ". Open it first, with `await` or `async with`" if self._unopened else ""
            raise AttributeError(f"this AsyncSandbox has no attribute {name!r}{hint}")


def _opening(workspace: AnyPath | None, given: Mapping[str, Any]) -> Work:
    options = sandbox_options(given)
    return Handle.open(None if workspace is None else os.fsdecode(workspace), options)


def _info(fields: dict[str, Any]) -> Info:
    fields.update(
        workspace=Path(unspell(fields["workspace"])),
        workdir=unspell(fields["workdir"]),
        python=Path(unspell(fields["python"])),
        exposed=dict(fields["exposed"]),
    )
    return Info(**fields)
