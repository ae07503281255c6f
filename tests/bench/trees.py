"""The file tools and snapshots."""

import itertools
import os
import random
import subprocess
from pathlib import Path

from deepagents.backends import FilesystemBackend
from deepagents.backends.protocol import ExecuteResponse
from deepagents.backends.sandbox import BaseSandbox
from harness import US, Contender, Row, peak_megabytes, race, run
from runs import PYTHON, idle_megabytes
from runyard import Sandbox

FILES = 10_000
LINES = 2_000_000
GIT = ["git", "-c", "user.name=bench", "-c", "user.email=bench@runyard.test", "-c", "gc.auto=0"]


class ShellSandbox(BaseSandbox):
    """deepagents' file methods over a local shell: the least that a backend built on it costs."""

    id = "bench"

    def execute(self, command, *, timeout=None):
        env = {"PATH": f"{os.path.dirname(PYTHON)}:/usr/bin:/bin"}
        done = subprocess.run(command, shell=True, capture_output=True, text=True, env=env)
        return ExecuteResponse(done.stdout + done.stderr, done.returncode)

    upload_files = download_files = None


def make_tree(folder, files):
    """Source files of about 4 KB, fifty to a folder. One in a hundred holds the needle."""
    chooser = random.Random(1)
    lines = [f"    value_{n} = compute(value_{n - 1}, {n * 7})\n" for n in range(1000)]
    for number in range(files):
        path = (
            folder
            / f"p{number // 1000}/m{number // 50}/f{number}.{'py' if number % 4 == 0 else 'txt'}"
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(chooser.choices(lines, k=100)) + "needle\n" * (number % 100 == 0))
    return folder


def make_log(folder, lines):
    folder.mkdir()
    with open(folder / "log", "wb") as log:
        for _ in range(lines // 10_000):
            log.write((b"x" * 99 + b"\n") * 10_000)
    return folder


def small_calls(site):
    work = make_tree(site.new_path(), 50) / "p0/m0"
    file = str(work / "f0.py")
    peers = {
        "`BaseSandbox`": ShellSandbox(),
        "`FilesystemBackend`": FilesystemBackend(virtual_mode=False),
    }
    flips = itertools.cycle([("needle", "thread"), ("thread", "needle")])
    with Sandbox(work, python=PYTHON) as box:
        for name, expect, ours, theirs in [
            (
                "read",
                "compute",
                lambda: box.files.read_page("f0.py", limit=100),
                lambda peer: peer.read(file, 0, 100),
            ),
            (
                "edit",
                "1",
                lambda: box.files.replace("f0.py", *next(flips)),
                lambda peer: peer.edit(file, *next(flips)).occurrences,
            ),
            ("ls", "f49.txt", box.files.list, lambda peer: peer.ls(str(work))),
        ]:
            contenders = {
                key: Contender(theirs, lambda peer=peer: peer) for key, peer in peers.items()
            }
            figures = race({US: ours, **contenders}, 100, expect)
            yield Row(
                name,
                figures,
                "`BaseSandbox`",
                1 / 30,
                [] if name == "edit" else ["`FilesystemBackend`"],
            )


class Large:
    """A sandbox over a large tree, and one over a large file, at `scale` times the usual size."""

    def __init__(self, site, scale):
        self.tree = make_tree(site.new_path(), FILES * scale)
        self.logs = make_log(site.new_path(), LINES * scale)
        self.box, self.reader = (Sandbox(work, python=PYTHON) for work in (self.tree, self.logs))
        self.scale, self._edits = scale, itertools.count()
        os.sync()

    def glob(self):
        found = self.box.files.glob("*.py", max_results=FILES * self.scale)
        assert len(found) == FILES * self.scale // 4
        return found[0]

    def grep(self):
        found = self.box.files.grep("needle", max_results=FILES * self.scale)
        assert len(found) == FILES * self.scale // 100
        return found[0]

    def touch_log(self):
        """Makes Runyard forget where the lines are, so that each page is counted from the start."""
        (self.logs / "log").touch()

    def page(self, _=None):
        page = self.reader.files.read_page("log", offset=LINES * self.scale - 100)
        assert page.end_line == LINES * self.scale

    def edit(self):
        (self.tree / "p0/m0/f1.txt").write_text(str(next(self._edits)))

    def snapshot(self, _=None):
        self.box.snapshots.take()

    def own_work(self):
        return {
            "glob": self.glob,
            "grep": self.grep,
            "a deep page": Contender(self.page, self.touch_log),
            "a snapshot after one edit": Contender(self.snapshot, self.edit),
        }

    def close(self):
        self.box.close()
        self.reader.close()


def large_calls(site):
    large = Large(site, 1)

    def rg(*args):
        return lambda: run("rg", "--no-config", "--no-ignore", "--hidden", *args, cwd=large.tree)

    figures = race({US: large.glob, "ripgrep": rg("--files", "-g", "*.py")}, 30, ".py")
    yield Row("glob over 10,000 files", figures, "ripgrep", 1.25)
    figures = race({US: large.grep, "ripgrep": rg("-nF", "needle", ".")}, 30, "needle")
    yield Row("grep over 10,000 files", figures, "ripgrep", 1.25)
    page = Contender(large.page, large.touch_log)
    figures = race({US: page, "`wc -l`": lambda: run("wc", "-l", large.logs / "log")}, 30)
    yield Row("a page deep in 200 MB", figures, "`wc -l`", 2)

    git = [*GIT, f"--git-dir={site.new_path()}", f"--work-tree={large.tree}"]
    run(*git, "init")

    def commit(_):
        run(*git, "add", "-A", cwd=large.tree)
        run(*git, "commit", "-qm", "edit", cwd=large.tree)

    contenders = {US: Contender(large.snapshot, large.edit), "git": Contender(commit, large.edit)}
    yield Row("a snapshot after one edit among 10,000 files", race(contenders, 20), "git", 1)
    large.close()


def from_a_component(_):
    component, rust = map(
        float, run(Path(os.environ["RUNYARD_BUILD"], "examples/read_cost")).split()
    )
    figures = {US: component, "the same from Rust": rust}
    yield Row("a small read from a component", figures, "the same from Rust", 1.5)


def growth(site):
    """Each work's milliseconds and extra megabytes, at one and at ten times the size."""
    results = {}
    for scale in (1, 10):
        large = Large(site, scale)
        for name, work in large.own_work().items():
            milliseconds = race({US: work}, 15)[US]
            extra = peak_megabytes(getattr(work, "work", work))
            results.setdefault(name, []).append((milliseconds, extra))
        large.close()
        grown = []
        milliseconds = race(
            {US: lambda grown=grown, scale=scale: grown.append(idle_megabytes(10 * scale))}, 1
        )[US]
        results.setdefault("open sandboxes, from 10", []).append((milliseconds - 200, max(grown)))
    return results
