"""`Sandbox` and `AsyncSandbox`."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Generic, NoReturn, TypeVar, cast

from ._call_keywords import ShellOptions
from ._info import Info, read_info
from ._interfaces import SandboxCalls
from ._link import Awaiting, Blocking, L, finish, operation
from ._native import Handle, Work
from ._open_keywords import Interface
from ._options import TIMES, AgentOptions, Options, RunOptions, SpawnOptions, opening, run_params
from ._process import AsyncProcess, Process
from ._results import Outcome, Snapshot, read_outcome, read_snapshot, snapshot_id
from ._wire import AnyPath, HostPath, keywords

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

Spawned = TypeVar("Spawned")
Forked = TypeVar("Forked")


class BaseSandbox(SandboxCalls[L], Generic[L, Spawned, Forked]):
    _link_type: type[L]
    _process_type: Callable[[L, int], Spawned]

    info: Info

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
    async def run_agent(
        self,
        agent: HostPath | bytes,
        task: str = "",
        *,
        deny: Iterable[Interface] = (),
        **options: Unpack[AgentOptions],
    ) -> str:
        """Runs an agent: a `.wasm` file of the host, its bytes, or `"runner"` or `"coder"`.

        Returns its answer, or raises its reason for failing with the code `agent-failed`. What it
        logs and prints goes to the logger `runyard`. `deny` takes more interfaces from it.
        """
        source = agent if isinstance(agent, bytes) else os.fspath(agent)
        limits = keywords(AgentOptions, options, TIMES)
        work = self._link.handle.run_agent(source, task, deny, limits)
        answer: str = await self._link.perform(work)
        return answer

    @operation
    async def fork(
        self,
        workspace: AnyPath | None = None,
        *,
        snapshot: Snapshot | str | None = None,
        **options: Unpack[Options],
    ) -> Forked:
        """Opens a new sandbox with a copy of the workspace and packages, or of a snapshot's.

        It has this sandbox's options but for those given, and is temporary without a `workspace`.
        """
        start = None if snapshot is None else snapshot_id(snapshot)
        work = self._link.handle.fork(start, opening(workspace, options))
        return cast(Forked, await self.__new__(type(self))._open(work))

    @operation
    async def export_snapshot(self, snapshot: Snapshot | str, path: HostPath) -> None:
        """Writes a snapshot to a tar file on the host."""
        work = self._link.handle.export_snapshot(snapshot_id(snapshot), os.fspath(path))
        await self._link.perform(work)

    @operation
    async def import_snapshot(self, path: HostPath) -> Snapshot:
        """Adds the snapshot in a tar file on the host, to restore or to fork."""
        work = self._link.handle.import_snapshot(os.fspath(path))
        return read_snapshot(await self._link.perform(work))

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
        return read_outcome(await self._link.call("process.run", **params))

    async def _open(self, work: Work) -> Self:
        self._attach(await self._link_type.perform(work))
        self._link.close_when_forgotten()
        return self

    @classmethod
    def _view_of(cls, other: BaseSandbox[Any, Any, Any]) -> Self:
        """An open sandbox with this class's way of calling. It closes when `other` does."""
        view = cls.__new__(cls)
        view._attach(other._link.handle)
        return view

    def _attach(self, handle: Handle) -> None:
        self._link = self._link_type(handle)
        self.info = read_info(handle.info())
        self._attach_interfaces()


class Sandbox(BaseSandbox[Blocking, Process, "Sandbox"]):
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


class AsyncSandbox(BaseSandbox[Awaiting, AsyncProcess, "AsyncSandbox"]):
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
        work, self._unopened = self._unopened, None
        return await self._open(work) if work else self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            hint = ". Open it first, with `await` or `async with`" if self._unopened else ""
            raise AttributeError(f"this AsyncSandbox has no attribute {name!r}{hint}")


def _opening(workspace: AnyPath | None, options: Mapping[str, Any]) -> Work:
    # With no settings of its own, the model is the one that the environment names.
    return Handle.open(opening(workspace, {**options, "model": options.get("model") or {}}))
