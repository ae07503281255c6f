# Generated from the WIT by `cargo xtask generate`. Do not edit.
"""The interfaces of the WIT."""

from __future__ import annotations

import builtins
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from . import _call_keywords, _values
from ._files import FileShortcuts
from ._link import L, Linked, operation
from ._results import (
    Cell,
    Completion,
    Difference,
    Edit,
    Entry,
    Found,
    Hit,
    Listing,
    Message,
    ModelReply,
    Outcome,
    Package,
    Page,
    Snapshot,
    Text,
    TextDelta,
    Tool,
    ToolInfo,
    Transfer,
    Turn,
    read_cell,
    read_completion,
    read_difference,
    read_entry,
    read_hits,
    read_listing,
    read_model_reply,
    read_outcome,
    read_package,
    read_page,
    read_snapshot,
    read_text_delta,
    read_tool_info,
    read_transfer,
    snapshot_id,
    write_edit,
    write_message,
    write_tool,
    write_turn,
)
from ._wire import AnyPath, Data, data, keywords, milliseconds, spell, spell_all, unspell

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Files(FileShortcuts[L]):
    """Files, as the sandbox's own processes see them."""

    @operation
    async def workdir(self) -> str:
        """The workspace's absolute path, which is also the working folder of runs."""
        reply = await self._link.call("files.workdir")
        return unspell(reply)

    @operation
    async def stat(self, path: AnyPath) -> Entry:
        """Describes what a path leads to, following links."""
        reply = await self._link.call("files.stat", path=spell(path))
        return read_entry(reply)

    @operation
    async def read(self, path: AnyPath) -> Text:
        """Reads a whole text file. Fails with `not-text` or `too-large`."""
        reply = await self._link.call("files.read_text", path=spell(path))
        return _values.read_text(reply)

    @operation
    async def read_bytes(self, path: AnyPath) -> bytes:
        """Reads a whole file. Fails with `too-large`."""
        reply: bytes = await self._link.call("files.read_bytes", path=spell(path))
        return reply

    @operation
    async def read_range(self, path: AnyPath, offset: int, length: int) -> bytes:
        """Reads up to `length` bytes from byte `offset` on. Fails with `too-large`."""
        reply: bytes = await self._link.call(
            "files.read_range", path=spell(path), offset=offset, length=length
        )
        return reply

    @operation
    async def read_page(
        self,
        path: AnyPath,
        offset: int = 0,
        limit: int | None = None,
        *,
        max_binary: int | None = None,
        keep_bom: bool | None = None,
        omit_notice: bool | None = None,
    ) -> Page:
        """Reads a page of lines. A binary file past the preview cap is `too-large`.

        `offset`: How many lines to skip.

        `limit`: How many lines to return at most.

        `max_binary`: The size in bytes of the largest binary file to return.

        `keep_bom`: Whether the first line keeps a UTF-8 byte order mark, as U+FEFF.

        `omit_notice`: Whether to leave the notice out of a page that was cut, which `truncated`
        still tells.
        """
        given = {
            "offset": offset,
            "limit": limit,
            "max_binary": max_binary,
            "keep_bom": keep_bom,
            "omit_notice": omit_notice,
        }
        reply = await self._link.call("files.read_page", path=spell(path), options=given)
        return read_page(reply)

    @operation
    async def write(self, path: AnyPath, content: Data) -> None:
        """Creates or overwrites a file."""
        await self._link.call("files.write_bytes", path=spell(path), content=data(content))

    @operation
    async def create(self, path: AnyPath, content: str = "") -> None:
        """Creates a file with UTF-8 text. Fails with `already-exists`."""
        await self._link.call("files.create", path=spell(path), content=content)

    @operation
    async def make_directory(self, path: AnyPath) -> None:
        """Makes a folder and its parents, unless it is there. A file in its place is
        `already-exists`.
        """
        await self._link.call("files.make_directory", path=spell(path))

    @operation
    async def edit(self, path: AnyPath, edits: Iterable[Edit]) -> int:
        """Applies edits in order, all or none, and returns how many occurrences were replaced. No
        other byte changes. Fails with `no-match`, `ambiguous`, `not-text`, `too-large` or, for
        an empty `old_text`, `invalid-input`.
        """
        reply: int = await self._link.call(
            "files.replace", path=spell(path), edits=[write_edit(item) for item in edits]
        )
        return reply

    @operation
    async def move(self, source: AnyPath, destination: AnyPath, *, overwrite: bool = False) -> None:
        """Moves a file, link or folder. Without `overwrite`, fails with `already-exists`."""
        await self._link.call(
            "files.move", source=spell(source), destination=spell(destination), overwrite=overwrite
        )

    @operation
    async def delete(self, path: AnyPath, *, recursive: bool = False) -> None:
        """Deletes a file, or a link and not its target. A folder needs `recursive`, or the call
        fails with `is-directory`.
        """
        await self._link.call("files.delete", path=spell(path), recursive=recursive)

    @operation
    async def list(self, path: AnyPath = ".") -> builtins.list[Entry]:
        """Lists a folder, sorted by name. Links in it are not followed."""
        reply = await self._link.call("files.list", path=spell(path))
        return [read_entry(item) for item in reply]

    @operation
    async def list_entries(self, path: AnyPath, *, max_results: int | None = None) -> Listing:
        """Lists a folder as `list` does, up to a number of entries.

        `max_results`: How many entries to return at most.
        """
        given = {"max_results": max_results}
        reply = await self._link.call("files.list_entries", path=spell(path), options=given)
        return read_listing(reply)

    @operation
    async def find(
        self,
        pattern: str = "",
        path: AnyPath | None = None,
        *,
        ignore_case: bool = False,
        max_results: int | None = None,
        skip_ignored: bool | None = None,
    ) -> Found[str]:
        """Finds the files whose path below the search's folder matches a regular expression.

        `path`: The folder to search. For `grep` it may be a file.

        `ignore_case`: Whether upper and lower case are the same.

        `max_results`: How many results to return at most.

        `skip_ignored`: Whether to leave out `.git`, and what `.gitignore`, `.ignore` and
        `.git/info/exclude` name.
        """
        given = {
            "path": None if path is None else spell(path),
            "ignore_case": ignore_case,
            "max_results": max_results,
            "skip_ignored": skip_ignored,
        }
        reply = await self._link.call("files.find", pattern=pattern, options=given)
        return _values.read_found(reply)

    @operation
    async def glob(
        self,
        pattern: str,
        path: AnyPath | None = None,
        *,
        ignore_case: bool = False,
        max_results: int | None = None,
        skip_ignored: bool | None = None,
    ) -> Found[str]:
        """Finds the files that match a glob. Without a slash it matches a name at any depth.

        `path`: The folder to search. For `grep` it may be a file.

        `ignore_case`: Whether upper and lower case are the same.

        `max_results`: How many results to return at most.

        `skip_ignored`: Whether to leave out `.git`, and what `.gitignore`, `.ignore` and
        `.git/info/exclude` name.
        """
        given = {
            "path": None if path is None else spell(path),
            "ignore_case": ignore_case,
            "max_results": max_results,
            "skip_ignored": skip_ignored,
        }
        reply = await self._link.call("files.glob", pattern=spell(pattern), options=given)
        return _values.read_found(reply)

    @operation
    async def grep(
        self,
        pattern: str,
        path: AnyPath | None = None,
        *,
        glob: str | None = None,
        regex: bool = False,
        context: int = 0,
        ignore_case: bool = False,
        max_results: int | None = None,
        skip_ignored: bool | None = None,
    ) -> Found[Hit]:
        """Finds the lines that hold a pattern. Binary files and `.git` are skipped.

        `path`: The folder to search. For `grep` it may be a file.

        `glob`: For `grep`: search only the files that match this glob.

        `regex`: For `grep`: whether the pattern is a regular expression, not literal text.

        `context`: For `grep`: how many lines to give before and after each match.

        `ignore_case`: Whether upper and lower case are the same.

        `max_results`: How many results to return at most.

        `skip_ignored`: Whether to leave out `.git`, and what `.gitignore`, `.ignore` and
        `.git/info/exclude` name.
        """
        given = {
            "path": None if path is None else spell(path),
            "glob": None if glob is None else spell(glob),
            "regex": regex,
            "context": context,
            "ignore_case": ignore_case,
            "max_results": max_results,
            "skip_ignored": skip_ignored,
        }
        reply = await self._link.call("files.grep", pattern=pattern, options=given)
        return read_hits(reply)

    @operation
    async def upload(
        self, files: Mapping[Any, Data] | Iterable[tuple[AnyPath, Data]]
    ) -> builtins.list[Transfer]:
        """Writes several files, with an outcome for each in the same order."""
        reply = await self._link.call("files.upload", files=_values.write_files(files))
        return [read_transfer(item) for item in reply]

    @operation
    async def download(self, paths: Iterable[AnyPath]) -> builtins.list[Transfer]:
        """Reads several files, with an outcome for each in the same order."""
        reply = await self._link.call("files.download", paths=spell_all("paths", paths))
        return [read_transfer(item) for item in reply]


