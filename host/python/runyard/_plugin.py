"""`Plugin` and `AsyncPlugin`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NoReturn

from . import _native
from ._description import Grant, PluginInfo, PluginTool, read_description
from ._imports import Imports
from ._instance import Instance
from ._link import Awaiting, Blocking, L, Link, Linked, finish, operation
from ._options import TIMES, AgentOptions, Limits
from ._wire import HostPath, keywords

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

Component = HostPath | bytes


class BasePlugin(Linked[L]):
    def __init__(self, link: L, instance: Instance) -> None:
        super().__init__(link)
        self._instance = instance

    @property
    def name(self) -> str:
        """What messages and agents call it."""
        return self._instance.name

    @property
    def tools(self) -> list[PluginTool]:
        """Its functions, with their docs and JSON Schemas."""
        return self._instance.info.tools

    @operation
    async def close(self) -> None:
        """Frees the instance, once any call under way has ended. Closing twice is harmless."""
        self._instance.close()

    def as_langchain_tools(self) -> list[Any]:
        """A LangChain `BaseTool` for each function, for `invoke` and `ainvoke` alike."""
        from ._langchain import tools_of

        return list(tools_of(self._instance))

    def __repr__(self) -> str:
        return f"<runyard.{type(self).__name__} {self.name!r}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a plugin belongs to one process. Load it again in the other")


class Plugin(BasePlugin[Blocking]):
    """A component from `Sandbox.plugin`. It keeps its state between calls, and takes them in turn.

    After a crash, a passed limit or Ctrl-C, the next call gets a fresh instance.
    """

    def call(self, function: str, /, **arguments: Any) -> Any:
        """Calls a function with named arguments. One that is an `option` may be left out.

        The `err` side of a `result` raises an `Error` with the code `plugin-failed` and a `value`.
        """
        instance = self._instance
        if instance.calls_python or instance.collected:
            return finish(instance.ask(None, function, arguments))
        return instance.native.call_and_wait(function, arguments, instance)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncPlugin(BasePlugin[Awaiting]):
    """A component from `AsyncSandbox.plugin`, whose calls are awaited."""

    async def call(self, function: str, /, **arguments: Any) -> Any:
        """Like `Plugin.call`. Cancelling its task ends it."""
        return await self._instance.ask(None, function, arguments)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()


def inspect_plugin(source: Component) -> PluginInfo:
    """What a `.wasm` file, or its bytes, exports and imports. Nothing is compiled or run."""
    return read_description(_native.describe_plugin(locate(source)).wait())


def replay_plugin(source: HostPath, trace: HostPath, **limits: Unpack[Limits]) -> int:
    """Makes the calls of a trace again, with no sandbox or imports, and returns how many.

    The first difference in what the plugin asks or returns raises the code `diverged`.
    """
    options = keywords(Limits, limits, TIMES)
    count: int = _native.replay_plugin(os.fspath(source), os.fspath(trace), options).wait()
    return count


def locate(source: Component) -> str | bytes:
    """A component as the native module takes it."""
    return source if isinstance(source, bytes) else os.fsdecode(source)


async def load(
    link: Link,
    source: Component,
    name: str | None,
    grants: Iterable[Grant],
    config: Mapping[str, str],
    imports: Mapping[str, object],
    limits: Mapping[str, Any],
) -> Instance:
    options = {"name": name, "grants": grants, "config": dict(config)}
    options["limits"] = keywords(AgentOptions, limits, TIMES)
    loading = link.handle.plugin(locate(source), options, list(imports))
    info = None
    if imports:
        # What is missing is named before the seconds that compiling may take.
        info = read_description(await link.perform(_native.describe_plugin(locate(source))))
    served = Imports(imports, info)
    return Instance(link, await link.perform(loading), served)
