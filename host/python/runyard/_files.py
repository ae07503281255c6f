"""The `files` interface."""

import builtins
from collections.abc import Iterable, Mapping
from typing import Any

from ._errors import Error, error
from ._link import L, Linked, operation
from ._options import Edit, Occurrences
from ._results import Entry, Found, Hit, Page, Text, Transfer, timed
from ._wire import AnyPath, Data, data, spell, spell_all, unspell


class Files(Linked[L]):
    """Files, as the sandbox's own processes see them.

    A relative path starts at the workspace, and no path leads out of the sandbox. Writes are
    atomic, make missing parent folders, and keep a file's mode.
    """

    @operation
    async def workdir(self) -> str:
        """The workspace's absolute path in the sandbox, which is the working folder of runs."""
        return unspell(await self._link.call("files.workdir"))

    @operation
    async def stat(self, path: AnyPath) -> Entry:
        """Describes what a path leads to, following links."""
        return _entry(await self._link.call("files.stat", path=spell(path)))

    @operation
    async def exists(self, path: AnyPath) -> bool:
        """Whether a path leads to something."""
        try:
            await self._link.call("files.stat", path=spell(path))
        except Error as failure:
            if failure.code in ("not-found", "not-directory", "link-loop"):
                return False
            raise
        return True

    @operation
    async def read(self, path: AnyPath) -> Text:
        """Reads a whole text file, in whatever encoding. A binary one is a `UnicodeError`."""
        reply = await self._link.call("files.read_text", path=spell(path))
        text = Text(reply["content"])
        text.encoding = reply["encoding"]
        return text

    @operation
    async def read_bytes(self, path: AnyPath) -> bytes:
        """Reads a whole file."""
        content: bytes = await self._link.call("files.read_bytes", path=spell(path))
        return content

    @operation
    async def read_range(self, path: AnyPath, offset: int, length: int) -> bytes:
        """Reads up to `length` bytes from byte `offset` on."""
        content: bytes = await self._link.call(
            "files.read_range", path=spell(path), offset=offset, length=length
        )
        return content

    @operation
    async def read_page(
        self,
        path: AnyPath,
        offset: int = 0,
        limit: int | None = None,
        *,
        max_binary: int | None = None,
    ) -> Page:
        """Reads `limit` lines after the first `offset`, or a binary file up to `max_binary`."""
        options = {"offset": offset, "limit": limit, "max_binary": max_binary}
        return Page(**await self._link.call("files.read_page", path=spell(path), options=options))

    @operation
    async def write(self, path: AnyPath, content: Data) -> None:
        """Creates or overwrites a file. Text is stored as UTF-8."""
        await self._link.call("files.write_bytes", path=spell(path), content=data(content))

    @operation
    async def create(self, path: AnyPath, content: str = "") -> None:
        """Creates a text file. If something is there, that is a `FileExistsError`."""
        await self._link.call("files.create", path=spell(path), content=content)

    @operation
    async def make_directory(self, path: AnyPath) -> None:
        """Makes a folder and its parents, unless it is there."""
        await self._link.call("files.make_directory", path=spell(path))

    @operation
    async def replace(
        self,
        path: AnyPath,
        old_text: str,
        new_text: str,
        *,
        occurrences: Occurrences = "only",
        start_line: int | None = None,
        end_line: int | None = None,
    ) -> int:
        """Replaces exact text, and returns how often. No other byte changes.

        Text that is missing, or is there twice when `occurrences` is `only`, is a `ValueError`.
        """
        return await self._edit(path, [Edit(old_text, new_text, occurrences, start_line, end_line)])

    @operation
    async def edit(self, path: AnyPath, edits: Iterable[Edit]) -> int:
        """Makes several replacements in order, all or none."""
        return await self._edit(path, edits)

    @operation
    async def move(self, source: AnyPath, destination: AnyPath, *, overwrite: bool = False) -> None:
        """Moves a file, link or folder."""
        await self._link.call(
            "files.move", source=spell(source), destination=spell(destination), overwrite=overwrite
        )

    @operation
    async def delete(self, path: AnyPath, *, recursive: bool = False) -> None:
        """Deletes a file, or a link and not its target. A folder needs `recursive`."""
        await self._link.call("files.delete", path=spell(path), recursive=recursive)

    @operation
    async def list(self, path: AnyPath = ".") -> builtins.list[Entry]:
        """Lists a folder, sorted by name. Links in it are not followed."""
        return [_entry(entry) for entry in await self._link.call("files.list", path=spell(path))]

    @operation
    async def find(
        self,
        pattern: str = "",
        path: AnyPath | None = None,
        *,
        ignore_case: bool = False,
        max_results: int | None = None,
    ) -> Found[str]:
        """Finds the files whose path below the folder matches a regular expression."""
        return _paths(await self._search("files.find", pattern, path, ignore_case, max_results))

    @operation
    async def glob(
        self,
        pattern: str,
        path: AnyPath | None = None,
        *,
        ignore_case: bool = False,
        max_results: int | None = None,
    ) -> Found[str]:
        """Finds the files that match a glob. Without a slash it matches a name at any depth."""
        pattern = spell(pattern)
        return _paths(await self._search("files.glob", pattern, path, ignore_case, max_results))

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
    ) -> Found[Hit]:
        """Finds the lines that hold some text. Binary files and `.git` are passed over."""
        more = {"glob": glob and spell(glob), "regex": regex, "context": context}
        reply = await self._search("files.grep", pattern, path, ignore_case, max_results, **more)
        hits = (Hit(path=unspell(hit.pop("path")), **hit) for hit in reply["hits"])
        return Found(hits, reply["cut"])

    @operation
    async def upload(
        self, files: Mapping[Any, Data] | Iterable[tuple[AnyPath, Data]]
    ) -> builtins.list[Transfer]:
        """Writes several files, with an outcome for each in the same order."""
        pairs = files.items() if isinstance(files, Mapping) else files
        batch = [{"path": spell(path), "content": data(content)} for path, content in pairs]
        return [_transfer(each) for each in await self._link.call("files.upload", files=batch)]

    @operation
    async def download(self, paths: Iterable[AnyPath]) -> builtins.list[Transfer]:
        """Reads several files, with an outcome for each in the same order."""
        batch = spell_all("paths", paths)
        return [_transfer(each) for each in await self._link.call("files.download", paths=batch)]

    async def _edit(self, path: AnyPath, edits: Iterable[Edit]) -> int:
        batch = [vars(edit) for edit in edits]
        count: int = await self._link.call("files.replace", path=spell(path), edits=batch)
        return count

    async def _search(
        self,
        method: str,
        pattern: str,
        path: AnyPath | None,
        ignore_case: bool,
        max_results: int | None,
        **options: Any,
    ) -> Any:
        root = None if path is None else spell(path)
        options.update(path=root, ignore_case=ignore_case, max_results=max_results)
        return await self._link.call(method, pattern=pattern, options=options)


def _entry(fields: dict[str, Any]) -> Entry:
    fields["name"] = unspell(fields["name"])
    return timed(Entry, fields, "modified")


def _paths(reply: dict[str, Any]) -> Found[str]:
    return Found(map(unspell, reply["paths"]), reply["cut"])


def _transfer(fields: dict[str, Any]) -> Transfer:
    failure = fields["error"] and error(**fields["error"])
    return Transfer(unspell(fields["path"]), fields["content"], failure)
