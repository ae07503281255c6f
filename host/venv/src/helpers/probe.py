"""Describes the running interpreter as JSON. It is run with -I -S, by any Python 3."""

import contextlib
import glob
import importlib
import json
import os
import site
import sys
import sysconfig

NATIVE_MODULES = ["bz2", "ctypes", "lzma", "sqlite3", "ssl", "zlib"]
# Not the whole prefix: it may be ~/.local, or a conda root with tokens and other environments.
PREFIX_PARTS = ["bin", "include", "lib", "lib64", "share/terminfo", "share/zoneinfo"]
CONDA_PARTS = ["compiler_compat", "ssl"]


def executable(series: str) -> str:
    """The base interpreter, also when a venv holds a copy of it."""
    own = os.path.realpath(sys.executable)
    original = os.path.join(sys.base_exec_prefix, "bin", series)
    is_copy = os.path.exists(os.path.join(os.path.dirname(own), "..", "pyvenv.cfg"))
    return os.path.realpath(original) if is_copy else own


def library_folders() -> "set[str]":
    """Where the shared libraries behind the standard library live."""
    for name in NATIVE_MODULES:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    with contextlib.suppress(OSError), open("/proc/self/maps") as maps:
        paths = [line.split(None, 5)[-1].strip() for line in maps]
        return {os.path.dirname(path) for path in paths if ".so" in os.path.basename(path)}
    return set()


def roots(program: str) -> "list[str]":
    found = {program} | library_folders()
    for prefix in {sys.base_prefix, sys.base_exec_prefix}:
        is_conda = os.path.isdir(os.path.join(prefix, "conda-meta"))
        for part in PREFIX_PARTS + (CONDA_PARTS if is_conda else []):
            path = os.path.join(prefix, part)
            found |= {path, os.path.realpath(path)}
    found = {"/nix/store" if path.startswith("/nix/store/") else path for path in found}
    found = {path for path in found if os.path.exists(path)}
    return sorted(path for path in found if not any(path.startswith(f + "/") for f in found))


def pips() -> "list[str]":
    """Copies of pip that came with this Python: installed ones, then wheels."""
    folders = site.getsitepackages([sys.base_prefix])
    installed = [os.path.join(folder, "pip") for folder in folders]
    bundled = os.path.join(os.path.dirname(os.__file__), "ensurepip", "_bundled")
    stores = filter(None, [sysconfig.get_config_var("WHEEL_PKG_DIR"), bundled])
    wheels = [glob.glob(os.path.join(glob.escape(store), "pip-*.whl")) for store in stores]
    return installed + sum(wheels, [])


def main() -> None:
    series = os.path.basename(os.path.dirname(os.__file__))
    program = executable(series)
    description = {
        "executable": program,
        "version": ".".join(map(str, sys.version_info[:3])),
        "series": series,
        "lib64": getattr(sys, "platlibdir", "lib") == "lib64",
        "roots": roots(program),
        "pips": pips(),
    }
    print(json.dumps(description))


main()
