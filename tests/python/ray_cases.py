"""`runyard.ray.Pool` on a real cluster. `test_ray.py` runs these in a process of their own."""

import os
import runpy
import signal
import threading
import time

import pytest
from runyard import Sandbox
from support.host import REPOSITORY, eventually
from support.ray_cluster import cluster, kill_node

GIB = 1 << 30


@pytest.fixture(scope="module")
def nodes(base):
    os.environ["RUNYARD_HOME"] = str(base / "nodes")
    # As for nodes that a script started with `&`. Ray's cancel then interrupts nothing.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with cluster(2, num_cpus=1, memory=2 * GIB) as started:
        yield started


@pytest.fixture
def make_pool(nodes):
    from runyard.ray import Pool

    return Pool


def test_each_task_has_its_own_copy_of_the_start(make_pool, box):
    def work(box, task):
        box.shell(f"echo {task} $GREETING >> log")
        return str(box.files.read("log")), os.getpid()

    box.files.write("log", "start\n")
    pool = make_pool(box, env={"GREETING": "hi"})
    logs, workers = zip(*pool.map(work, iter(range(10))), strict=True)
    assert list(logs) == [f"start\n{n} hi\n" for n in range(10)]
    assert len(set(workers[:4])) == 1
    assert box.snapshots.list() == []


def test_an_agent_by_name_or_by_file(make_pool, box, tmp_path):
    box.files.write("a.py", "import sys; print(int(sys.argv[1]) * 111)")
    box.export_snapshot(box.snapshots.take(), tmp_path / "start.tar")
    pool = make_pool(tmp_path / "start.tar")
    for agent in ("runner", REPOSITORY / "host/wasm/agents/runner.wasm"):
        first, second = pool.map(agent, ["a.py 2", "a.py 3"])
        assert ("222" in first, "333" in second) == (True, True)


def test_no_file_is_read_through_a_link_that_a_run_made(make_pool, tmp_path):
    with Sandbox(tmp_path / "work") as box:
        box.export_snapshot(box.snapshots.take(), tmp_path / "start.tar")
        box.shell(f"ln -s {tmp_path}/start.tar start.tar")
    with pytest.raises(OSError, match="is not followed"):
        make_pool(tmp_path / "work/start.tar")
    pool = make_pool(tmp_path / "start.tar")
    with pytest.raises(OSError, match="is not followed"):
        list(pool.map(tmp_path / "work/start.tar", ["task"]))


def test_limits_are_reserved(make_pool):
    def reserved(box, task):
        import ray

        assigned = ray.get_runtime_context().get_assigned_resources()
        return assigned["CPU"], assigned["memory"]

    assert set(make_pool(max_memory=GIB).map(reserved, range(4))) == {(0.5, 2 * GIB)}


def test_a_failure_is_one_tasks_alone(make_pool):
    def work(box, task):
        if task == "crash":
            os._exit(1)
        return {"raise": lambda: box.files.read("no"), "lock": threading.Lock}.get(task, int)()

    pool = make_pool(retries=1)
    results = {each.task: each for each in pool.as_completed(work, ["raise", "lock", "crash", 0])}
    assert isinstance(results["raise"].error, FileNotFoundError)
    assert "in work" in str(results["raise"].error.__cause__)
    assert "pickle" in str(results["lock"].error)
    assert (results["crash"].error.code, results["crash"].attempts) == ("lost", 2)
    assert (results[0].value, results[0].error) == (0, None)
    with pytest.raises(FileNotFoundError):
        list(pool.map(work, [0, "raise"]))


def test_bad_input_fails_once(make_pool, tmp_path):
    with pytest.raises(TypeError, match="netwrok"):
        make_pool(netwrok="none")
    (tmp_path / "bad.tar").write_text("not a snapshot")
    with pytest.raises(ValueError, match="snapshot"):
        list(make_pool(tmp_path / "bad.tar").as_completed(lambda box, task: task, range(2)))


def test_stopping_early_ends_the_rest(make_pool, box, tmp_path):
    def work(box, task):
        hold = f"flock {tmp_path}/held sh -c 'touch {tmp_path}/started; sleep 600'"
        wait = f"until [ -e {tmp_path}/started ]; do sleep 0.05; done"
        return box.shell(hold if task else wait, timeout=0).exit_code

    results = make_pool(isolation="none").map(work, range(2))
    assert next(results) == 0
    with Sandbox(isolation="none") as probe:
        assert probe.shell(f"flock -n {tmp_path}/held true").exit_code == 1
        results.close()
        assert probe.shell(f"flock -w 60 {tmp_path}/held true").exit_code == 0


def test_the_example(nodes, capsys):
    runpy.run_path(REPOSITORY / "examples/python/ray_pool.py", run_name="__main__")
    assert capsys.readouterr().out.split()[-4:] == ["0", "1", "4", "9"]


def test_a_killed_node_loses_no_result_and_repeats_none(make_pool, nodes, box, tmp_path):
    started, (victim, _) = nodes
    doomed = victim.node_id

    def work(box, task):
        import ray

        # On the node to be killed, half of a batch is reported and the rest is still running.
        if ray.get_runtime_context().get_node_id() == doomed and task % 2:
            (tmp_path / f"stuck{task}").touch()
            time.sleep(600)
        box.shell(f"echo {task} >> log")
        return str(box.files.read("log")), ray.get_runtime_context().get_node_id()

    box.files.write("log", "start\n")
    results, stuck = [], set()
    for result in make_pool(box).as_completed(work, range(16)):
        results.append(result)
        if result.value[1] == doomed and not stuck:
            eventually(lambda: len(list(tmp_path.glob("stuck*"))) == 2)
            stuck = {int(path.name.removeprefix("stuck")) for path in tmp_path.glob("stuck*")}
            kill_node(started, victim)
    values = sorted((each.index, each.value[0]) for each in results)
    assert values == [(n, f"start\n{n}\n") for n in range(16)]
    assert stuck
    assert stuck <= {each.index for each in results if each.attempts > 1}
