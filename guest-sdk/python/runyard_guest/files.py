# Generated from the WIT by `cargo xtask generate`. Do not edit.
"""Files, as the sandbox's own processes see them.

A relative path starts at the workspace. Links are followed as the shell follows them,
and no path leads out of the sandbox. In a name that is not UTF-8, each stray byte `b`
is spelled U+10FF00 + `b`, in results and in arguments alike.

Lines end at LF, CRLF or a lone CR, and are numbered from 1. Text may be UTF-8, UTF-16
with a byte order mark, or a single-byte encoding; the mark is not part of the text.

Writes are atomic, make missing parent folders, and keep a file's mode.

Any call may fail with `not-found`, `not-directory`, `permission-denied` or, for a
malformed path, `invalid-input`. One that needs a file fails with `is-directory` or
`not-a-file`.
"""

import builtins
from dataclasses import dataclass

from wit_world.imports import files as _raw

from ._calls import configured, raising, unpack
from ._checks import U32, U64, checked

Kind = _raw.Kind
Entry = _raw.Entry


@dataclass(frozen=True)
class Listing:
    """The entries of a folder, or the first of them."""

    entries: builtins.list[_raw.Entry]
    """The entries, sorted by name."""
    cut: str | None
    """Why some are missing: `results`."""


Text = _raw.Text
Page = _raw.Page
Occurrences = _raw.Occurrences


@dataclass
class Edit(_raw.Edit):
    """One exact replacement."""

    occurrences: _raw.Occurrences = _raw.Occurrences.ONLY
    start_line: U64 | None = None
    end_line: U64 | None = None


Found = _raw.Found
Hit = _raw.Hit
Hits = _raw.Hits
File = _raw.File
Transfer = _raw.Transfer


def workdir() -> str:
    """The workspace's absolute path, which is also the working folder of runs."""
    with raising():
        return _raw.workdir()


@checked
def stat(path: str) -> _raw.Entry:
    """Describes what a path leads to, following links."""
    with raising():
        return _raw.stat(path)


@checked
def read_text(path: str) -> _raw.Text:
    """Reads a whole text file. Fails with `not-text` or `too-large`."""
    with raising():
        return _raw.read_text(path)


@checked
def read_bytes(path: str) -> bytes:
    """Reads a whole file. Fails with `too-large`."""
    with raising():
        return _raw.read_bytes(path)


@checked
def read_range(path: str, offset: U64, length: U64) -> bytes:
    """Reads up to `length` bytes from byte `offset` on. Fails with `too-large`."""
    with raising():
        return _raw.read_range(path, offset, length)


@checked
def read_page(
    path: str,
    *,
    offset: U64 | None = None,
    limit: U64 | None = None,
    max_binary: U64 | None = None,
    keep_bom: bool | None = None,
    omit_notice: bool | None = None,
) -> _raw.Page:
    """Reads a page of lines. A binary file past the preview cap is `too-large`.

    `offset`: How many lines to skip.

    `limit`: How many lines to return at most.

    `max_binary`: The size in bytes of the largest binary file to return.

    `keep_bom`: Whether the first line keeps a UTF-8 byte order mark, as U+FEFF.

    `omit_notice`: Whether to leave the notice out of a page that was cut, which `truncated`
    still tells.
    """
    with (
        raising(),
        configured(
            _raw.PageOptions(),
            offset=offset,
            limit=limit,
            max_binary=max_binary,
            keep_bom=keep_bom,
            omit_notice=omit_notice,
        ) as options,
    ):
        return _raw.read_page(path, options)


@checked
def write_text(path: str, content: str) -> None:
    """Creates or overwrites a file with UTF-8 text."""
    with raising():
        _raw.write_text(path, content)


@checked
def write_bytes(path: str, content: bytes) -> None:
    """Creates or overwrites a file."""
    with raising():
        _raw.write_bytes(path, content)


@checked
def create(path: str, content: str) -> None:
    """Creates a file with UTF-8 text. Fails with `already-exists`."""
    with raising():
        _raw.create(path, content)


@checked
def make_directory(path: str) -> None:
    """Makes a folder and its parents, unless it is there. A file in its place is
    `already-exists`.
    """
    with raising():
        _raw.make_directory(path)


@checked
def replace(path: str, edits: builtins.list[_raw.Edit]) -> U64:
    """Applies edits in order, all or none, and returns how many occurrences were replaced. No
    other byte changes. Fails with `no-match`, `ambiguous`, `not-text`, `too-large` or, for
    an empty `old_text`, `invalid-input`.
    """
    with raising():
        return _raw.replace(path, edits)


@checked
def move(source: str, destination: str, overwrite: bool = False) -> None:
    """Moves a file, link or folder. Without `overwrite`, fails with `already-exists`."""
    with raising():
        _raw.move(source, destination, overwrite)


