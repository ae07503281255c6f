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
    wait, raised = _WAIT.get(), None
    try:
        if wait:
            wait.callees.extend(hosts.values())
            _refuse_deadlock(wait, hosts.values())
        request = await link.perform(conversation.advance())
        while request is not None:
            step = _step_in_loop if link is Awaiting else _step
            request, failure = await step(link, conversation, hosts[request.plugin], request)
            if raised is None and not tells_failures:
                raised = failure
        try:
            return conversation.result(scope)
        except Error:
            if raised is None:
                raise
        raise raised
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


async def _step(
    link: type[Link], conversation: Conversation, host: Host, request: Request
) -> tuple[Request | None, BaseException | None]:
    failure = _unless_fatal(await _serve(link, host, request))
    return await link.perform(conversation.advance()), failure


async def _step_in_loop(
    link: type[Link], conversation: Conversation, host: Host, request: Request
) -> tuple[Request | None, BaseException | None]:
    """The guest's side runs beside the function, so that a time limit can cancel that."""
    import asyncio

    serving = asyncio.create_task(_serve(link, host, request))
    advancing = asyncio.create_task(link.perform(conversation.advance()))
    try:
        await asyncio.wait([serving, advancing], return_when=asyncio.FIRST_COMPLETED)
        failure = _unless_fatal(serving.result()) if serving.done() else None
        return await advancing, failure
    finally:
        if unfinished := [task for task in (serving, advancing) if task.cancel()]:
            await asyncio.wait(unfinished)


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
        request.fail(f"{type(failure).__name__}: {failure}")
        return failure
    except BaseException as failure:
        return failure
    finally:
        _WAIT.reset(outer)
        if host.wait is wait:
            host.wait = None
    return None


def _unless_fatal(failure: BaseException | None) -> Exception | None:
    """KeyboardInterrupt and its kind end the guest at once."""
    if failure is None or isinstance(failure, Exception):
        return failure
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
