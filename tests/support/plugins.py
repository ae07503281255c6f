"""The plugins of `tests/plugins/guests`, built as their users would build them."""

import fcntl
import functools
import os
import subprocess

from support.host import BUILD, REPOSITORY

SOURCES = REPOSITORY / "tests/plugins/guests"
TARGET = "wasm32-wasip2"


@functools.cache
def built(name):
    """The component of that crate. Tests must copy it before they change it."""
    folder = BUILD.parent / "plugins"
    folder.mkdir(exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # Without rustup, the build tells whether the target is there.
        subprocess.run(f"rustup target add {TARGET}", shell=True, capture_output=True)
        build = ["cargo", "build", "--release", "--locked", "--target", TARGET, "--package", name]
        env = {**os.environ, "CARGO_TARGET_DIR": str(folder)}
        ran = subprocess.run(build, cwd=SOURCES, env=env, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return folder / TARGET / "release" / f"{name}.wasm"
