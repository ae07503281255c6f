"""The smaller interfaces: `packages`, `interpreter`, `snapshots`, `model` and `log`."""

from __future__ import annotations

import builtins
from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from ._link import L, Linked, operation
from ._options import CellOptions
from ._results import (
    Cell,
    Change,
    Completion,
    Difference,
    Message,
    Package,
    Snapshot,
    Tool,
    ToolCall,
    timed,
)
from ._wire import AnyPath, keywords, milliseconds, spell_all, unspell

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Packages(Linked[L]):
    """The sandbox's own venv. A change that fails or is cancelled leaves it as it was."""

    @operation
    async def add(
        self,
        *requirements: str,
        requirement_files: Iterable[AnyPath] = (),
        wheels_only: bool | None = None,
        upgrade: bool = False,
        timeout: float | None = None,
    ) -> builtins.list[Package]:
        """Installs requirements such as `pandas>=2`, and returns what is new or changed."""
        options = {
            "requirement_files": spell_all("requirement_files", requirement_files),
            "wheels_only": wheels_only,
            "upgrade": upgrade,
            "timeout_ms": None if timeout is None else milliseconds(timeout),
        }
        return await self._packages("packages.add", requirements=requirements, options=options)

    @operation
    async def remove(self, *names: str) -> builtins.list[Package]:
        """Removes packages, and returns those that were there."""
        return await self._packages("packages.remove", names=names)

    @operation
    async def list(self) -> builtins.list[Package]:
        """Lists the installed packages, sorted by name."""
        return await self._packages("packages.list")

    async def _packages(self, method: str, **params: Any) -> builtins.list[Package]:
        return [Package(**package) for package in await self._link.call(method, **params)]


class Interpreter(Linked[L]):
    """A confined Python that keeps its variables from one cell to the next."""

    @operation
    async def run(self, code: str, **options: Unpack[CellOptions]) -> Cell:
        """Runs a cell. What it raises is in the result, and a timeout keeps the variables."""
        given = keywords(CellOptions, options)
        return Cell(**await self._link.call("interpreter.run", code=code, options=given))

    @operation
    async def restart(self) -> None:
        """Forgets all variables."""
        await self._link.call("interpreter.restart")


class Snapshots(Linked[L]):
    """Saved states of the workspace and the packages. Name one by its `Snapshot` or its id."""

    @operation
    async def take(self, label: str | None = None) -> Snapshot:
        """Saves the present state."""
        return snapshot_of(await self._link.call("snapshots.take", label=label))

    @operation
    async def list(self) -> builtins.list[Snapshot]:
        """Lists the snapshots, oldest first."""
        return [snapshot_of(each) for each in await self._link.call("snapshots.list")]

    @operation
    async def diff(
        self, snapshot: Snapshot | str, later: Snapshot | str | None = None
    ) -> Difference:
        """Compares a snapshot with a later one, or with the present state."""
        reply = await self._link.call(
            "snapshots.diff", id=snapshot_id(snapshot), later=later and snapshot_id(later)
        )
        for key in ("files", "packages"):
            reply[key] = [Change(unspell(each["name"]), each["kind"]) for each in reply[key]]
        return Difference(**reply)

    @operation
    async def restore(self, snapshot: Snapshot | str) -> Snapshot:
        """Ends all runs, goes back to a snapshot, and returns one of the state it replaced."""
        return snapshot_of(await self._link.call("snapshots.restore", id=snapshot_id(snapshot)))

    @operation
    async def delete(self, snapshot: Snapshot | str) -> None:
        """Deletes a snapshot."""
        await self._link.call("snapshots.delete", id=snapshot_id(snapshot))


class Model(Linked[L]):
    """The model that the sandbox was opened with."""

    @operation
    async def chat(
        self,
        messages: Iterable[Message],
        *,
        tools: Iterable[Tool] = (),
        max_tokens: int | None = None,
        temperature: float | None = None,
    ) -> Completion:
        """Asks for the next message. With no model set up, that is a `PermissionError`."""
        import json  # Nothing else needs it, and `import runyard` should be quick.

        offered = [{**vars(tool), "parameters": json.dumps(tool.parameters)} for tool in tools]
        options = {"tools": offered or None, "max_tokens": max_tokens, "temperature": temperature}
        reply = await self._link.call("model.chat", messages=map(asdict, messages), options=options)
        message = reply.pop("message")
        calls = tuple(ToolCall(**call) for call in message.pop("tool_calls"))
        return Completion(Message(**message, tool_calls=calls), **reply)


class Log(Linked[L]):
    """Progress for the person who watches."""

    @operation
    async def info(self, message: str) -> None:
        """Logs a line to the logger `runyard`, where agents' lines go too."""
        await self._link.call("log.info", message=message)


def snapshot_id(snapshot: Snapshot | str) -> str:
    return snapshot.id if isinstance(snapshot, Snapshot) else snapshot


def snapshot_of(fields: dict[str, Any]) -> Snapshot:
    return timed(Snapshot, fields, "created")
