"""Runs pip so that no package's code can run, which its own flags do not promise.

With --only-binary pip still builds a dependency that a wheel names by URL. It imports optional
modules late, when the venv may hold a package of that name. And some releases write a script
wherever its name leads, `..` and all.
"""

import os
import runpy
import sys
import tempfile
from importlib.machinery import FileFinder
from typing import Any

STARTS = {"os.exec", "os.posix_spawn", "os.system", "subprocess.Popen"}
WRITING = os.O_WRONLY | os.O_RDWR

tempfile.tempdir = tempfile.mkdtemp(dir=os.path.dirname(sys.prefix))
WRITABLE = tuple(
    os.path.realpath(path) + "/" for path in (sys.prefix, tempfile.tempdir, os.devnull)
)


class Barren(FileFinder):
    """Finds no module. On Python 3.10 pip lists a folder's packages only for a `FileFinder`."""

    def find_spec(self, name: str, target: object = None) -> None:
        return None


def changed_paths(event: str, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    if event == "open":
        return arguments[:1] if arguments[2] & WRITING else ()
    # The last argument is a folder's descriptor, which only pip's own clearing up gives.
    if event in ("os.mkdir", "os.remove", "os.rename") and arguments[-1] == -1:
        return arguments[:2]
    return ()


def guard(event: str, arguments: tuple[Any, ...]) -> None:
    if event in STARTS:
        raise PermissionError("only wheels may be installed here, so nothing can be built")
    for path in changed_paths(event, arguments):
        if not isinstance(path, int):
            real = os.path.realpath(os.fsdecode(path))
            if not f"{real}/".startswith(WRITABLE):
                raise PermissionError(f"{real} is outside the venv")


for entry in sys.path:
    if entry.startswith(sys.prefix + "/"):
        sys.path_importer_cache[entry] = Barren(entry)
sys.addaudithook(guard)
runpy.run_module("pip", run_name="__main__")
