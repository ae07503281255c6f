"""A deepagents backend over a `Sandbox`, to use in place of `LangSmithSandbox`.

backend = RunyardSandbox()
agent = create_deep_agent(model, backend=backend, system_prompt=backend.instructions)
"""

from __future__ import annotations

import base64
import logging
import posixpath
from datetime import datetime, timezone
from typing import TYPE_CHECKING

try:
    from deepagents.backends import protocol
    from deepagents.backends.sandbox import MAX_BINARY_BYTES, MAX_OUTPUT_BYTES, TRUNCATION_MSG
    from deepagents.backends.utils import EMPTY_CONTENT_WARNING, EMPTY_OLD_STRING_ERROR
except ImportError as missing:
    raise ImportError("runyard.deepagents needs: pip install 'runyard[deepagents]'") from missing

from ._errors import Error
from ._options import HostPath, Occurrences, Options
from ._results import Entry, Outcome, Page
from ._sandbox import AsyncSandbox, Sandbox

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

__all__ = ["MAX_BINARY_BYTES", "MAX_OUTPUT_BYTES", "TRUNCATION_MSG", "RunyardSandbox"]

# An exception would end the agent's run. A model can write half a surrogate pair, which fails
# before it reaches the sandbox.
_FAILURES = (Error, UnicodeEncodeError)

# deepagents' words for the sandbox's codes, by kind of call. Other errors keep their message.
_ANY = {"permission-denied": "permission_denied", "denied": "permission_denied"}
_TRANSFER = _ANY | {
    "not-found": "file_not_found",
    "not-directory": "file_not_found",
    "is-directory": "is_directory",
    "invalid-input": "invalid_path",
}
_READ = _TRANSFER | {"is-directory": "not_a_file", "not-a-file": "not_a_file"}
_WRITE = _TRANSFER | {"not-directory": "not_a_directory"}
_FOLDER = _ANY | {"not-found": "path_not_found", "not-directory": "not_a_directory"}
_GLOB = _FOLDER | {"invalid-input": "invalid_pattern", "too-large": "pattern_too_broad"}
_EDIT = {
    "not-found": "Error: File '{path}' not found",
    "not-directory": "Error: File '{path}' not found",
    "permission-denied": "Error: Permission denied editing file '{path}'",
    "is-directory": "Error: '{path}' is not a regular file",
    "not-a-file": "Error: '{path}' is not a regular file",
    "not-text": "Error: File '{path}' is not a text file",
    "no-match": "Error: String not found in file: '{old}'{nearest}",
    "ambiguous": "Error: String '{old}' appears multiple times. "
    "Use replace_all=True to replace all occurrences.",
}


