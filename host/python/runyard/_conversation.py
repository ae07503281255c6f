"""Running a guest to its end, and serving each call that it makes of a Python function."""

from __future__ import annotations

from collections.abc import Awaitable, Iterable, Mapping
from contextvars import ContextVar, copy_context
from typing import Any

from ._errors import Err, Error, error
from ._link import Awaiting, Link
from ._native import Conversation, Request


class Scope:
    """How the native module turns resources into objects and back. This one has none."""

    def refer(self, thing: object) -> tuple[bool, int] | None:
        """If `thing` is a resource: whether it is the plugin's own, and its number."""
        return None

    def resource(self, number: int) -> object:
        raise NotImplementedError

    def host_object(self, number: int) -> object:
        raise NotImplementedError


class Wait:
    """A plugin's wait for one of its imports."""

    def __init__(self) -> None:
        self.callees: list[Host] = []
        """The plugins that the import is calling meanwhile."""


class Host(Scope):
    """The Python functions that one plugin imports, or that one agent has as tools."""

    name = ""
    wait: Wait | None = None

    def call(self, request: Request) -> Any:
        raise NotImplementedError

    def failed(self, request: Request, failure: Exception) -> None:
        """Hears that the function of a request has raised, or returned what cannot be passed."""


_WAIT: ContextVar[Wait | None] = ContextVar("runyard_wait", default=None)
"""The wait for the innermost import that this code is running in."""


async def converse(
    link: type[Link],
    conversation: Conversation,
    scope: Scope,
    hosts: Mapping[int | None, Host],
    tells_failures: bool = False,
) -> Any:
    """What the guest ends with. `hosts` has each plugin that may run, by its number.

    A function's exception is raised here, unless it is an `Exception` and `tells_failures` is set.
    """
    wait = _WAIT.get()
    try:
        if wait:
            wait.callees.extend(hosts.values())
            _refuse_deadlock(wait, hosts.values())
        raised = await (_run_in_loop if link is Awaiting else _run_blocking)(
            link, conversation, hosts
        )
        try:
            return conversation.result(scope)
        except Error:
            if tells_failures or not raised:
                raise
        raise raised[0]
    finally:
        conversation.close()
        if wait:
            for host in hosts.values():
                wait.callees.remove(host)


def _refuse_deadlock(wait: Wait, callees: Iterable[Host]) -> None:
    """Looks through other threads' imports too, which may be waiting for this one's plugin."""
    for callee in callees:
        found = [callee]
        for host in found:
            theirs = host.wait
            if theirs is wait:
                problem = "is waiting for this import, so the import cannot call it"
                raise error("busy", f"{callee.name} {problem}")
            if theirs:
                found += [other for other in theirs.callees[:] if other not in found]


async def _run_blocking(
    link: type[Link], conversation: Conversation, hosts: Mapping[int | None, Host]
) -> list[Exception]:
    """Serves the guest until it ends. Returns the first exception of a function, if any."""
    raised: list[Exception] = []
    while (request := await link.perform(conversation.advance())) is not None:
        if not request.is_abandoned:
            _note(await _serve(link, hosts[request.plugin], request), raised)
    return raised


async def _run_in_loop(
    link: type[Link], conversation: Conversation, hosts: Mapping[int | None, Host]
) -> list[Exception]:
    """The guest's side runs beside the functions, so that a time limit can cancel those."""
    import asyncio

    async def cancel(tasks: Iterable[asyncio.Task[Any]]) -> None:
        if unfinished := [task for task in tasks if task.cancel()]:
            await asyncio.wait(unfinished)

    raised: list[Exception] = []
    serving: dict[asyncio.Task[BaseException | None], Request] = {}
    advancing = asyncio.create_task(link.perform(conversation.advance()))
    try:
        while True:
            await asyncio.wait([advancing, *serving], return_when=asyncio.FIRST_COMPLETED)
            for task in [task for task in serving if task.done()]:
                del serving[task]
                _note(task.result(), raised)
            if not advancing.done():
                continue
            if (request := advancing.result()) is None:
                return raised
            abandoned = [task for task in serving if serving[task].is_abandoned]
            await cancel(abandoned)
            serving = {task: serving[task] for task in serving if task not in abandoned}
            serving[asyncio.create_task(_serve(link, hosts[request.plugin], request))] = request
            advancing = asyncio.create_task(link.perform(conversation.advance()))
    finally:
        await cancel([*serving, advancing])


async def _serve(link: type[Link], host: Host, request: Request) -> BaseException | None:
    """Answers a request, and returns the function's exception if it raised one."""
    wait = host.wait = None if request.plugin is None else Wait()
    outer = _WAIT.set(wait or _WAIT.get())
    try:
        try:
            result = host.call(request)
            if isinstance(result, Awaitable):
                result = await result if link is Awaiting else _run(result)
        except Err as refusal:
            request.refuse(refusal.value, host)
        else:
            request.answer(result, host)
    except Exception as failure:
        host.failed(request, failure)
        request.fail(f"{type(failure).__name__}: {failure}")
        return failure
    except BaseException as failure:
        return failure
    finally:
        _WAIT.reset(outer)
        if host.wait is wait:
            host.wait = None
    return None


def _note(failure: BaseException | None, raised: list[Exception]) -> None:
    """Keeps the first exception. KeyboardInterrupt and its kind end the guest at once."""
    if isinstance(failure, Exception):
        raised[:] = raised or [failure]
    elif failure is not None:
        raise failure


def _run(awaitable: Awaitable[Any]) -> Any:
    """The result of an async function, for a caller that blocks."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    async def main() -> Any:
        return await awaitable

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        # This thread's loop, such as a notebook's, is stuck in the blocking call.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(copy_context().run, asyncio.run, main()).result()
    return asyncio.run(main())
