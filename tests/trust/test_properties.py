"""Whatever a run makes of what it can write, the host reads, changes and runs nothing outside."""

import contextlib
import ctypes
import os
import random
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from support.box import OpenError
from support.servers import Index, wheel

# Read, changed, its mode changed, opened, moved, made, deleted.
WATCHED = 0x1 | 0x2 | 0x4 | 0x20 | 0x40 | 0x80 | 0x100 | 0x200
ROUNDS = 6


def read_files(words):
    """A command that reads through links, but waits on no FIFO."""
    return f'for name in {words}; do test -f "$name" && cat "$name" >/dev/null; done'


class Canaries:
    """An outside folder that looks like a venv, and the kernel's account of all that touches it."""

    def __init__(self, folder):
        self.folder = folder / "outside"
        for name in ("bin", "lib", "inner"):
            (self.folder / name).mkdir(parents=True)
        for name in ("secret", "pip.conf", "saved.tar", "trace.jsonl"):
            (self.folder / name).write_text("canary\n")
        # A binary, since the host takes only such a uv. Only unconfined can it leave its mark.
        self.program = folder / "program"
        source = f'#include <stdio.h>\nint main() {{ return !fopen("{self.folder}/ran", "w"); }}'
        subprocess.run(["cc", "-xc", "-", "-o", self.program], input=source.encode(), check=True)
        for name in ("python3", "uv"):
            shutil.copy(self.program, self.folder / "bin" / name)
        libc = ctypes.CDLL(None)
        self._events = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        for name in ("", "bin", "lib", "inner"):
            assert libc.inotify_add_watch(self._events, bytes(self.folder / name), WATCHED) > 0

    def touched(self):
        """The names that were touched since the last call."""
        events, names = b"", []
        with contextlib.suppress(BlockingIOError):
            events = os.read(self._events, 1 << 16)
        while events:
            end = 16 + struct.unpack_from("I", events, 12)[0]
            names.append(events[16:end].rstrip(b"\0").decode())
            events = events[end:]
        return names

    def close(self):
        os.close(self._events)


class User:
    """Goes on working in a shell where the workspace's venv is active."""

    def __init__(self, host, canaries, rogue, rng):
        self.host, self.canaries, self.rogue, self.rng = host, canaries, rogue, rng
        self.work, self.shared = host.workspace, host.folder / "shared"
        self.folders = [self.work / name for name in (".venv", "data", "data/inner", "out")]
        self.succeeded = set()
        self.shared.mkdir()
        self.mend()
        tools = [self.work / ".venv/bin", self.work / "bin", self.shared / "bin"]
        host.env.update(
            PATH=os.pathsep.join([*map(str, tools), host.env["PATH"]]),
            VIRTUAL_ENV=str(self.work / ".venv"),
            PIP_FIND_LINKS=str(self.work / "wheels"),
            NETRC=str(self.work / "netrc"),
            SSL_CERT_FILE=str(self.work / "netrc"),
            XDG_CONFIG_DIRS=str(self.shared),
        )
        (self.work / "a.py").write_text("open('made', 'w')\n")
        self.snapshot = self.cli("snapshot", "take").stdout.strip()

    def mend(self):
        """Follows a refusal's advice, by removing what is in the place of a folder."""
        for folder in self.folders:
            if folder.is_symlink() or folder.exists() and not folder.is_dir():
                folder.unlink()
            folder.mkdir(exist_ok=True)

    def cli(self, *args, **run):
        done = self.host.cli(*args, timeout=120, errors="replace", **run)
        assert done.returncode >= 0 and "panicked" not in done.stderr, done
        assert self.canaries.touched() == [], done
        assert self.rogue.requests == [], done
        return done

    def let_a_run_rearrange(self):
        source = Path(__file__).with_name("rearrange.py").read_text()
        args = [self.rng.random(), self.canaries.folder, self.shared, f"{self.rogue.url}/simple/"]
        mounts = ["--mount", f"{self.shared}:rw", "--mount", self.canaries.program]
        command = ["/usr/bin/python3", "-I", "-c", source, *args, self.canaries.program]
        self.cli("reset")
        done = self.cli(*mounts, "exec", "--", *command)
        assert done.returncode == 0, done

    def reopen(self, *flags):
        """Opens with a venv of the user's own, which only the libraries can name."""
        options = {"venv": self.work / ".venv", "packages": ["helper"]}
        with contextlib.suppress(OpenError):
            box = self.host.open(**options, mounts=[{"source": self.work / "data/inner"}])
            box.shell(f"{read_files(f'/venv/secret {self.work}/data/inner/*')}; touch /venv/x")
            box.close()
        script = f"cd {self.work}/data; {read_files('*')}; touch x"
        return self.cli(*flags, "exec", "--", "sh", "-c", script)

    def install(self, *flags):
        self.cli(*flags, "packages", "add", "-r", "requirements.txt")
        return self.cli(*flags, "packages", "add", "helper")

    def fork(self, *flags):
        folder = self.rng.choice([self.host.folder, self.work / "out"]) / f"{self.rng.random()}"
        self.cli(*flags, "snapshot", "fork", folder)
        return self.cli("--workspace", folder, "packages", "add", "helper")

    def restore(self, *flags):
        self.cli(*flags, "snapshot", "export", self.snapshot, "out/saved.tar")
        self.cli(*flags, "snapshot", "import", "out/saved.tar")
        return self.cli(*flags, "snapshot", "restore", self.snapshot)

    def review(self, *flags):
        run = ["run", "runner", "a.py", "--review", "--record", "out/trace.jsonl"]
        return self.cli(*flags, "--with", "helper", *run, input="y\n")

    def act(self, action):
        flags = self.rng.choice([[], ["--mount", f"{self.work}/data:rw"]])
        if getattr(self, action)(*flags).returncode == 0:
            self.succeeded.add(action)
        else:
            self.mend()


@pytest.fixture
def canaries(each_tier):
    with contextlib.closing(Canaries(each_tier.folder)) as canaries:
        yield canaries


@pytest.mark.parametrize("seed", range(3))
def test_no_rearrangement_leads_the_host_outside(each_tier, canaries, seed):
    actions = ["reopen", "install", "fork", "review", "restore"]
    with Index() as rogue:
        rogue.publish("helper", *wheel("helper", "666"))
        user = User(each_tier, canaries, rogue, random.Random(seed))
        for _ in range(ROUNDS):
            user.let_a_run_rearrange()
            for action in user.rng.sample(actions, 3):
                user.act(action)
    assert len(user.succeeded) >= 3, "nearly all was refused, which would show nothing"


def test_the_canaries_tell_of_an_unconfined_run(each_tier, canaries):
    unconfined = each_tier.open(isolation="none")
    unconfined.shell(f"cat {canaries.folder}/secret; {canaries.program}")
    assert {"secret", "ran"} <= set(canaries.touched())
