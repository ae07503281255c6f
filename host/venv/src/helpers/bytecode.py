"""Byte-compiles the packages in a folder without running them.

Usage: bytecode.py FOLDER [CACHE]

The cache is keyed by the sources themselves, never by what a wheel claims of them.
"""

import contextlib
import hashlib
import marshal
import os
import struct
import sys
import warnings
from importlib.util import MAGIC_NUMBER, cache_from_source

# Most of pandas and scipy by size, and almost never imported.
SKIPPED = {"tests", "__pycache__"}
WORTH_A_POOL = 40
MAX_WORKERS = 8


def sources(top: str) -> list[str]:
    paths = [top]
    for folder, children, files in os.walk(top):
        children[:] = set(children) - SKIPPED
        paths += [os.path.join(folder, name) for name in files]
    return sorted(path for path in paths if path.endswith(".py") and os.path.isfile(path))


def read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def compile_file(path: str) -> bytes:
    """Empty for a file that does not compile: importing it will say why."""
    try:
        return marshal.dumps(compile(read(path), path, "exec", dont_inherit=True))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return b""


def compile_files(paths: list[str]) -> list[bytes]:
    if len(paths) >= WORTH_A_POOL:
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        workers = min(len(os.sched_getaffinity(0)), MAX_WORKERS)
        with (
            contextlib.suppress(OSError),
            ProcessPoolExecutor(workers, get_context("fork")) as pool,
        ):
            return list(pool.map(compile_file, paths, chunksize=8))
    return [compile_file(path) for path in paths]


def compile_cached(paths: list[str], cache: str) -> list[bytes]:
    key = hashlib.sha256(MAGIC_NUMBER + sys.version.encode())
    for path in paths:
        key.update(os.fsencode(path) + b"\0" + hashlib.sha256(read(path)).digest())
    pack = os.path.join(cache, key.hexdigest())
    with contextlib.suppress(OSError, EOFError, ValueError):
        return list(marshal.loads(read(pack)))
    codes = compile_files(paths)
    os.makedirs(cache, exist_ok=True)
    draft = f"{pack}.{os.urandom(8).hex()}"
    with open(draft, "wb") as file:
        file.write(marshal.dumps(codes))
    os.replace(draft, pack)
    return codes


def write(path: str, code: bytes) -> None:
    source, target = os.stat(path), cache_from_source(path)
    header = struct.pack("<III", 0, int(source.st_mtime) & 0xFFFFFFFF, source.st_size & 0xFFFFFFFF)
    os.makedirs(os.path.dirname(target), exist_ok=True)
    with open(target, "wb") as file:
        file.write(MAGIC_NUMBER + header + code)


def main(folder: str, cache: str = "") -> None:
    warnings.simplefilter("ignore")
    os.chdir(folder)
    for paths in filter(None, map(sources, os.listdir())):
        codes = compile_cached(paths, cache) if cache else compile_files(paths)
        for path, code in zip(paths, codes, strict=True):
            if code:
                write(path, code)


main(*sys.argv[1:])
