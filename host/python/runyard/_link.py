"""One definition for the blocking API and its asyncio twin.

Each operation is written once, as a coroutine that awaits a `Link`. An `Awaiting` link suspends it
until the native work is done. A `Blocking` link never suspends, so `operation` can run the
coroutine to its end with no event loop, and return the result.
"""

from __future__ import annotations

import atexit
import contextlib
import functools
import weakref
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, TypeVar, overload

from ._native import Handle, Work, end_callbacks

P = ParamSpec("P")
R = TypeVar("R")

atexit.register(end_callbacks)


def finish(coroutine: Coroutine[Any, Any, R]) -> R:
    """The result of a coroutine that awaits only `Blocking` links."""
    try:
        coroutine.send(None)
    except StopIteration as stop:
        result: R = stop.value
        return result
    raise RuntimeError("a blocking call was suspended")


class Link:
    """The way to an open sandbox."""

    def __init__(self, handle: Handle) -> None:
        self.handle = handle

    @staticmethod
    async def perform(work: Work) -> Any:
        raise NotImplementedError

    @staticmethod
    def deliver(coroutine: Coroutine[Any, Any, Any]) -> Any:
        """What the caller of an operation gets."""
        raise NotImplementedError

    async def call(self, method: str, /, **params: Any) -> Any:
        return await self.perform(self.handle.call(method, params))

    def close_when_forgotten(self) -> None:
        """Has the sandbox closed when this link is collected, or else when Python exits."""
        weakref.finalize(self, lambda handle: handle.close().wait(), self.handle)


class Blocking(Link):
    deliver = staticmethod(finish)

    @staticmethod
    async def perform(work: Work) -> Any:
        return work.wait()


class Awaiting(Link):
    @staticmethod
    def deliver(coroutine: Coroutine[Any, Any, Any]) -> Any:
        return coroutine

    @staticmethod
    async def perform(work: Work) -> Any:
        # Importing asyncio takes longer than all of this package.
        import asyncio

        loop = asyncio.get_running_loop()
        ended = asyncio.Event()
        answers: list[tuple[Any, BaseException | None]] = []

        def done(result: Any, exception: BaseException | None) -> None:
            answers.append((result, exception))
            with contextlib.suppress(RuntimeError):  # The loop is closed.
                loop.call_soon_threadsafe(ended.set)

        work.start(done)
        try:
            await ended.wait()
        finally:
            work.cancel()
        result, exception = answers.pop()
        if exception is not None:
            raise exception
        return result


L = TypeVar("L", bound=Link, covariant=True)


class Linked(Generic[L]):
    """An object whose operations block or are awaited, as its link does."""

    def __init__(self, link: L) -> None:
        self._link = link


if TYPE_CHECKING:

    class operation(Generic[P, R]):
        def __init__(self, define: Callable[Concatenate[Any, P], Coroutine[Any, Any, R]]): ...
        @overload
        def __get__(self, on: Linked[Blocking], owner: type) -> Callable[P, R]: ...
        @overload
        def __get__(
            self, on: Linked[Awaiting], owner: type
        ) -> Callable[P, Coroutine[Any, Any, R]]: ...
        def __get__(self, on: Any, owner: type) -> Any: ...

else:

    def operation(define):
        """Makes a coroutine method of a `Linked` block or be awaited, as its link does."""

        @functools.wraps(define)
        def method(self, /, *args, **kwargs):
            return self._link.deliver(define(self, *args, **kwargs))

        return method
