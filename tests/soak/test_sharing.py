"""Programs that share a workspace, and sandboxes that share a host."""

import contextlib
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from soak.size import SIZE
from support import procfs, venvs
from support.host import eventually
from support.python_box import PythonBox

MIB = 1 << 20

# Each goes on until it is ended, and is bounded by itself should a limit fail.
NUISANCES = {
    "output": "yes & yes >&2",
    "spin": "for i in 1 2 3; do (while :; do :; done) & done; wait",
    "memory": "python -c \"import time; data = b'x' * (400 << 20); time.sleep(30)\"",
}
STALLED = 30


def test_two_programs_edit_and_install_in_one_workspace(each_tier, index):
    names = ["left", "right"]
    packages = {name: [f"{name}{n}" for n in range(SIZE.calls // 5)] for name in names}
    everything = sorted(sum(packages.values(), []))
    for package in everything:
        index.add(package, requires=["tool"])
    (each_tier.workspace / "tally").write_text("left:\nright:\n")

    def work(name):
        box = each_tier.open()
        for package in packages[name]:
            installing = box.start("packages.add", requirements=[package])
            for _ in range(50):
                edit = {"old_text": f"{name}:", "new_text": f"{name}:I"}
                assert box.call("files.replace", path="tally", edits=[edit]) == 1
            installing.result()
        return box

    each_tier.command("examples/serve")  # Copies the program before both threads want it.
    with ThreadPoolExecutor(2) as pool:
        boxes = list(pool.map(work, names))
    marks = "I" * 50 * len(packages["left"])
    for box in boxes:
        assert box.call("files.read_text", path="tally").content == f"left:{marks}\nright:{marks}\n"
        assert list(venvs.listed(box)) == [*everything, "tool"]
        assert box.output(f"import {', '.join(everything)}, tool; tool.main()") == "5.0"


@pytest.mark.parametrize("nuisance", NUISANCES)
def test_a_nuisance_does_not_stall_its_neighbour(each_tier, nuisance):
    def open_box(**options):
        return contextlib.closing(PythonBox(each_tier, workspace=None, network="none", **options))

    def start_nuisance():
        return loud.start("process.run", program={"shell": f": > begun; {NUISANCES[nuisance]}"})

    with open_box(max_memory=256 * MIB) as loud, open_box() as quiet:
        memory = procfs.kibibytes(os.getpid(), "status", "RssAnon")
        running, slowest = start_nuisance(), 0
        eventually((loud.workspace / "begun").exists)
        for number in range(SIZE.calls):
            if running.done():
                assert running.result().limit == "memory"
                running = start_nuisance()
            began = time.monotonic()
            quiet.start("files.write_text", path="n", content=str(number)).result(STALLED)
            outcome = quiet.start("process.run", program={"shell": "cat n"}).result(STALLED)
            assert outcome.stdout == str(number)
            slowest = max(slowest, time.monotonic() - began)
        if nuisance == "memory":
            assert running.result().limit == "memory"
        else:
            assert not running.done()
        assert procfs.kibibytes(os.getpid(), "status", "RssAnon") - memory < 32 * 1024
    print(f"\nthe neighbour's slowest write and run took {slowest * 1000:.0f} ms")