class Packages(Linked[L]):
    """The Python packages in the sandbox's own venv."""

    @operation
    async def add(
        self,
        *requirements: str,
        requirement_files: Iterable[AnyPath] = (),
        wheels_only: bool | None = None,
        upgrade: bool = False,
        timeout: float | None = None,
    ) -> builtins.list[Package]:
        """Installs requirements such as `pandas>=2`, and returns the packages that are new or
        changed. An option in place of a name is `invalid-input`; a failure has the code
        `install-failed`.

        `requirement_files`: Requirements files in the sandbox to install as well.

        `wheels_only`: Whether to refuse packages that must be built from source.

        `upgrade`: Whether to upgrade named packages that are already installed.

        `timeout`: The time limit in seconds, or 0 for none.
        """
        given = {
            "requirement_files": spell_all("requirement_files", requirement_files),
            "wheels_only": wheels_only,
            "upgrade": upgrade,
            "timeout_ms": None if timeout is None else milliseconds(timeout),
        }
        reply = await self._link.call("packages.add", requirements=requirements, options=given)
        return [read_package(item) for item in reply]

    @operation
    async def remove(self, *names: str) -> builtins.list[Package]:
        """Removes packages by name, and returns those that were there."""
        reply = await self._link.call("packages.remove", names=names)
        return [read_package(item) for item in reply]

    @operation
    async def list(self) -> builtins.list[Package]:
        """Lists the installed packages, sorted by name."""
        reply = await self._link.call("packages.list")
        return [read_package(item) for item in reply]


