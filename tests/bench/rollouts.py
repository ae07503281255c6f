"""Runs rollouts on a local Ray cluster, and kills a node halfway through.

Usage: rollouts.py [COUNT]

Each rollout, of 1,000 by default, starts from one snapshot, edits two files and runs pytest. Run it
as root, which the cluster's own network namespace needs. It uses the debug build of the native
module. The exit code is 1 unless the kill lost some rollout, and every result is right and is there
exactly once.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "host/python"))

import runyard
from support.ray_cluster import cluster, kill_node

NODES = 3
PROJECT = {
    "answer.py": "def answer():\n    return None\n",
    "test_answer.py": "from answer import answer\n\ndef test():\n    assert answer() == WANTED\n",
}


def rollout(box, number):
    box.files.replace("test_answer.py", "WANTED", str(number))
    box.files.replace("answer.py", "None", str(number))
    outcome = box.run(module="pytest", args=["-q"])
    assert "1 passed" in outcome.stdout, outcome
    return int(box.files.read("answer.py").split()[-1])


def main(count, folder):
    os.environ["RUNYARD_HOME"] = str(folder / "home")
    with runyard.Sandbox(packages=["pytest"]) as box:
        box.files.upload(PROJECT)
        box.export_snapshot(box.snapshots.take(), folder / "start.tar")

    with cluster(NODES, num_cpus=1) as (started, nodes):
        from runyard.ray import Pool

        pool = Pool(folder / "start.tar", network="none", warm_start=False)
        results, began = [], time.monotonic()
        for result in pool.as_completed(rollout, range(count)):
            results.append(result)
            if len(results) == count // 2:
                kill_node(started, nodes[0])
        seconds = time.monotonic() - began

    for result in results:
        if result.error:
            print(f"rollout {result.task} failed: {result.error!r}")
    once = sorted((each.task, each.value) for each in results) == [(n, n) for n in range(count)]
    print(f"{count} rollouts on {NODES} nodes in {seconds:.0f} s: {count / seconds:.2f} a second")
    retried = sum(each.attempts > 1 for each in results)
    print(f"run again after the node was killed: {retried}")
    print(f"each result right and present exactly once: {'yes' if once else 'NO'}")
    return 0 if once and retried else 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="ry") as scratch:
        sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000, Path(scratch)))
