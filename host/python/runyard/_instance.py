"""A loaded plugin behind its two faces, and the resources that pass to and from it."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, cast

from ._conversation import Host, converse
from ._description import PluginInfo, read_description
from ._errors import Error, error
from ._imports import Imports
from ._link import Awaiting, Blocking, L, Link, Linked, operation
from ._native import PluginHandle, Request

if TYPE_CHECKING:
    from typing_extensions import Self


class Instance(Host):
    """Each call that may pass the host's objects is inside a `with` of this, which tidies them."""

    def __init__(self, link: Link, native: PluginHandle, imports: Imports) -> None:
        self.link, self.native, self.name = link, native, native.name
        self.calls_python = bool(imports.functions or imports.classes)
        self.collected: set[int] = set()
        """The plugin's resources that Python has collected, for the next call to drop."""
        self._number, self._imports = native.number, imports
        self._objects: dict[int, object] = {}
        self._numbers = itertools.count()
        self._uses: list[None] = []

    @functools.cached_property
    def info(self) -> PluginInfo:
        return read_description(self.native.description)

    async def ask(self, handle: int | None, function: str, arguments: dict[str, Any]) -> Any:
        """Calls a function, or a method of the resource behind `handle`."""
        if self.collected:
            for number in self.collected.copy():
                await self.drop(number)
        with self:
            conversation = self.native.call(handle, function, arguments, self)
            return await converse(type(self.link), conversation, self, {self._number: self})

    async def ask_as_agent(self, link: type[Link], tool: str, arguments: str) -> Any:
        with self:
            conversation = self.native.call_tool(tool, arguments)
            return await converse(link, conversation, self, {self._number: self})

    async def drop(self, number: int) -> None:
        with self:
            conversation = self.native.drop_handle(number)
            await converse(type(self.link), conversation, self, {self._number: self})
        self.collected.discard(number)

    def close(self) -> None:
        with self:
            self.native.close()

    def __enter__(self) -> None:
        self._uses.append(None)

    def __exit__(self, *exception: object) -> None:
        self._uses.pop()
        if self._objects:
            numbers = list(self._objects)
            # A call that is under way, in any thread, may yet pass an object in or out.
            if not self._uses and (owned := self.native.objects()) is not None and not self._uses:
                for number in set(numbers) - owned:
                    self._objects.pop(number, None)

    def call(self, request: Request) -> Any:
        if request.dropped is not None:
            self._objects.pop(request.dropped, None)
            return None
        return self._imports.functions[request.function](*request.arguments(self))

    def refer(self, thing: object) -> tuple[bool, int] | None:
        if isinstance(thing, BaseResource):
            if thing._instance is not self:
                owner = thing._instance.name
                raise error("invalid-argument", f"{self.name} got a resource of another: {owner}")
            return True, thing._number
        if not isinstance(thing, self._imports.classes):
            return None
        self._objects[number := next(self._numbers)] = thing
        return False, number

    def resource(self, number: int) -> object:
        link = self.link
        if isinstance(link, Awaiting):
            return AsyncResource(link, self, number)
        assert isinstance(link, Blocking)
        return Resource(link, self, number)

    def host_object(self, number: int) -> object:
        return self._objects[number]


class BaseResource(Linked[L]):
    def __init__(self, link: L, instance: Instance, number: int) -> None:
        super().__init__(link)
        self._instance, self._number, self._is_dropped = instance, number, False

    @operation
    async def call(self, method: str, /, **arguments: Any) -> Any:
        """Calls a method by its name. That is needed only for those named `call` and `close`."""
        return await self._instance.ask(self._number, method, arguments)

    @operation
    async def close(self) -> None:
        """Drops the resource in the plugin. Closing twice is harmless."""
        try:
            if not self._is_dropped:
                await self._instance.drop(self._number)
        except Error as failure:
            if failure.code != "closed":
                raise
        self._is_dropped = True

    def __getattr__(self, name: str) -> Callable[..., Any]:
        method = name.removesuffix("_").replace("_", "-")
        for tool in () if name.startswith("_") else self._instance.info.tools:
            if "self" in tool.parameters["properties"] and tool.name.lower().endswith(f".{method}"):
                return functools.partial(cast(Any, self).call, tool.name.rpartition(".")[2])
        raise AttributeError(f"this resource has no method {name!r}")

    def __repr__(self) -> str:
        return f"<runyard.{type(self).__name__} {self._number} of {self._instance.name}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a resource belongs to one plugin, and cannot be copied")

    def __del__(self) -> None:
        # A finalizer can run anywhere, even inside a call of this plugin.
        if not self._is_dropped:
            self._instance.collected.add(self._number)


class Resource(BaseResource[Blocking]):
    """A plugin's resource. Its methods take named arguments, and `with` drops it at the end."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncResource(BaseResource[Awaiting]):
    """A resource of an `AsyncPlugin`, whose methods are awaited."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()
