"""The host or a supervisor is killed at a random point, and nothing acknowledged is lost."""

import contextlib
import os
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from soak.ledger import WORK, begin
from soak.size import SIZE
from support import procfs, venvs
from support.box import CallError, encode
from support.host import eventually


def kill(box, victim, chance):
    """Kills the host or any process of its supervisors, and returns all that was below the host."""
    below = procfs.descendants(box.host.pid)
    supervisors = [pid for pid in below if procfs.read(pid, "cmdline").startswith("runyard-sup")]
    with contextlib.suppress(ProcessLookupError):
        os.kill(box.host.pid if victim == "host" else chance.choice(supervisors), signal.SIGKILL)
    return below


def keep_working(ledger, steps, box, stop):
    while not stop.is_set():
        ledger.chance.choice(steps)(ledger, box)


@pytest.mark.parametrize("work", WORK)
def test_a_kill_during(each_tier, work, chance):
    box = each_tier.open()
    ledger = begin(box, chance)
    began = time.monotonic()
    for step in WORK[work]:
        step(ledger, box)
    span = 2 * (time.monotonic() - began)

    for number in range(SIZE.faults):
        victim, stop = ("host", "supervisor")[number % 2], threading.Event()
        delay = chance.uniform(0, span)
        with ThreadPoolExecutor(1) as pool:
            working = pool.submit(keep_working, ledger, WORK[work], box, stop)
            try:
                time.sleep(delay)
                below = kill(box, victim, chance)
            finally:
                stop.set()
        match working.exception():
            case ConnectionError():
                assert victim == "host"
            case CallError(code=code, message=message):
                # An install has a supervisor of its own, which may have been just starting.
                starting = code == "unavailable" and "cannot start the supervisor" in message
                assert starting or code in ("closed", "install-failed"), message
                assert victim == "supervisor", message
                assert "supervisor" in message or "killed" in message
            case _:
                working.result()
        box.close()
        eventually(lambda below=below: not any(map(procfs.is_running, below)))
        box = each_tier.open()
        ledger.audit(box)
    print(f"\n{SIZE.faults} kills in {ledger.steps} acknowledged steps")


def test_a_kill_during_the_first_open(each_tier, chance):
    """That open makes the state, the caches, the venv and a shared base."""
    host, options = each_tier, {"packages": ["tool==1.0"]}
    began = time.monotonic()
    host.open(**options).close()
    span = time.monotonic() - began

    for number in range(SIZE.faults):
        host.env["RUNYARD_HOME"] = str(host.folder / f"home-{number}")
        command = host.command("examples/serve", encode({"workspace": host.workspace, **options}))
        with subprocess.Popen(command, env=host.env, stdin=subprocess.PIPE) as opening:
            time.sleep(chance.uniform(0, span))
            opening.kill()
        with contextlib.closing(host.open(**options)) as box:
            assert venvs.shell(box, "tool") == "1.0"