class RunyardSandbox(protocol.SandboxBackendProtocol):
    """A backend whose files and shell are one local sandbox. No file call starts a process.

    Give it an open sandbox, which stays yours to close; or a workspace or nothing, with the
    keywords of `Sandbox`. `max_binary_bytes` is the largest image or other binary file that
    `read` returns.

    The file methods' async twins are the protocol's own, which call these on a thread.
    """

    MAX_BINARY_BYTES = MAX_BINARY_BYTES
    MAX_OUTPUT_BYTES = MAX_OUTPUT_BYTES
    TRUNCATION_MSG = TRUNCATION_MSG

    def __init__(
        self,
        sandbox: Sandbox | AsyncSandbox | HostPath | None = None,
        *,
        max_binary_bytes: int | None = None,
        **options: Unpack[Options],
    ) -> None:
        self._owned = not isinstance(sandbox, Sandbox | AsyncSandbox)
        if not isinstance(sandbox, Sandbox | AsyncSandbox):
            sandbox = Sandbox(sandbox, **options)
        elif options:
            raise TypeError(f"the sandbox is open already. Open it with {', '.join(options)}")
        self._given = sandbox
        self._awaiting = AsyncSandbox._view_of(sandbox)
        self.sandbox = sandbox if isinstance(sandbox, Sandbox) else Sandbox._view_of(sandbox)
        self._files = self.sandbox.files
        if max_binary_bytes is not None:
            self.MAX_BINARY_BYTES = max_binary_bytes

    @property
    def id(self) -> str:
        return self.sandbox.info.id

    @property
    def instructions(self) -> str:
        """Lines for the system prompt, since deepagents never names the working folder."""
        workdir = self.sandbox.info.workdir
        return (
            f"Your files are in {workdir}, which is also the shell's working directory. Give the "
            f"file tools absolute paths, such as {workdir}/main.py. `python` and `pip` use a "
            "private virtual environment."
        )

    def execute(self, command: str, *, timeout: float | None = None) -> protocol.ExecuteResponse:
        try:
            return _executed(self.sandbox.shell(command, timeout=timeout, merge_output=True))
        except _FAILURES as error:
            return protocol.ExecuteResponse(f"Error: {error}")

    async def aexecute(
        self, command: str, *, timeout: float | None = None
    ) -> protocol.ExecuteResponse:
        """Like `execute`. Cancelling it ends the command."""
        try:
            outcome = await self._awaiting.shell(command, timeout=timeout, merge_output=True)
        except _FAILURES as error:
            return protocol.ExecuteResponse(f"Error: {error}")
        return _executed(outcome)

    def ls(self, path: str) -> protocol.LsResult:
        try:
            entries = self._files.list(path)
        except _FAILURES as error:
            return protocol.LsResult(f"Path '{path}': {_word(error, _FOLDER)}")
        return protocol.LsResult(entries=[_file_info(path, entry) for entry in entries])

    def read(self, file_path: str, offset: int = 0, limit: int = 2000) -> protocol.ReadResult:
        offset, limit, cap = max(offset, 0), max(limit, 0), self.MAX_BINARY_BYTES
        try:
            # deepagents keeps a byte order mark, and has a notice of its own.
            page = self._files.read_page(
                file_path, offset, limit, max_binary=cap, keep_bom=True, omit_notice=True
            )
        except _FAILURES as error:
            word = _too_large(cap) if _code(error) == "too-large" else _word(error, _READ)
            return protocol.ReadResult(f"File '{file_path}': {word}")
        if page.binary is not None:
            content = base64.b64encode(page.binary).decode()
            return protocol.ReadResult(file_data={"content": content, "encoding": "base64"})
        if page.total_lines == 0:
            return protocol.ReadResult(file_data=_text(EMPTY_CONTENT_WARNING))
        if limit == 0:
            return protocol.ReadResult(file_data=_text(""), no_lines_requested=True)
        if page.end_line < page.start_line:
            problem = f"Line offset {offset} exceeds file length ({page.total_lines} lines)"
            return protocol.ReadResult(f"File '{file_path}': {problem}")
        return protocol.ReadResult(
            file_data=_text(_lines(page)),
            total_lines=page.total_lines,
            start_line=page.start_line,
            end_line=page.end_line,
            next_offset=page.next_offset,
        )

    def write(self, file_path: str, content: str) -> protocol.WriteResult:
        try:
            self._files.write(file_path, content)
        except _FAILURES as error:
            word = _word(error, _WRITE)
            return protocol.WriteResult(f"Failed to write file '{file_path}': {word}")
        return protocol.WriteResult(path=file_path)

    def edit(
        self, file_path: str, old_string: str, new_string: str, replace_all: bool = False
    ) -> protocol.EditResult:
        if not old_string:
            return protocol.EditResult(EMPTY_OLD_STRING_ERROR)
        which: Occurrences = "all" if replace_all else "only"
        try:
            count = self._files.replace(file_path, old_string, new_string, occurrences=which)
        except _FAILURES as error:
            form = _EDIT.get(_code(error), "Error editing file '{path}': {error}")
            nearest = f". {error.hint}" if isinstance(error, Error) and error.hint else ""
            message = form.format(path=file_path, old=old_string, error=error, nearest=nearest)
            return protocol.EditResult(message)
        return protocol.EditResult(path=file_path, occurrences=count)

    def delete(self, file_path: str) -> protocol.DeleteResult:
        try:
            self._files.delete(file_path, recursive=True)
        except _FAILURES as error:
            if _code(error) in ("not-found", "not-directory"):
                return protocol.DeleteResult(f"Error: '{file_path}' not found")
            return protocol.DeleteResult(f"Error deleting file '{file_path}': {error}")
        return protocol.DeleteResult(path=file_path)

    def glob(self, pattern: str, path: str | None = None) -> protocol.GlobResult:
        try:
            found = self._files.glob(pattern, self._root(path))
        except _FAILURES as error:
            return protocol.GlobResult(f"Path '{path or self._root(None)}': {_word(error, _GLOB)}")
        result = protocol.GlobResult(matches=[{"path": each, "is_dir": False} for each in found])
        if found.cut is not None:
            result.truncated = True
            result.truncation_reason = "unreadable" if found.cut == "unreadable" else "budget"
        return result

    def grep(
        self,
        pattern: str,
        path: str | None = None,
        glob: str | None = None,
        *,
        max_count: int | None = None,
    ) -> protocol.GrepResult:
        try:
            hits = self._files.grep(
                pattern, self._root(path), glob=glob or None, max_results=max_count
            )
        except _FAILURES as error:
            word = _word(error, _FOLDER)
            return protocol.GrepResult(f"Path '{path or self._root(None)}': {word}")
        return protocol.GrepResult(
            matches=[{"path": hit.path, "line": hit.line, "text": hit.text} for hit in hits],
            truncated=hits.cut not in (None, "unreadable"),
        )

    def upload_files(self, files: list[tuple[str, bytes]]) -> list[protocol.FileUploadResponse]:
        return [self._upload(path, content) for path, content in files]

    def download_files(self, paths: list[str]) -> list[protocol.FileDownloadResponse]:
        return [self._download(path) for path in paths]

    def close(self) -> None:
        """Closes the sandbox, if this backend opened it."""
        if self._owned:
            self.sandbox.close()

    async def aclose(self) -> None:
        """Like `close`."""
        if self._owned:
            await self._awaiting.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    def _root(self, path: str | None) -> str:
        """The folder to search, as an absolute path, so that the results are too."""
        workdir = self.sandbox.info.workdir
        return workdir if path in (None, "", ".") else posixpath.join(workdir, path or "")

    def _upload(self, path: str, content: bytes) -> protocol.FileUploadResponse:
        if not posixpath.isabs(path):
            return protocol.FileUploadResponse(path, "invalid_path")
        try:
            self._files.write(path, content)
        except _FAILURES as error:
            return protocol.FileUploadResponse(path, _word(error, _WRITE))
        return protocol.FileUploadResponse(path)

    def _download(self, path: str) -> protocol.FileDownloadResponse:
        if not posixpath.isabs(path):
            return protocol.FileDownloadResponse(path, error="invalid_path")
        try:
            return protocol.FileDownloadResponse(path, self._files.read_bytes(path))
        except _FAILURES as error:
            return protocol.FileDownloadResponse(path, error=_word(error, _TRANSFER))


