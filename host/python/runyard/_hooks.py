"""The functions of one run of an agent: its tools, its model, and those that watch it."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterable, Awaitable, Callable, Generator, Iterator
from typing import TYPE_CHECKING, Any, TypeAlias

from ._conversation import Host
from ._errors import Error
from ._events import AgentEvent, Answer, Usage, read_event
from ._native import Request

if TYPE_CHECKING:
    from ._functions import Functions

ModelFunction: TypeAlias = Callable[[dict[str, Any]], Any]
OnEvent: TypeAlias = Callable[[AgentEvent], object]
Approve: TypeAlias = Callable[[AgentEvent], bool | str | Awaitable[bool | str]]
Ask: TypeAlias = Callable[[str], str | None | Awaitable[str | None]]

_STREAM = {"stream": True}


class Hooks(Host):
    def __init__(self, keywords: dict[str, Any], has_loop: bool) -> None:
        """Takes the hooks out of `keywords`."""
        self.given: dict[str, Callable[[Any], Any]] = {}
        """The functions, by the names that the native module calls them."""
        for keyword in {"model", "on_event", "approve", "ask"} & keywords.keys():
            function = self.given[keyword.removeprefix("on_")] = keywords.pop(keyword)
            if not callable(function):
                raise TypeError(f"{keyword}: expected a function, not {function!r}")
        self.tools: Functions | None = None
        self._has_loop = has_loop
        self._streams: dict[int, Any] = {}
        self._raised: BaseException | None = None
        self._model_raised: BaseException | None = None

    def add_tool(self, function: Callable[..., Any]) -> tuple[str, str, str]:
        from ._functions import Functions

        self.tools = self.tools or Functions()
        return self.tools.add(function)

    def call(self, request: Request) -> Any:
        if self.tools and not request.is_hook:
            return self.tools.call(request)
        name, arguments = request.function[0], request.arguments(self)
        if name == "model":
            self._model_raised = None
            return self._begin_reply(arguments[0], self.given[name](arguments[1]))
        if name == "model_next":
            return self._next_piece(arguments[0])
        if name == "approve":
            return _verdict(self.given[name](read_event({**arguments[0], "type": "call"})))
        return self.given[name](arguments[0] if name == "ask" else read_event(arguments[0]))

    def failed(self, request: Request, failure: Exception) -> None:
        if request.is_hook and request.function[0].startswith("model"):
            self._model_raised = failure
        elif request.is_hook:
            self._raised = failure

    async def conclude(self, run: Awaitable[dict[str, Any]]) -> Answer:
        """The run's answer. It raises the exception of the hook that ended the run, if one did."""
        try:
            finished = read_event({"type": "finished", **await run})
        except Error:
            if self._raised is None:
                raise
        finally:
            await self._close_streams()
        if self._raised is not None:
            raise self._raised
        if finished.error:
            raise finished.error from self._model_raised
        return Answer(finished.text, finished.usage or Usage())

    def _begin_reply(self, number: int, reply: Any) -> Any:
        if isinstance(reply, Awaitable | AsyncIterable):
            return self._begin_async_reply(number, reply)
        if isinstance(reply, Iterator):
            self._streams[number] = reply
            return _STREAM
        return _plain(reply)

    async def _begin_async_reply(self, number: int, reply: Any) -> Any:
        if isinstance(reply, Awaitable):
            reply = await reply
        if not isinstance(reply, AsyncIterable):
            return self._begin_reply(number, reply)
        # For a blocking caller, each await has an event loop of its own.
        stream = aiter(reply) if self._has_loop else iter([piece async for piece in reply])
        self._streams[number] = stream
        return _STREAM

    def _next_piece(self, number: int) -> Any:
        stream = self._streams[number]
        if not isinstance(stream, Iterator):
            return self._next_async_piece(number)
        for piece in stream:
            return _plain(piece) or ""
        del self._streams[number]
        return None

    async def _next_async_piece(self, number: int) -> Any:
        try:
            return _plain(await anext(self._streams[number])) or ""
        except StopAsyncIteration:
            del self._streams[number]
            return None

    async def _close_streams(self) -> None:
        for stream in self._streams.values():
            with contextlib.suppress(Exception):
                if isinstance(stream, Generator):
                    stream.close()
                else:
                    await stream.aclose()


def _verdict(returned: object) -> Any:
    async def later(pending: Awaitable[object]) -> Any:
        return _verdict(await pending)

    if isinstance(returned, Awaitable):
        return later(returned)
    return returned if isinstance(returned, str) else returned is True


def _plain(reply: Any) -> Any:
    """The clients of OpenAI and LiteLLM give pydantic's models."""
    return reply.model_dump(mode="json") if hasattr(reply, "model_dump") else reply
