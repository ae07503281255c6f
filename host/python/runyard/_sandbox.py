"""`Sandbox` and `AsyncSandbox`."""

from __future__ import annotations

import contextlib
import os
import weakref
from collections.abc import AsyncGenerator, Callable, Generator, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Generic, NoReturn, TypeVar, cast

from ._call_keywords import ShellOptions
from ._conversation import Host, Scope, converse
from ._description import Grant
from ._events import AgentEvent, Answer
from ._hooks import Approve, Ask, Hooks, ModelFunction, OnEvent
from ._info import Info, read_info
from ._instance import Instance
from ._interfaces import SandboxCalls
from ._link import Awaiting, Blocking, L, finish, operation
from ._native import Handle, PluginHandle, Work
from ._open_keywords import Interface
from ._options import (
    TIMES,
    AgentOptions,
    AgentRunOptions,
    ModelOptions,
    Options,
    RunOptions,
    SpawnOptions,
    model_options,
    opening,
    run_params,
)
from ._plugin import AsyncPlugin, BasePlugin, Component, Plugin, load, locate
from ._process import AsyncProcess, Process
from ._results import Outcome, Snapshot, read_outcome, read_snapshot, snapshot_id
from ._wire import AnyPath, HostPath, keywords

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

Spawned = TypeVar("Spawned")
Forked = TypeVar("Forked")
Loaded = TypeVar("Loaded")


class AgentKeywords(AgentRunOptions, total=False):
    """The keywords of `run_agent`. Any of its functions may be async."""

    tools: Iterable[Plugin | AsyncPlugin | Callable[..., Any]] | None
    """Plugins, and functions that their signatures and docstrings describe."""
    model: ModelFunction | str | ModelOptions | None
    """In place of the sandbox's. A function gets the body of a request to Chat Completions, and
    returns or yields the reply."""
    on_event: OnEvent | None
    """Gets each `AgentEvent`."""
    approve: Approve | None
    """Gets each call before it runs, and returns `True` or a reason for refusing it."""
    ask: Ask | None
    """Gets the agent's questions, and returns the user's answers."""
    call_budget: int | None
    """How many calls of the model this run may make, within the sandbox's budget."""
    token_budget: int | None
    """How many tokens it may use, likewise."""


class BaseSandbox(SandboxCalls[L], Generic[L, Spawned, Forked, Loaded]):
    _link_type: type[L]
    _process_type: Callable[[L, int], Spawned]
    _plugin_type: Callable[[L, Instance], Loaded]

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
        agent: Component,
        task: str = "",
        *,
        deny: Iterable[Interface] = (),
        **options: Unpack[AgentKeywords],
    ) -> str:
        """Runs an agent: a `.wasm` file of the host, its bytes, or `"runner"` or `"coder"`.

        Returns its answer, or raises its reason for failing with the code `agent-failed`. What it
        logs and prints goes to the logger `runyard`. `deny` takes more interfaces from it.
        `AgentKeywords` describes the rest.
        """
        return (await self._run_agent(agent, task, deny, options)).text

    @operation
    async def run_agent_with_usage(
        self,
        agent: Component,
        task: str = "",
        *,
        deny: Iterable[Interface] = (),
        **options: Unpack[AgentKeywords],
    ) -> Answer:
        """Like `run_agent`, and also returns what the agent's model used."""
        return await self._run_agent(agent, task, deny, options)

    @operation
    async def plugin(
        self,
        source: Component,
        *,
        name: str | None = None,
        grants: Iterable[Grant] = (),
        config: Mapping[str, str] | None = None,
        imports: Mapping[str, object] | None = None,
        **options: Unpack[AgentOptions],
    ) -> Loaded:
        """Loads any component, from a `.wasm` file of the host or its bytes, to call its functions.

        It reaches nothing but what `grants` names, reads `config` through `wasi:config`, and has
        each other import served by the object, module, dict or function in `imports`.
        """
        given = name, grants, config or {}, imports or {}, options
        instance = await load(self._link, source, *given)
        self._plugins[instance.native.number] = instance
        return self._plugin_type(self._link, instance)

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
        for reference in self._plugins.valuerefs():
            if instance := reference():
                instance.close()
        await self._link.perform(self._link.handle.close())

    def __repr__(self) -> str:
        place = repr(str(self.info.workspace)) if "info" in vars(self) else "not yet open"
        return f"<runyard.{type(self).__name__} {place}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a sandbox belongs to one process. Open its workspace in the other")

    async def _run_agent(
        self, agent: Component, task: str, deny: Iterable[Interface], given: Mapping[str, Any]
    ) -> Answer:
        options = keywords(AgentKeywords, given, TIMES)
        server = None if callable(options.get("model")) else options.pop("model", None)
        hooks = Hooks(options, has_loop=self._link_type is Awaiting)
        run = {name: options.pop(name, None) for name in ("call_budget", "token_budget")}
        run.update(deny=deny, hooks=list(hooks.given), model=model_options(server))
        with contextlib.ExitStack() as in_use:
            tools, hosts = _gather(options.pop("tools", ()), hooks, in_use)
            talk = self._link.handle.run_agent(locate(agent), task, run, options, tools)
            return await hooks.conclude(
                converse(self._link_type, talk, Scope(), hosts, tells_failures=True)
            )

    async def _run(self, params: dict[str, Any]) -> Outcome:
        return read_outcome(await self._link.call("process.run", **params))

    async def _open(self, work: Work) -> Self:
        self._attach(await self._link_type.perform(work))
        self._link.close_when_forgotten()
        return self

    @classmethod
    def _view_of(cls, other: BaseSandbox[Any, Any, Any, Any]) -> Self:
        """An open sandbox with this class's way of calling. It closes when `other` does."""
        view = cls.__new__(cls)
        view._attach(other._link.handle)
        return view

    def _attach(self, handle: Handle) -> None:
        self._link = self._link_type(handle)
        self.info = read_info(handle.info())
        self._plugins = weakref.WeakValueDictionary[int, Instance]()
        self._attach_interfaces()


