"""Processes in the background."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator
from typing import Any

from ._errors import Error, error
from ._interfaces import ProcessCalls
from ._link import Awaiting, Blocking, L, finish, operation
from ._results import Outcome, Output, read_outcome
from ._wire import FOREVER, milliseconds


class BaseProcess(ProcessCalls[L]):
    def __init__(self, link: L, handle: int) -> None:
        super().__init__(link)
        self._handle = handle

    @operation
    async def read(self, timeout: float | None = None) -> Output[str]:
        """Takes unread output, waiting for some, or for the end, or for `timeout` seconds."""
        return Output(**await self._call("process.read_text", wait_ms=_patience(timeout)))

    @operation
    async def read_bytes(self, timeout: float | None = None) -> Output[bytes]:
        """Like `read`, byte for byte."""
        return Output(**await self._call("process.read_bytes", wait_ms=_patience(timeout)))

    @operation
    async def poll(self) -> Outcome | None:
        """What `wait` would return, or None while the process runs."""
        fields = await self._call("process.wait", wait_ms=0)
        return None if fields is None else read_outcome(fields)

    @operation
    async def wait(self, timeout: float | None = None) -> Outcome:
        """Waits for the exit. The outcome holds the output that is still unread.

        If `timeout` seconds pass first, it raises `TimeoutError` and the process goes on.
        """
        fields = await self._call("process.wait", wait_ms=_patience(timeout))
        if fields is None:
            raise error("timed-out", f"the process still runs after {timeout} s. Wait or kill it")
        return read_outcome(fields)

    async def _call(self, method: str, **params: Any) -> Any:
        return await self._link.call(method, handle=self._handle, **params)

    async def _leave(self) -> None:
        try:
            await self._call("process.kill")
        except Error as failure:
            # Either way the process is gone.
            if failure.code not in ("closed", "not-found"):
                raise


class Process(BaseProcess[Blocking]):
    """A process from `Sandbox.spawn`. Iterating streams its output; `with` kills it at the end."""

    def __iter__(self) -> Iterator[Output[str]]:
        while not (output := self.read()).done:
            yield output
        yield output

    def __enter__(self) -> Process:
        return self

    def __exit__(self, *exception: object) -> None:
        finish(self._leave())


class AsyncProcess(BaseProcess[Awaiting]):
    """A process from `AsyncSandbox.spawn`, for `async for` and `async with`."""

    async def __aiter__(self) -> AsyncIterator[Output[str]]:
        while not (output := await self.read()).done:
            yield output
        yield output

    async def __aenter__(self) -> AsyncProcess:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._leave()


def _patience(timeout: float | None) -> int:
    return FOREVER if timeout is None else milliseconds(timeout)
