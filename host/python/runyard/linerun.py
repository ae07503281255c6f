"""LineRun's API over a `Sandbox`: change the import line, and the program is confined.

from runyard.linerun import Code_Runner
"""

from __future__ import annotations

import contextlib
import io
import os
import pathlib
import re
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ._errors import Error
from ._options import HostPath, Occurrences, Options
from ._sandbox import Sandbox

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

__all__ = ["Code_Runner", "Is_Nixos", "Run_Result"]

_DEFAULTS: Options = {"network": "public", "timeout": 30, "max_output": 1 << 20}
_MISSING = ("not-found", "not-directory", "link-loop")
_MAX_LINKS = 40


def Is_Nixos() -> bool:
    """Whether this machine runs NixOS. The sandbox needs no help there."""
    release = pathlib.Path("/etc/os-release")
    return os.path.exists("/etc/nixos") or (
        release.exists() and b"nixos" in release.read_bytes().lower()
    )


class Run_Result(str):
    """A script's standard output, which also answers `["stdout"]`, `["stderr"]`, `["exit_code"]`.

    LineRun's README promises the first, and its package returns the second.
    """

    _fields: dict[str, Any]

    def __getitem__(self, key: Any) -> Any:
        return self._fields[key] if isinstance(key, str) else super().__getitem__(key)

    def get(self, key: str, default: Any = None) -> Any:
        return self._fields.get(key, default)

    def keys(self) -> list[str]:
        return list(self._fields)

    def values(self) -> list[Any]:
        return list(self._fields.values())

    def items(self) -> list[tuple[str, Any]]:
        return list(self._fields.items())