class Interpreter(Linked[L]):
    """A confined Python that keeps its variables from one cell to the next."""

    @operation
    async def run(self, code: str, **options: Unpack[_call_keywords.CellOptions]) -> Cell:
        """Runs a cell. Top-level `await` works. An exception is in the result, not an `error`."""
        given = keywords(_call_keywords.CellOptions, options, _call_keywords.CELL_ENCODERS)
        reply = await self._link.call("interpreter.run", code=code, options=given)
        return read_cell(reply)

    @operation
    async def restart(self) -> None:
        """Forgets all variables."""
        await self._link.call("interpreter.restart")


class Snapshots(Linked[L]):
    """Saved states of the workspace and the packages, kept out of the sandbox's reach."""

    @operation
    async def take(self, label: str | None = None) -> Snapshot:
        """Saves the present state."""
        reply = await self._link.call("snapshots.take", label=label)
        return read_snapshot(reply)

    @operation
    async def list(self) -> builtins.list[Snapshot]:
        """Lists the snapshots, oldest first."""
        reply = await self._link.call("snapshots.list")
        return [read_snapshot(item) for item in reply]

    @operation
    async def diff(
        self, snapshot: Snapshot | str, later: Snapshot | str | None = None
    ) -> Difference:
        """Compares a snapshot with a later one, or with the present state."""
        reply = await self._link.call(
            "snapshots.diff",
            id=snapshot_id(snapshot),
            later=None if later is None else snapshot_id(later),
        )
        return read_difference(reply)

    @operation
    async def restore(self, snapshot: Snapshot | str) -> Snapshot:
        """Goes back to a snapshot, and returns a new one of the state that it replaced. It ends
        all runs. While another program has the sandbox open, the code is `busy`.
        """
        reply = await self._link.call("snapshots.restore", id=snapshot_id(snapshot))
        return read_snapshot(reply)

    @operation
    async def delete(self, snapshot: Snapshot | str) -> None:
        """Deletes a snapshot."""
        await self._link.call("snapshots.delete", id=snapshot_id(snapshot))