@checked
def delete(path: str, recursive: bool = False) -> None:
    """Deletes a file, or a link and not its target. A folder needs `recursive`, or the call
    fails with `is-directory`.
    """
    with raising():
        _raw.delete(path, recursive)


@checked
def list(path: str) -> builtins.list[_raw.Entry]:
    """Lists a folder, sorted by name. Links in it are not followed."""
    with raising():
        return _raw.list(path)


@checked
def list_entries(path: str, *, max_results: U64 | None = None) -> Listing:
    """Lists a folder as `list` does, up to a number of entries.

    `max_results`: How many entries to return at most.
    """
    with raising(), configured(_raw.ListOptions(), max_results=max_results) as options:
        return unpack(Listing, _raw.list_entries(path, options))


@checked
def find(
    pattern: str,
    *,
    path: str | None = None,
    max_results: U64 | None = None,
    ignore_case: bool | None = None,
    glob: str | None = None,
    regex: bool | None = None,
    context: U32 | None = None,
    skip_ignored: bool | None = None,
) -> _raw.Found:
    """Finds the files whose path below the search's folder matches a regular expression.

    `path`: The folder to search. For `grep` it may be a file.

    `max_results`: How many results to return at most.

    `ignore_case`: Whether upper and lower case are the same.

    `glob`: For `grep`: search only the files that match this glob.

    `regex`: For `grep`: whether the pattern is a regular expression, not literal text.

    `context`: For `grep`: how many lines to give before and after each match.

    `skip_ignored`: Whether to leave out `.git`, and what `.gitignore`, `.ignore` and
    `.git/info/exclude` name.
    """
    with (
        raising(),
        configured(
            _raw.SearchOptions(),
            path=path,
            max_results=max_results,
            ignore_case=ignore_case,
            glob=glob,
            regex=regex,
            context=context,
            skip_ignored=skip_ignored,
        ) as options,
    ):
        return _raw.find(pattern, options)


@checked
def glob(
    pattern: str,
    *,
    path: str | None = None,
    max_results: U64 | None = None,
    ignore_case: bool | None = None,
    glob: str | None = None,
    regex: bool | None = None,
    context: U32 | None = None,
    skip_ignored: bool | None = None,
) -> _raw.Found:
    """Finds the files that match a glob. Without a slash it matches a name at any depth.

    `path`: The folder to search. For `grep` it may be a file.

    `max_results`: How many results to return at most.

    `ignore_case`: Whether upper and lower case are the same.

    `glob`: For `grep`: search only the files that match this glob.

    `regex`: For `grep`: whether the pattern is a regular expression, not literal text.

    `context`: For `grep`: how many lines to give before and after each match.

    `skip_ignored`: Whether to leave out `.git`, and what `.gitignore`, `.ignore` and
    `.git/info/exclude` name.
    """
    with (
        raising(),
        configured(
            _raw.SearchOptions(),
            path=path,
            max_results=max_results,
            ignore_case=ignore_case,
            glob=glob,
            regex=regex,
            context=context,
            skip_ignored=skip_ignored,
        ) as options,
    ):
        return _raw.glob(pattern, options)


@checked
def grep(
    pattern: str,
    *,
    path: str | None = None,
    max_results: U64 | None = None,
    ignore_case: bool | None = None,
    glob: str | None = None,
    regex: bool | None = None,
    context: U32 | None = None,
    skip_ignored: bool | None = None,
) -> _raw.Hits:
    """Finds the lines that hold a pattern. Binary files and `.git` are skipped.

    `path`: The folder to search. For `grep` it may be a file.

    `max_results`: How many results to return at most.

    `ignore_case`: Whether upper and lower case are the same.

    `glob`: For `grep`: search only the files that match this glob.

    `regex`: For `grep`: whether the pattern is a regular expression, not literal text.

    `context`: For `grep`: how many lines to give before and after each match.

    `skip_ignored`: Whether to leave out `.git`, and what `.gitignore`, `.ignore` and
    `.git/info/exclude` name.
    """
    with (
        raising(),
        configured(
            _raw.SearchOptions(),
            path=path,
            max_results=max_results,
            ignore_case=ignore_case,
            glob=glob,
            regex=regex,
            context=context,
            skip_ignored=skip_ignored,
        ) as options,
    ):
        return _raw.grep(pattern, options)


@checked
def upload(files: builtins.list[_raw.File]) -> builtins.list[_raw.Transfer]:
    """Writes several files, with an outcome for each in the same order."""
    with raising():
        return _raw.upload(files)


@checked
def download(paths: builtins.list[str]) -> builtins.list[_raw.Transfer]:
    """Reads several files, with an outcome for each in the same order."""
    with raising():
        return _raw.download(paths)