class Sandbox(BaseSandbox[Blocking, Process, "Sandbox", Plugin]):
    """An open sandbox. Any number of threads may use it, and Ctrl-C ends the call in progress.

    Without a `workspace` it has a temporary one, which goes on close. `Options` describes the
    keywords. One that is never closed is closed when it is collected, or when Python exits.
    """

    _link_type = Blocking
    _process_type = Process
    _plugin_type = Plugin

    def __init__(self, workspace: AnyPath | None = None, **options: Unpack[Options]) -> None:
        finish(self._open(_opening(workspace, options)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncSandbox(BaseSandbox[Awaiting, AsyncProcess, "AsyncSandbox", AsyncPlugin]):
    """`Sandbox` for asyncio: each call is awaited, and cancelling its task ends it.

    Open it with `async with AsyncSandbox() as box`, or with `box = await AsyncSandbox()`.
    """

    _link_type = Awaiting
    _process_type = AsyncProcess
    _plugin_type = AsyncPlugin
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

    async def stream_agent(
        self, agent: Component, task: str = "", **options: Any
    ) -> AsyncGenerator[AgentEvent, None]:
        """Runs an agent as `run_agent` does, and yields its events. The last is `finished`.

        The agent goes on only while the next event is awaited. Closing the generator ends it.
        """
        import asyncio

        events: asyncio.Queue[AgentEvent | None] = asyncio.Queue()

        async def hand_over(event: AgentEvent) -> None:
            events.put_nowait(event)
            await events.join()

        run = asyncio.create_task(self.run_agent(agent, task, on_event=hand_over, **options))
        run.add_done_callback(lambda _: events.put_nowait(None))
        try:
            while event := await events.get():
                yield event
                if event.type == "finished":
                    return
                events.task_done()
            await run
        finally:
            run.cancel()
            await asyncio.wait([run])

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            hint = ". Open it first, with `await` or `async with`" if self._unopened else ""
            raise AttributeError(f"this AsyncSandbox has no attribute {name!r}{hint}")


def _gather(
    tools: Iterable[Plugin | AsyncPlugin | Callable[..., Any]],
    hooks: Hooks,
    in_use: contextlib.ExitStack,
) -> tuple[list[PluginHandle | tuple[str, str, str]], dict[int | None, Host]]:
    """An agent's tools for the native module, and the hosts of what they call in Python."""
    given: list[PluginHandle | tuple[str, str, str]] = []
    hosts: dict[int | None, Host] = {None: hooks}
    for tool in tools:
        if isinstance(tool, BasePlugin):
            in_use.enter_context(tool._instance)
            given.append(tool._instance.native)
            hosts[tool._instance.native.number] = tool._instance
        else:
            given.append(hooks.add_tool(tool))
    return given, hosts


def _opening(workspace: AnyPath | None, options: Mapping[str, Any]) -> Work:
    # With no settings of its own, the model is the one that the environment names.
    return Handle.open(opening(workspace, {**options, "model": options.get("model") or {}}))