class Model(Linked[L]):
    """Chat completion through the host, which chooses the model and keeps the key."""

    @operation
    async def chat(
        self,
        messages: Iterable[Message],
        *,
        tools: Iterable[Tool] = (),
        max_tokens: int | None = None,
        temperature: float | None = None,
        response_schema: Mapping[str, Any] | None = None,
    ) -> Completion:
        """Asks for the next message. With no model set up, the call is `denied`. Other failures
        have the code `model-failed` or `budget-exceeded`.

        `tools`: The tools on offer.

        `max_tokens`: How many tokens the reply may have.

        `temperature`: The sampling temperature.

        `response_schema`: A JSON Schema. The reply's text is then JSON that follows it, if the
        server can do that.
        """
        given = {
            "tools": [write_tool(item) for item in tools] or None,
            "max_tokens": max_tokens,
            "temperature": temperature,
            "response_schema": None
            if response_schema is None
            else _values.write_json(response_schema),
        }
        reply = await self._link.call(
            "model.chat", messages=[write_message(item) for item in messages], options=given
        )
        return read_completion(reply)

    @operation
    async def respond(
        self,
        turns: Iterable[Turn],
        *,
        tools: Iterable[Tool] | None = None,
        max_tokens: int | None = None,
        temperature: float | None = None,
        response_schema: Mapping[str, Any] | None = None,
    ) -> ModelReply:
        """Asks for the next turn. It fails as `chat` does, and with the code `prompt-too-long`. A
        reply that the provider filtered or broke off is `model-failed`.

        `tools`: The tools on offer.

        `max_tokens`: How many tokens the reply may have.

        `temperature`: The sampling temperature.

        `response_schema`: A JSON Schema. The reply's text is then JSON that follows it, if the
        server can do that.
        """
        given = {
            "tools": None if tools is None else [write_tool(item) for item in tools],
            "max_tokens": max_tokens,
            "temperature": temperature,
            "response_schema": None
            if response_schema is None
            else _values.write_json(response_schema),
        }
        reply = await self._link.call(
            "model.respond", turns=[write_turn(item) for item in turns], options=given
        )
        return read_model_reply(reply)

    @operation
    async def start(
        self,
        turns: Iterable[Turn],
        *,
        tools: Iterable[Tool] | None = None,
        max_tokens: int | None = None,
        temperature: float | None = None,
        response_schema: Mapping[str, Any] | None = None,
    ) -> int:
        """Starts what `respond` would ask, and returns the request's number at once. Up to 64 may
        be open. An unknown number is `not-found` in the calls below.

        `tools`: The tools on offer.

        `max_tokens`: How many tokens the reply may have.

        `temperature`: The sampling temperature.

        `response_schema`: A JSON Schema. The reply's text is then JSON that follows it, if the
        server can do that.
        """
        given = {
            "tools": None if tools is None else [write_tool(item) for item in tools],
            "max_tokens": max_tokens,
            "temperature": temperature,
            "response_schema": None
            if response_schema is None
            else _values.write_json(response_schema),
        }
        reply: int = await self._link.call(
            "model.start", turns=[write_turn(item) for item in turns], options=given
        )
        return reply

    @operation
    async def read(self, request: int, wait: float) -> TextDelta:
        """Takes a request's unread text, waiting up to `wait_ms` for some."""
        reply = await self._link.call("model.read", request=request, wait_ms=milliseconds(wait))
        return read_text_delta(reply)

    @operation
    async def wait(self, request: int) -> ModelReply:
        """Waits for the whole reply, or for its failure, and closes the request."""
        reply = await self._link.call("model.wait", request=request)
        return read_model_reply(reply)

    @operation
    async def cancel(self, request: int) -> None:
        """Closes a request without waiting."""
        await self._link.call("model.cancel", request=request)


class Log(Linked[L]):
    """Progress for the person who watches the agent."""

    @operation
    async def info(self, message: str) -> None:
        """Shows a line of progress. The host treats it as plain text."""
        await self._link.call("log.info", message=message)


class Tools(Linked[L]):
    """The plugins and functions of the host that this agent was given."""

    @operation
    async def list(self) -> builtins.list[ToolInfo]:
        """Lists the tools. If the agent was given none, the call is `denied`."""
        reply = await self._link.call("tools.list")
        return [read_tool_info(item) for item in reply]

    @operation
    async def call(self, name: str, arguments: str) -> str:
        """Calls a tool with a JSON object of named arguments, and returns its result as JSON.

        An unknown name is `not-found`, and a wrong argument `invalid-input`. A tool that fails,
        crashes or passes a limit gives the code `tool-failed`.
        """
        reply: str = await self._link.call("tools.call", name=name, arguments=arguments)
        return reply


class User(Linked[L]):
    """The person for whom the agent works. It is denied unless the host has a way to reach
    them.
    """

    @operation
    async def check(self) -> None:
        """Succeeds if questions can be asked, and asks nothing."""
        await self._link.call("user.check")

    @operation
    async def ask(self, question: str) -> str:
        """Asks a question and waits for the answer. If none can come, the code is `unavailable`."""
        reply: str = await self._link.call("user.ask", question=question)
        return reply


class ProcessCalls(Linked[L]):
    """The functions of `process` that concern one process."""

    _handle: int

    @operation
    async def write(self, content: Data) -> None:
        """Writes to the process's standard input. If that is closed, the code is `closed`."""
        await self._link.call("process.write", handle=self._handle, data=data(content))

    @operation
    async def close_input(self) -> None:
        """Ends the process's standard input."""
        await self._link.call("process.close_input", handle=self._handle)

    @operation
    async def kill(self) -> Outcome:
        """Ends the process and everything it started."""
        reply = await self._link.call("process.kill", handle=self._handle)
        return read_outcome(reply)


class SandboxCalls(Linked[L]):
    """What a sandbox has from the WIT."""

    files: Files[L]
    packages: Packages[L]
    interpreter: Interpreter[L]
    snapshots: Snapshots[L]
    model: Model[L]
    log: Log[L]
    tools: Tools[L]
    user: User[L]

    def _attach_interfaces(self) -> None:
        self.files = Files(self._link)
        self.packages = Packages(self._link)
        self.interpreter = Interpreter(self._link)
        self.snapshots = Snapshots(self._link)
        self.model = Model(self._link)
        self.log = Log(self._link)
        self.tools = Tools(self._link)
        self.user = User(self._link)