def _code(error: Exception) -> str:
    return error.code if isinstance(error, Error) else ""


def _word(error: Exception, words: dict[str, str]) -> str:
    return words.get(_code(error), str(error))


def _too_large(cap: int) -> str:
    problem = f"Binary file exceeds maximum preview size of {cap} bytes"
    advised = f"{problem}. Make a smaller one, or raise max_binary_bytes of RunyardSandbox"
    logging.getLogger("runyard").warning(advised)
    # At the default cap, langchain-tests holds a backend to the exact words.
    return problem if cap == MAX_BINARY_BYTES else advised


def _executed(outcome: Outcome) -> protocol.ExecuteResponse:
    output = "\n".join([outcome.stdout, *(f"[{notice}]" for notice in outcome.notices)])
    return protocol.ExecuteResponse(output, outcome.exit_code, outcome.truncated)


def _file_info(folder: str, entry: Entry) -> protocol.FileInfo:
    info: protocol.FileInfo = {
        "path": f"{folder.rstrip('/')}/{entry.name}",
        "is_dir": entry.kind == "directory",
        "size": entry.size,
    }
    # A script can give a file a time that no calendar has.
    if 0 <= entry.modified < datetime.max.replace(tzinfo=timezone.utc).timestamp():
        info["modified_at"] = datetime.fromtimestamp(entry.modified, timezone.utc).isoformat()
    return info


def _text(content: str) -> protocol.FileData:
    return {"content": content, "encoding": "utf-8"}


def _lines(page: Page) -> str:
    """A page's lines joined by LF, with deepagents' own notice if it was cut."""
    text = page.content.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n")
    return text + TRUNCATION_MSG if page.truncated else text
