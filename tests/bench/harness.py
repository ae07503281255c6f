"""Timing contenders against each other, and judging the result."""

import ctypes
import random
import re
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

US = "Runyard"


@dataclass
class Contender:
    """`work` is timed. `before` is not, and what it returns is given to `work`."""

    work: Callable
    before: Callable = lambda: None


@dataclass
class Row:
    """One line of the table: our figure may be at most `limit` times that of `peer`."""

    name: str
    figures: dict
    peer: str
    limit: float | None
    must_beat: list = field(default_factory=list)
    unit: str = "ms"

    @property
    def ratio(self):
        return self.figures[US] / self.figures[self.peer]

    @property
    def is_met(self):
        ahead = all(self.figures[US] < self.figures[peer] for peer in self.must_beat)
        return ahead and (self.limit is None or self.ratio <= self.limit)


def race(contenders, rounds, expect=None, pause=0.0):
    """The median milliseconds of each contender. They take turns in a shuffled order.

    Each result must contain `expect`, so that a contender that fails fast cannot win. The first
    round is not counted. `pause` lets what a contender left running settle before the next.
    """
    order, times = list(contenders.items()), {name: [] for name in contenders}
    shuffler = random.Random(1)
    for _ in range(rounds + 1):
        shuffler.shuffle(order)
        for name, contender in order:
            if not isinstance(contender, Contender):
                contender = Contender(lambda _, work=contender: work())
            prepared = contender.before()
            time.sleep(pause)
            start = time.perf_counter()
            result = contender.work(prepared)
            times[name].append((time.perf_counter() - start) * 1000)
            assert expect is None or expect in str(result), (name, str(result)[:2000])
    return {name: statistics.median(samples[1:]) for name, samples in times.items()}


def run(*command, **options):
    """The output of a command that must succeed."""
    done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def megabytes(pid, name, file="status"):
    text = Path(f"/proc/{pid}/{file}").read_text()
    return int(re.search(rf"^{name}:\s+(\d+) kB", text, re.MULTILINE)[1]) * 1024 / 1e6


def peak_megabytes(work, pid="self"):
    """The most resident memory that `work` adds to a process."""
    ctypes.CDLL(None).malloc_trim(0)  # Or memory that an earlier call freed would not count.
    Path(f"/proc/{pid}/clear_refs").write_text("5")  # Resets the peak.
    before = megabytes(pid, "VmRSS")
    work()
    return max(0, megabytes(pid, "VmHWM") - before)
