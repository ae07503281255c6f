"""A sandbox whose file calls are made by a plugin, with Rust's `std::fs` over `wasi:filesystem`."""

import base64
import contextlib
import fnmatch
import json
import shutil
import uuid
from pathlib import PurePath

from support.box import CallError, Record
from support.guest import AgentBox
from support.plugins import built

# wasi-libc's numbers, by the file tools' names where those have one.
CODES = {
    2: "permission-denied",
    8: "bad-descriptor",
    19: "quota",
    20: "already-exists",
    28: "invalid-input",
    29: "io",
    31: "is-directory",
    32: "link-loop",
    37: "invalid-input",
    44: "not-found",
    51: "no-space",
    54: "not-directory",
    55: "not-empty",
    60: "not-a-file",
    63: "not-permitted",
    75: "cross-device",
}


class FilesPlugin:
    """The test plugin `files`, loaded in a served sandbox and recorded in `trace`."""

    def __init__(self, host, box, grants=("wasi-write",), limits=None, **where):
        self._box, self.trace = box, host.folder / f"{uuid.uuid4()}.jsonl"
        self.file = shutil.copy(built("files"), host.folder)
        options = {"grants": grants, "limits": {"record": self.trace, **(limits or {})}}
        self._id = box.call("plugin.load", file=self.file, options=options, **where).plugin

    def std(self, *words):
        """A failure has the code of the guest's errno, and the message that the trace has."""
        start = self.trace.stat().st_size
        try:
            return self._call("std", words)
        except CallError as error:
            if error.code != "plugin-failed":
                raise
        with open(self.trace) as trace:
            trace.seek(start)
            *steps, end = map(json.loads, trace)
        failures = [step["result"]["Err"] for step in steps if "Err" in (step["result"] or {})]
        errno = end["params"]["outcome"]["err"]
        raise CallError(CODES[errno], failures[-1]["message"] if failures else "")

    def raw(self, *words):
        return self._call("raw", words)

    def _call(self, function, words):
        arguments = {"words": [str(word) for word in words]}
        return self._box.call(
            "plugin.call", plugin=self._id, function=function, arguments=arguments
        )


class WasiBox(AgentBox):
    """Each `files` call is what a program would do for it. `tool` calls the real file tools."""

    def __init__(self, host, grants=("wasi-write",), **options):
        super().__init__(host, **options)
        self.plugin = FilesPlugin(host, self, grants)
        self.std, self.raw = self.plugin.std, self.plugin.raw
        self._preopens = self.raw("preopens").splitlines()[1:]

    def call(self, method, **params):
        interface, _, name = method.partition(".")
        if interface != "files" or name == "workdir":
            return self.tool(method, **params)
        for key in {"path", "source", "destination"} & set(params):
            params[key] = self._spell(params[key])
        return getattr(self, f"_files_{name}")(**params)

    def tool(self, method, **params):
        return super().call(method, **params)

    def _spell(self, path):
        """wasi-libc takes an absolute path in no preopen as relative, so `..` leads there."""
        if not path.startswith("/") or any(map(PurePath(path).is_relative_to, self._preopens)):
            return path
        return "../" * self.info.workdir.count("/") + path[1:]

    def _with_parents(self, path, *words):
        try:
            self.std(*words)
        except CallError as error:
            if error.code != "not-found" or "/../" in path.lstrip("./"):
                raise
            self.std("mkdir-all", PurePath(path).parent)
            self.std(*words)

    def _files_read_text(self, path):
        return Record(content=self.std("read", path))

    def _files_read_page(self, path, options):
        return self._files_read_text(path)

    def _files_read_bytes(self, path):
        return base64.b64encode(self.std("read", path).encode())

    def _files_write_text(self, path, content):
        self._with_parents(path, "write", path, content)

    def _files_create(self, path, content):
        self._with_parents(path, "create", path, content)

    def _files_make_directory(self, path):
        self.std("mkdir-all", path)

    def _files_replace(self, path, edits):
        [edit] = edits
        self.std("write", path, self.std("read", path).replace(edit["old_text"], edit["new_text"]))

    def _files_list(self, path):
        lines = (line.split(" ", 1) for line in self.std("list", path).splitlines())
        return [Record(kind=kind, name=name) for kind, name in lines]

    def _files_move(self, source, destination, overwrite=False):
        self.std("lstat", source)
        is_taken = False
        with contextlib.suppress(CallError):
            is_taken = self.std("lstat", destination)
        if is_taken and not overwrite:
            raise CallError("already-exists", destination)
        self._with_parents(destination, "rename", source, destination)

    def _files_delete(self, path, recursive=False):
        try:
            self.std("unlink", path)
        except CallError as error:
            if not recursive or error.code != "is-directory":
                raise
            self.std("rmdir-all", path)

    def _files_glob(self, pattern, options):
        return list(self._walk(self._spell(options.get("path", ".")), pattern))

    def _files_grep(self, pattern, options):
        hits = []
        for path in self._files_glob(options.get("glob", "*"), options):
            with contextlib.suppress(CallError):
                hits += [line for line in self.std("read", path).splitlines() if pattern in line]
        return Record(hits=hits)

    def _walk(self, folder, pattern):
        for entry in self._files_list(folder):
            if entry.kind == "file" and fnmatch.fnmatch(f"/{entry.name}", pattern):
                yield f"{folder}/{entry.name}"
            elif entry.kind == "directory" and not pattern.startswith("/"):
                with contextlib.suppress(CallError):
                    yield from self._walk(f"{folder}/{entry.name}", pattern)
