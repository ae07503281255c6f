"""Measures the extra memory that the file tools take on very large files.

Usage: file_memory.py [SERVE]

SERVE is the `serve` example of a build, by default the debug one. The files take 2.2 GB in the
temporary folder. The exit code is 1 if a call takes 32 MB or more.
"""

import json
import re
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support.box import ServedBox
from support.host import BUILD

LIMIT_MB = 32
LINES = 20_000_000

CASES = {
    "last page of a 2 GB file": (
        "files.read_page",
        {"path": "lines", "options": {"offset": LINES - 2000}},
        lambda page: page.end_line == page.total_lines == LINES,
    ),
    "page of one 200 MB line": (
        "files.read_page",
        {"path": "line"},
        lambda page: page.truncated and page.total_lines == 1,
    ),
    "grep of the 200 MB line": (
        "files.grep",
        {"pattern": "absent", "options": {"path": "line"}},
        lambda found: found.cut == "unreadable",
    ),
}


def megabytes(pid, field):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+) kB", status)[1]) * 1024 / 1e6


def fill(path, block, count):
    with path.open("wb") as file:
        for _ in range(count):
            file.write(block)


def measure(command, method, params, is_right):
    """The peak resident memory that one call adds to a new host, and the call's seconds."""
    box = ServedBox(command)
    try:
        Path(f"/proc/{box.host.pid}/clear_refs").write_text("5")  # Resets the peak.
        before, start = megabytes(box.host.pid, "VmRSS"), time.perf_counter()
        assert is_right(box.call(method, **params))
        return megabytes(box.host.pid, "VmHWM") - before, time.perf_counter() - start
    finally:
        box.close()


def main(serve=BUILD / "examples/serve"):
    with tempfile.TemporaryDirectory() as folder:
        workspace = Path(folder, "work")
        workspace.mkdir()
        fill(workspace / "lines", (b"x" * 99 + b"\n") * 10_000, LINES // 10_000)
        fill(workspace / "line", b"x" * 1_000_000, 200)
        command = [serve, json.dumps({"workspace": str(workspace), "home": f"{folder}/home"})]
        worst = 0
        for name, case in CASES.items():
            extra, seconds = measure(command, *case)
            print(f"{name:<26} {extra:5.1f} MB {seconds:7.2f} s")
            worst = max(worst, extra)
    return int(worst >= LIMIT_MB)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
