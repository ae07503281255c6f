"""Faults for a host to meet: a disk that fills up, and a signal at a chosen system call."""

import contextlib
import os
import re
import shutil
import subprocess
from pathlib import Path

from support.host import require

MOUNT = 'mount -t tmpfs -o size=64m tmpfs "$0" && mkdir "$0/work" && echo mounted && exec cat'


@contextlib.contextmanager
def small_disk(host):
    """Moves the host onto a small tmpfs in a private mount namespace, and gives a way into it."""
    folder, pipe = host.folder / "disk", subprocess.PIPE
    (folder / "work").mkdir(parents=True)
    unshare = ["unshare", "--map-root-user", "--mount", "sh", "-c", MOUNT, folder]
    with subprocess.Popen(unshare, stdin=pipe, stdout=pipe) as holder:
        assert holder.stdout.readline() == b"mounted\n"
        enter = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
        enter += ["env", f"--chdir={folder / 'work'}"]
        outside = host.command
        host.command = lambda *arguments: [*enter, *outside(*arguments)]
        host.workspace, host.env["RUNYARD_HOME"] = folder / "work", str(folder / "home")
        yield Path(f"/proc/{holder.pid}/root{folder}")


@contextlib.contextmanager
def filled(disk, spare=0):
    """Leaves the disk only `spare` bytes."""
    free, ballast = os.statvfs(disk), disk / "ballast"
    with ballast.open("wb") as file:
        os.posix_fallocate(file.fileno(), 0, free.f_bavail * free.f_frsize - spare)
    yield
    ballast.unlink()


@contextlib.contextmanager
def traced(host, calls, *options):
    """Runs the host's programs under strace. Gives a list that afterwards has a line per call."""
    require(shutil.which("strace"), "strace is not installed")
    log, lines, plain = host.folder / "strace.log", [], host.command
    strace = ["strace", "-fqqy", "-s256", f"--output={log}", f"--trace={calls}", *options]
    host.command = lambda *arguments: [*strace, *plain(*arguments)]
    try:
        yield lines
    finally:
        host.command = plain
    lines += re.findall(r"^\d+ +(\w+\(.*)", log.read_text(errors="replace"), re.MULTILINE)


def interrupted(host, call, number, signal="KILL"):
    """Sends a signal to each thread of the host's programs as it begins its `number`th `call`."""
    return traced(host, call, f"--inject={call}:signal={signal}:when={number}")
