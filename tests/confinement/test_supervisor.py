"""Choosing a tier, and what becomes of processes when a part of the chain dies."""

import os
import signal

import pytest
from support.box import CallError, OpenError
from support.host import eventually
from support.procfs import descendants, is_running

DAEMONS = "sleep 600 & setsid -f sleep 600; (setsid sleep 600 &)"


def start_daemons(box):
    """Returns the monitor, the launcher, the reaper and the daemons."""
    box.shell(DAEMONS)
    return eventually(lambda: len(found := descendants(box.host.pid)) == 6 and found)


@pytest.mark.parametrize("victim", ["host", "monitor", "launcher"])
def test_no_process_outlives_a_killed(each_machine, victim):
    box = each_machine.open()
    processes = start_daemons(box)
    pids = {"host": box.host.pid, "monitor": processes[0], "launcher": processes[1]}
    os.kill(pids[victim], signal.SIGKILL)
    eventually(lambda: not any(map(is_running, processes)))
    if victim != "host":
        with pytest.raises(CallError, match="^closed: .*Open the sandbox again"):
            box.shell("true")
    assert each_machine.open().shell("echo again").stdout == "again\n"


def test_no_process_outlives_a_close(each_machine):
    box = each_machine.open()
    processes = start_daemons(box)
    box.close()
    assert not any(map(is_running, processes[2:]))
    eventually(lambda: not any(map(is_running, processes)))


def test_a_cancelled_call_ends_its_tree(each_tier):
    box = each_tier.open()
    call = box.start("process.run", program={"shell": f"{DAEMONS}; touch ready; exec sleep 600"})
    eventually((box.workspace / "ready").exists)
    processes = descendants(box.host.pid)[2:]
    box.cancel(call)
    eventually(lambda: not any(map(is_running, processes)))
    assert len(processes) >= 5 and box.shell("true").exit_code == 0


# Finds the reaper and the launcher, tries each probe, and prints those that got through.
PROBE_SUPERVISOR = """
import os, signal, sys
parent = lambda pid: int(open(f"/proc/{pid}/stat").read().rpartition(")")[2].split()[1])
reaper = os.getppid()
launcher = parent(reaper)
def is_stopped(pid):
    os.kill(pid, signal.SIGSTOP)
    os.system("sleep 0.2")
    state = open(f"/proc/{pid}/stat").read().rpartition(")")[2].split()[0]
    os.kill(pid, signal.SIGCONT)
    return state == "T"
for name, probe in {
    "stop": lambda: is_stopped(launcher),
    "launcher-files": lambda: os.readlink(f"/proc/{launcher}/fd/3"),
    "reaper-files": lambda: os.readlink(f"/proc/{reaper}/fd/3"),
    "launcher-memory": lambda: open(f"/proc/{launcher}/mem", "rb"),
    "reaper-memory": lambda: open(f"/proc/{reaper}/mem", "rb"),
}.items():
    try:
        if probe():
            print(name)
    except OSError:
        pass
"""


def test_a_run_cannot_stop_or_trace_its_supervisor(each_machine):
    assert each_machine.open().output(PROBE_SUPERVISOR) == ""
    got_through = each_machine.open(isolation="none").output(PROBE_SUPERVISOR).split()
    # Where Yama is on, it keeps even an unconfined child out of its parent's memory.
    assert got_through[:3] == ["stop", "launcher-files", "reaper-files"]


@pytest.mark.parametrize("attack", ["KILL", "STOP"])
def test_signalling_the_reaper_is_no_way_out_of_a_timeout(each_tier, attack):
    box = each_tier.open()
    outcome = box.shell(f"{DAEMONS}; kill -{attack} $PPID; sleep 600", timeout_ms=1000)
    assert outcome.exit_code in (-9, 124)
    eventually(lambda: len(descendants(box.host.pid)) == 2)
    assert box.shell("echo still").stdout == "still\n"


@pytest.mark.parametrize(
    "trait, step",
    [
        ("no_userns", "make a user namespace"),
        ("no_id_map", "map the user"),
        ("no_loopback", "bring up the loopback"),
        ("masked_proc", "mount /proc"),
    ],
)
def test_a_refusal_at_any_step_leads_to_the_next_tier(make_host, trait, step):
    host = make_host(trait)
    result = host.cli("exec", "sh", "-c", "exit 7")
    assert result.returncode == 7
    assert "`landlock` tier" in result.stderr and f"cannot {step}" in result.stderr


def test_a_tier_that_was_asked_for_is_never_replaced(make_host):
    with pytest.raises(OpenError, match="cannot make a user namespace"):
        make_host("no_userns").open(isolation="namespaces")


def test_with_no_tier_nothing_runs(make_host):
    host = make_host("no_userns", "no_landlock")
    result = host.cli("exec", "touch", "ran")
    assert result.returncode == 125 and not (host.workspace / "ran").exists()
    assert "`namespaces`: cannot" in result.stderr and "`landlock`: cannot" in result.stderr
    assert host.cli("exec", "--isolation", "none", "touch", "ran").returncode == 0
    assert (host.workspace / "ran").exists()


@pytest.mark.parametrize(
    "traits, options",
    [
        (["no_landlock"], {}),
        (["no_landlock", "user"], {}),
        (["masked_proc"], {"isolation": "namespaces"}),
        (["masked_proc", "no_landlock", "user"], {}),
    ],
)
def test_namespaces_hold_without_landlock_or_proc(make_host, traits, options):
    host = make_host(*traits)
    (host.folder / "secret").write_text("canary")
    (host.workspace / ".git").mkdir()
    box = host.open(warm_start=False, **options)
    assert box.info.isolation == "namespaces"
    assert any("/proc" in notice for notice in box.info.notices) == ("masked_proc" in traits)
    assert box.output("print(open('new', 'w').write('ok'))") == "2"
    assert box.shell(f"cat {host.folder}/secret").stdout == ""
    assert "Read-only" in box.shell("touch .git/config").stderr
    assert box.shell(f"{DAEMONS}; sleep 600", timeout_ms=500).timed_out
    eventually(lambda: len(descendants(box.host.pid)) == 2)
