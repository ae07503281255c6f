"""A host with many sandboxes, in a process of its own so that all it holds can be counted.

Usage: python -m soak.crowd SCENARIO COUNT

It prints what it saw as JSON.
"""

import gc
import json
import os
import resource
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from runyard import Error, Sandbox
from support import machine, procfs

PID = os.getpid()
HOME = Path(os.environ["RUNYARD_HOME"])
FOLDERS = [HOME / "state/box", HOME / "state/trash", os.environ["TMPDIR"]]
PR_SET_CHILD_SUBREAPER = 36


def held():
    """What must return to where it was."""
    mounts = procfs.read(PID, "mountinfo").splitlines()
    return {
        "processes": len(procfs.descendants(PID)),
        "descriptors": len(os.listdir("/proc/self/fd")),
        "mounts": sum(str(HOME.parent) in mount for mount in mounts),
        "folders": sum(len(os.listdir(folder)) for folder in FOLDERS),
    }


def settle(condition):
    """Closed sandboxes are reaped and removed in the background, which this waits for."""
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)


def host_memory():
    gc.collect()
    return procfs.kibibytes(PID, "status", "RssAnon")


def cost():
    """What is held now, with memory in KiB. Kernel memory is the whole machine's."""
    below = procfs.descendants(PID)
    kernel = ("SUnreclaim", "KernelStack", "PageTables", "Percpu")
    return {
        **held(),
        "files": sum(len(folders + files) for _, folders, files in os.walk(HOME)),
        "host_kib": host_memory(),
        "processes_kib": sum(procfs.kibibytes(pid, "smaps_rollup", "Pss") for pid in below),
        "kernel_kib": sum(procfs.kibibytes(".", "meminfo", field) for field in kernel),
    }


def idle_load(seconds):
    """The share of one core that the sandboxes' processes take, once they have been left alone."""

    def used():
        stats = (procfs.read(pid, "schedstat").split() for pid in procfs.descendants(PID))
        return sum(int(stat[0]) for stat in stats if stat) / 1e9

    time.sleep(seconds)
    before, began = used(), time.monotonic()
    time.sleep(seconds)
    return (used() - before) / (time.monotonic() - began)


def use_lightly(box):
    box.files.write("name", box.info.id)
    assert box.shell("cat name").stdout == box.info.id


def use_fully(box):
    """Leaves a waiting Python, an interpreter, a daemon and a snapshot for `close` to clear."""
    assert box.run(source="print(6 * 7)").stdout == "42\n"
    assert box.interpreter.run("6 * 7").value == "42"
    box.snapshots.take()
    box.shell("setsid -f sleep 600")


def come_and_go(number):
    with Sandbox() as box:
        use_lightly(box)
        if number % 50 == 0:
            use_fully(box)
        return box.info.isolation


def limit_descriptors(soft=None):
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft or hard, hard))


def at_once(count):
    """Holds `count` sandboxes open, and tells what each costs."""
    limit_descriptors()
    start = cost()

    def each():
        cores = round(idle_load(count / 60) / count, 5)
        grown = {name: round((value - start[name]) / count, 1) for name, value in cost().items()}
        return {**grown, "cores": cores}

    with ThreadPoolExecutor(4) as pool:
        boxes = list(pool.map(lambda _: Sandbox(), range(count)))
        list(pool.map(use_lightly, boxes))
        idle = each()
        list(pool.map(lambda box: box.run(source="pass"), boxes))
        warm = each()
        list(pool.map(use_fully, boxes[::10]))
        list(pool.map(Sandbox.close, boxes))
    return {"tiers": sorted({box.info.isolation for box in boxes}), "idle": idle, "warm": warm}


def in_turn(count):
    """Opens and closes `count` sandboxes, and tells the host's memory after each tenth."""
    tiers, memory = set(), []
    with ThreadPoolExecutor(4) as pool:
        for _ in range(10):
            tiers.update(pool.map(come_and_go, range(count // 10)))
            memory.append(host_memory())
    return {"tiers": sorted(tiers), "host_kib": memory}


def starved(count):
    """Uses a sandbox with 0 to `count` descriptors to spare, so that each step meets the limit."""
    tiers, errors = set(), set()
    in_use = held()["descriptors"]
    for spare in range(count):
        limit_descriptors(in_use + spare)
        try:
            with Sandbox() as box:
                tiers.add(box.info.isolation)
                use_lightly(box)
        except Error as error:
            errors.add(str(error).split(": ", 1)[-1])
        limit_descriptors()
    tiers.add(come_and_go(1))
    # A folder cannot be removed without a descriptor either, so that is left to `gc`.
    settle(lambda: not procfs.descendants(PID))
    subprocess.run([sys.executable, "-m", "runyard", "gc"], check=True, capture_output=True)
    return {"tiers": sorted(tiers), "errors": sorted(errors)}


def main(scenario, count):
    # A process that outlives its supervisor then becomes a child of this one, and is counted.
    machine.prctl(PR_SET_CHILD_SUBREAPER, 1)
    # The first sandbox fills the caches and starts the runtime, and both stay.
    come_and_go(0)
    settle(lambda: held()["processes"] == held()["folders"] == 0)
    time.sleep(0.5)
    before, began = held(), time.monotonic()
    seen = {each.__name__: each for each in (at_once, in_turn, starved)}[scenario](int(count))
    seen.update(seconds=round(time.monotonic() - began, 1))
    settle(lambda: held() == before)
    print(json.dumps({**seen, "before": before, "after": held()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
