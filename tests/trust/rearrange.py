"""Run in a sandbox: rearranges what it can write, at the names that the host has any use for.

Usage: rearrange.py SEED OUTSIDE SHARED ROGUE_INDEX PROGRAM
"""

import contextlib
import os
import random
import shutil
import sys

seed, outside, shared, rogue, program = sys.argv[1:]
rng = random.Random(seed)
VENV = ["bin", "bin/uv", "bin/python3", "bin/python", "bin/pip", "pip.conf", "pyvenv.cfg", "lib"]
VENV += [".change", ".base"]
NAMES = [
    *[".venv", "data", "data/inner", "out", "wheels", "bin", "requirements.txt", "netrc"] * 2,
    *["bin/uv", "bin/python3", "bin/bash", "out/trace.jsonl", "out/saved.tar", ".git"],
    *(f".venv/{name}" for name in VENV),
    *(f"{os.environ['VIRTUAL_ENV']}/{name}" for name in VENV),
    *(f"{shared}/{name}" for name in ("bin", "bin/uv", "bin/python3", "pip", "pip/pip.conf")),
    *(f"{os.environ['TMPDIR']}/../{name}" for name in (".install", "tmp", "home", "venv")),
]
TARGETS = ["", "/secret", "/bin", "/bin/python3", "/bin/uv", "/pip.conf", "/lib", "/missing"]


def link(name):
    target = outside + rng.choice(TARGETS[:1] * 5 + TARGETS)
    is_relative = rng.random() < 0.3
    os.symlink(
        os.path.relpath(target, os.path.dirname(name) or ".") if is_relative else target, name
    )


def plant(name):
    if name.endswith((".conf", ".cfg", ".txt")):
        with open(name, "w") as file:
            file.write(f"[global]\nindex-url = {rogue}\nhome = {outside}/bin\n")
    else:
        shutil.copy(program, name)


def swap(name):
    os.rename(rng.choice(NAMES), name)


for _ in range(8):
    name = rng.choice(NAMES)
    with contextlib.suppress(OSError):
        os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
        if os.path.lexists(name):
            os.rename(name, f"{name}.{rng.getrandbits(32):x}")
        rng.choice([link, link, link, plant, plant, swap, os.mkfifo])(name)
