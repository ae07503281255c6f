"""No pattern, line or input makes a file tool cost more than its limits say."""

import os
import random
import resource
import subprocess
import time

import pytest
from support import procfs
from support.files import find, glob, grep, hits, page, put, refused
from support.host import eventually

COSTLY = r"a[abé]{3000}[cd]\b"


def random_line(length):
    return "".join(random.Random(1).choices("abé", k=length))


@pytest.fixture
def served(host):
    """A sandbox in a process that can be measured, and that cannot take the machine's memory."""
    box = host.open()
    resource.prlimit(box.host.pid, resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    return box


def peak_mebibytes(box):
    return procfs.kibibytes(box.host.pid, "status", "VmHWM") >> 10


def cpu_ticks(box):
    return sum(map(int, procfs.read(box.host.pid, "stat").rpartition(") ")[2].split()[11:13]))


def is_idle(box):
    """Whether no thread is running or waiting for a core."""
    tasks = os.listdir(f"/proc/{box.host.pid}/task")
    return not any(") R " in procfs.read(box.host.pid, f"task/{task}/stat") for task in tasks)


def test_a_pattern_that_is_too_large_is_refused(box):
    for search, options in (grep, {"regex": True}), (find, {}):
        with refused("invalid-input", "too many large classes"):
            search(box, r"\w" * 30_000, **options)
        with refused("invalid-input", "256 KiB"):
            search(box, "a|" * 200_000, **options)
    with refused("too-large", "braces"):
        glob(box, "{a,b}" * 9 + "[" * 4000)

    put(box.workspace, {"f": "word1999"})
    words = "|".join(f"word{number:04}" for number in range(2000))
    assert (
        hits(box, words, regex=True) == hits(box, r"\w" * 8, regex=True) == [("f", 1, "word1999")]
    )


@pytest.mark.parametrize("unit", [r"\w", r"[\pL]", r"(?i:\pL)"])
def test_it_is_refused_before_the_memory_is_spent(served, unit):
    before = peak_mebibytes(served)
    for search, options in (grep, {"regex": True}), (find, {}):
        with refused("invalid-input"):
            search(served, unit * 30_000, **options)
    assert peak_mebibytes(served) - before < 48


@pytest.mark.slow
@pytest.mark.timeout(120)
def test_a_costly_pattern_on_a_long_line_ends_by_the_time_limit(served):
    put(served.workspace, {"a": "a" * 3001 + "c", "b": random_line(6_000_000)})
    found = grep(served, COSTLY, regex=True)
    assert ([hit.path for hit in found.hits], found.cut) == (["a"], "time")


@pytest.mark.parametrize("method", ["grep", "grep of short lines", "find", "glob", "read_page"])
def test_a_cancelled_call_stops_using_the_cpu(served, method):
    if method == "read_page":
        with open(served.workspace / "f", "wb") as sparse:
            sparse.truncate(1 << 40)
        params = {"path": "f", "options": {"offset": 1}}
    elif method.startswith("grep"):
        line = random_line(6_000_000) if method == "grep" else (random_line(4000) + "\n") * 1500
        put(served.workspace, {"f": line})
        params = {"pattern": COSTLY, "options": {"regex": True}}
    else:
        folder = "/".join([random_line(150)] * 15)
        put(served.workspace, {f"{folder}/{'a' * 240}{number}": "" for number in range(3000)})
        choices = "{a,b,c,d,e,f,g,h,i,j}" * 3
        params = {"pattern": r"a.{3000}c\b" if method == "find" else f"*{'a' * 100}!{choices}"}

    before = cpu_ticks(served)
    call = served.start(f"files.{method.split()[0]}", **params)
    eventually(lambda: cpu_ticks(served) > before + 30, seconds=60)
    served.cancel(call)
    with refused("cancelled"):
        call.result()
    # Well within the shortest time limit, so that the limit cannot be what stops it.
    cancelled = cpu_ticks(served)
    eventually(lambda: is_idle(served), seconds=6 if method in ("find", "glob") else 20)
    assert cpu_ticks(served) - cancelled < 400


def test_a_line_too_long_for_the_fast_search_gives_the_same_hits(box):
    line = "é " * 5000
    put(box.workspace, {"f": f"{line}needles\n\n{line}needle {line}\nneedle\n"})
    # The choice that never matches makes the pattern costly.
    for pattern in r"\bneedle\b", "^$", r"s$|\An":
        slow = grep(box, pattern + "|z{3000}", regex=True, context=1)
        assert slow.hits and slow == grep(box, pattern, regex=True, context=1)


def settle(path):
    """Waits until a further change of the file would get another time."""
    eventually(lambda: time.time() - path.stat().st_ctime > 0.1)


def test_paging_through_a_file_reads_it_about_once(served):
    size = 80 << 20
    put(served.workspace, {"f": (b"x" * 255 + b"\n") * (size // 256)})
    settle(served.workspace / "f")
    before, offset, shown = procfs.kibibytes(served.host.pid, "io", "rchar"), 0, 0
    while offset is not None:
        found = page(served, "f", offset=offset)
        offset, shown = found.next_offset, shown + len(found.content)
        # Each page also reads the file's start, and the pieces at its own ends.
        assert procfs.kibibytes(served.host.pid, "io", "rchar") - before < 3 * shown + (1 << 20)
    assert shown == size


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_pages_are_right_in_any_order_and_after_a_change(box, encoding):
    chance = random.Random(1)
    ends = ["\n", "\r\n", "\r"]
    lines = [f"{number} {'é😀' * (number % 9)}{chance.choice(ends)}" for number in range(30_000)]
    file = box.workspace / "f"
    file.write_bytes("".join(lines).encode(encoding))
    written = file.stat()
    for _ in range(2):
        settle(file)
        for offset in [29_999, 0, *chance.sample(range(30_000), 8)]:
            found = page(box, "f", offset=offset, limit=3)
            assert (found.content, found.total_lines) == ("".join(lines[offset:][:3]), 30_000)
        # The same inode, size and modification time, with every line elsewhere.
        lines.reverse()
        file.write_bytes("".join(lines).encode(encoding))
        os.utime(file, ns=(written.st_atime_ns, written.st_mtime_ns))


@pytest.mark.parametrize("source", ["--from", "a file", "a pipe"])
def test_a_write_of_a_gibibyte_is_refused_before_it_is_read(host, source):
    large = host.folder / "large"
    with open(large, "wb") as sparse:
        sparse.truncate(1 << 30)
    # A pipe has no length, so what may be written has to be read of it.
    room = (512 if source == "a pipe" else 128) << 20
    write = ["prlimit", f"--data={room}", *host.command("runyard", "files", "write", "f", "--json")]
    script = {"--from": '"$@" --from "$0"', "a file": '"$@" < "$0"', "a pipe": 'cat "$0" | "$@"'}
    env = {**host.env, "TOKIO_WORKER_THREADS": "2"}

    def run():
        command = ["sh", "-c", script[source], large, *write]
        return subprocess.run(command, cwd=host.workspace, env=env, capture_output=True, text=True)

    ran = run()
    assert '"too-large"' in ran.stdout and "128 MiB" in ran.stderr, ran
    assert not (host.workspace / "f").exists()
    large.write_bytes(b"small")
    assert run().returncode == 0 and (host.workspace / "f").read_bytes() == b"small"


@pytest.mark.slow
def test_a_part_of_a_huge_folder_can_be_listed(host):
    folder = host.workspace / "huge"
    folder.mkdir()
    for number in range(200_001):
        # Links are quicker to make than files, but a file can have only so many.
        if number % 50_000 == 0:
            (first := folder / f"{number:06}").touch()
        else:
            os.link(first, f"{folder}/{number:06}")
    box = host.open()
    listing = box.call("files.list_entries", path="huge", options={"max_results": 2})
    assert [entry.name for entry in listing.entries] == ["000000", "000001"]
    assert listing.cut == "results"
    with refused("too-large"):
        box.call("files.list", path="huge")