class Code_Runner:
    """A workspace at `Path`, which must be empty unless `Resume`, and a venv at `Venv_Path`.

    Further keywords go to `Sandbox`, which is the attribute `sandbox`.
    """

    def __init__(
        self,
        Path: HostPath,
        Venv_Path: HostPath,
        *,
        Resume: bool = False,
        **options: Unpack[Options],
    ) -> None:
        self.Path, self.Venv_Path, self.is_nixos = Path, Venv_Path, Is_Nixos()
        if os.path.exists(Path) and os.listdir(Path) and not Resume:
            raise ValueError(f"Directory '{Path}' is not empty.")
        self._options: Options = {**_DEFAULTS, "python": sys.executable, **options}
        self._options["venv"] = Venv_Path
        if options.get("isolation") == "none":
            # That tier refuses any policy that it is asked to enforce.
            self._options["network"] = options.get("network")
        try:
            self.sandbox = Sandbox(Path, **self._options)
        except Error as error:
            if error.code == "invalid-input":
                raise
            raise RuntimeError(f"Failed to create virtual environment: {error}") from error
        self._files = self.sandbox.files

    def get_safe_path(self, Name: HostPath) -> str:
        """Where the host has a file of the workspace, with links resolved."""
        return str(self.sandbox.info.workspace / self._resolve(Name))

    def Write_File(self, Name: HostPath, Content: str) -> None:
        """Creates or overwrites a text file."""
        path = self._resolve(Name)
        if not isinstance(Content, str):
            raise TypeError(f"write() argument must be str, not {type(Content).__name__}")
        try:
            self._files.write(path, Content.encode())
        except NotADirectoryError:
            # LineRun makes the folder first, so a file in its place is a FileExistsError.
            self._files.make_directory(os.path.dirname(path))
            raise

    def Add_File(self, Name: HostPath) -> None:
        """Creates or empties a file."""
        self.Write_File(Name, "")

    def Read_File(self, Name: HostPath) -> str:
        """A whole UTF-8 file, with every line end shown as LF."""
        with _named_if_missing(Name):
            content = self._files.read_bytes(self._resolve(Name))
        return io.StringIO(content.decode(), newline=None).read()

    def Replace_In_File(
        self,
        Name: HostPath,
        TargetContent: str,
        ReplacementContent: str,
        StartLine: int = 1,
        EndLine: int | None = None,
        AllowMultiple: bool | None = None,
    ) -> None:
        """Replaces the first match in the lines, or as `AllowMultiple` says, all or the only."""
        start, end = max(StartLine, 1), None if EndLine is None else max(EndLine, 0)
        which: Occurrences = (
            "first" if AllowMultiple is None else "all" if AllowMultiple else "only"
        )
        try:
            with _named_if_missing(Name):
                self._files.replace(
                    self._resolve(Name),
                    TargetContent,
                    ReplacementContent,
                    occurrences=which,
                    start_line=start,
                    end_line=end,
                )
        except Error as error:
            if not isinstance(error, ValueError):
                raise
            # LineRun's messages give counts. A binary or missing file raises here as it does there.
            lines = io.StringIO(self.Read_File(Name)).readlines()
            if error.code == "ambiguous":
                count = "".join(lines[start - 1 : end]).count(TargetContent)
                raise ValueError(
                    f"Found {count} occurrences of TargetContent. Specify AllowMultiple=True to "
                    "replace all, or narrow StartLine/EndLine."
                ) from error
            if error.code == "no-match" or (end is not None and end < start):
                last = len(lines) if EndLine is None else min(EndLine, len(lines))
                message = f"Target content not found between lines {start} and {last}."
                raise ValueError(message) from error
            raise

    def Delete_File(self, Name: HostPath) -> None:
        """Deletes a file, or a link to one. A folder or a missing file is left alone."""
        path = self._resolve(Name)
        if self._kind(path) == "file":
            folder, name = os.path.split(pathlib.PurePath(Name))
            if name != "..":
                path = os.path.join(self._resolve(folder or ".", or_root=True), name)
            self._files.delete(path)

    def All_files(self, regex: str | re.Pattern[str] | None = None) -> list[str]:
        """The relative paths in which Python's `re.search` finds `regex`, sorted."""
        try:
            pattern = re.compile(regex or "")
        except re.error as error:
            raise ValueError(f"Invalid regex: {error}") from error
        return sorted(filter(pattern.search, self._walk()))

    def Add_Module(self, Name: str) -> None:
        """Installs one requirement."""
        with _changing_packages("install", Name):
            self.sandbox.packages.add(Name)

    def Remove_Module(self, Name: str) -> None:
        """Removes a package, if it is there."""
        with _changing_packages("remove", Name):
            self.sandbox.packages.remove(Name)

    def List_Modules(self) -> str:
        """The installed packages, as the table of `pip list`."""
        try:
            packages = self.sandbox.packages.list()
        except Error as error:
            raise RuntimeError(f"Failed to list modules: {error}") from error
        rows = [("Package", "Version"), *((each.name, each.version) for each in packages)]
        left, right = (max(map(len, column)) for column in zip(*rows, strict=True))
        rows.insert(1, ("-" * left, "-" * right))
        return "".join(f"{name:{left}} {version}\n" for name, version in rows)

    def Run_Code(self, Name: HostPath) -> Run_Result:
        """Runs a Python file. A failure is in the result's `stderr` and `exit_code`."""
        outcome = self.sandbox.run(self._resolve(Name))
        notices = outcome.notices
        if outcome.timed_out:
            notices = [f"Execution timed out after {self._options['timeout']} seconds."]
        stderr = "\n".join([outcome.stderr, *notices])
        result = Run_Result(outcome.stdout)
        result._fields = dict(stdout=outcome.stdout, stderr=stderr, exit_code=outcome.exit_code)
        return result

    def close(self) -> None:
        """Ends what scripts left running. The workspace and the venv stay."""
        self.sandbox.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _resolve(self, name: HostPath, or_root: bool = False) -> str:
        """The path below the workspace that a name leads to.

        This gives LineRun's errors. It guards nothing: the sandbox resolves the result again.
        """
        if os.path.isabs(name):
            raise ValueError("Input must be a relative path.")
        if not name:
            raise ValueError("Path cannot be empty.")
        root, workdir = self.sandbox.info.workspace, self.sandbox.info.workdir
        for _ in range(_MAX_LINKS):
            target = pathlib.Path(os.path.realpath(root / name))
            if target.is_relative_to(root) and (or_root or target != root):
                return str(target.relative_to(root))
            if target.is_relative_to(root) or not _is_link_to(workdir, root / name, target):
                break
            name = target.relative_to(workdir)
        raise ValueError("Path traversal is not allowed.")

    def _kind(self, path: str) -> str | None:
        return self._files.stat(path).kind if self._files.exists(path) else None

    def _walk(self) -> Iterator[str]:
        folders = [""]
        while folders:
            folder = folders.pop()
            # As in `os.walk`, a folder that cannot be read is passed over.
            with contextlib.suppress(OSError):
                for entry in self._files.list(folder or "."):
                    path = os.path.join(folder, entry.name)
                    if entry.kind == "directory":
                        folders.append(path)
                    elif entry.kind != "link" or self._kind(path) != "directory":
                        yield path


def _is_link_to(workdir: str, given: pathlib.Path, target: pathlib.Path) -> bool:
    """Whether a link led into the workspace by its path in the sandbox, as a script's would."""
    return target.is_relative_to(workdir) and str(target) != os.path.normpath(given)


@contextlib.contextmanager
def _named_if_missing(name: HostPath) -> Iterator[None]:
    try:
        yield
    except Error as error:
        if error.code in _MISSING:
            raise FileNotFoundError(f"File {name} does not exist.") from error
        raise


@contextlib.contextmanager
def _changing_packages(verb: str, name: str) -> Iterator[None]:
    if name.startswith("-"):
        raise ValueError("Package name cannot start with a hyphen.")
    try:
        yield
    except Error as error:
        raise RuntimeError(f"Failed to {verb} module {name}: {error}") from error
