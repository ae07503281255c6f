"""The machine, user and folders with which a test runs Runyard."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support import machine
from support.box import ServedBox, encode

REPOSITORY = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CARGO_TARGET_DIR", REPOSITORY / "target")) / "debug"


def require(condition, reason):
    """Skips a test that this machine cannot run. In CI that is a failure."""
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def eventually(condition, seconds=20):
    """Waits for `condition()` to be true, and returns its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value


class Host:
    """Runs Runyard with the given traits of `machine.py`.

    `folder` is the test's own. `env` is the host's environment, which a test may change.
    """

    def __init__(self, traits, folder, home, programs):
        self.traits, self.folder, self._programs = traits, folder, programs
        self.env = {**os.environ, "RUNYARD_HOME": str(home)}
        self.tier = "landlock" if "no_userns" in traits else "namespaces"
        self.workspace = folder / "work"
        self.workspace.mkdir()
        self._boxes = []

    def hand_over(self):
        """Gives the test's files to the user that Runyard runs as."""
        if "user" in self.traits:
            owner = f"{machine.ORDINARY_USER}:{machine.ORDINARY_USER}"
            subprocess.run(["chown", "-hR", owner, self.folder], check=True)

    def command(self, program, *args):
        """The command line for a program of the build, such as `runyard`."""
        self.hand_over()
        imitate = [sys.executable, machine.__file__, *self.traits, "--"] if self.traits else []
        return [*imitate, str(self._programs(program)), *map(str, args)]

    def open(self, **options):
        """Opens a sandbox on `workspace` with `Options` in their JSON form, until the test ends."""
        options = encode({"workspace": self.workspace, **options})
        command = self.command("examples/serve", options)
        self._boxes.append(ServedBox(command, env=self.env, cwd=self.folder))
        return self._boxes[-1]

    def cli(self, *args, **run):
        """Runs the `runyard` command in `workspace`."""
        defaults = {"capture_output": True, "text": True, "cwd": self.workspace, "env": self.env}
        if "input" not in run:
            defaults["stdin"] = subprocess.DEVNULL
        return subprocess.run(self.command("runyard", *args), **{**defaults, **run})

    def close(self):
        for box in self._boxes:
            box.close()
