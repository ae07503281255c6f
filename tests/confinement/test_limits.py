"""Limits on a whole sandbox. Each load is bounded, so a guard that fails harms nothing."""

import pytest
from support.box import CallError
from support.host import eventually
from support.procfs import descendants

MIB = 1 << 20
HOLD = "import time; time.sleep({})"

# Each takes 400 MiB in its own way.
FILLS = {
    "private": "data = b'x' * (400 << 20)",
    "shared": "import mmap; m = mmap.mmap(-1, 400 << 20); [m.write(MIB) for _ in range(400)]",
    "memfd": "import os; f = os.memfd_create('x'); [os.write(f, MIB) for _ in range(400)]",
    "children": "import os; os.fork(); os.fork(); data = b'x' * (100 << 20)",
}


@pytest.mark.parametrize("fill", FILLS)
def test_the_memory_limit_ends_the_run_that_passes_it(each_tier, fill):
    source = f"MIB = b'x' * {MIB}; {FILLS[fill]}"
    box = each_tier.open(max_memory=256 * MIB)
    bystander = box.call("process.spawn", program={"shell": "sleep 600"})
    outcome = box.python(f"{source}; {HOLD.format(30)}")
    assert (outcome.limit, outcome.exit_code, outcome.timed_out) == ("memory", -9, False)
    assert "out of memory" in outcome.notices[0] and "256 MiB" in outcome.notices[0]
    assert box.call("process.wait", handle=bystander, wait_ms=0) is None
    assert box.output("print(1)") == "1"
    assert each_tier.open().python(f"{source}; {HOLD.format(0.6)}").exit_code == 0


def test_pages_shared_by_forks_count_once(each_tier):
    source = f"import os; data = b'x' * (100 << 20); os.fork(); os.fork(); {HOLD.format(0.6)}"
    assert each_tier.open(max_memory=256 * MIB).python(source).exit_code == 0


@pytest.mark.slow
def test_numpy_works_under_a_limit_that_still_holds(each_machine):
    box = each_machine.open(max_memory=512 * MIB, packages=["numpy"])
    assert box.output("import numpy; a = numpy.ones((500, 500)); print((a @ a)[0, 0])") == "500.0"
    outcome = box.python(f"import numpy; a = numpy.ones(1 << 27); {HOLD.format(30)}")
    assert outcome.limit == "memory"
    assert box.output("print(1)") == "1"


def test_the_process_limit_ends_the_run_that_passes_it(each_machine):
    many = "for i in $(seq 60); do setsid sleep {0} & done; sleep {0}"
    box = each_machine.open(max_processes=30)
    outcome = box.shell(many.format(30))
    assert outcome.limit == "processes" and "limit is 30" in outcome.notices[0]
    assert box.shell("echo fine").stdout == "fine\n"
    assert each_machine.open().shell(many.format(0.3)).exit_code == 0


def test_the_disk_limit_ends_runs_and_refuses_writes(each_tier):
    fill = "head -c 10M /dev/urandom > big; head -c 10M /dev/urandom > $TMPDIR/big; sleep {}"
    box = each_tier.open(max_disk=16 * MIB)
    outcome = box.shell(fill.format(30))
    assert outcome.limit == "disk" and "16 MiB" in outcome.notices[0]
    with pytest.raises(CallError, match="^no-space"):
        box.shell("true")
    with pytest.raises(CallError, match="^no-space"):
        box.call("files.write_text", path="more", content="x")
    box.call("files.delete", path="big")
    assert box.shell("echo fine").stdout == "fine\n"
    assert each_tier.open().shell(fill.format(0.3)).exit_code == 0


def test_the_disk_limit_ends_what_a_run_left_in_the_background(each_tier):
    box = each_tier.open(max_disk=16 * MIB)
    fill = "until test -e go; do sleep 0.05; done; head -c 20M /dev/urandom > big; sleep 600"
    assert box.shell(f"({fill}) &").exit_code == 0
    assert box.shell("sleep 600", timeout_ms=500).timed_out
    (box.workspace / "go").touch()
    eventually(lambda: len(descendants(box.host.pid)) == 2)
    assert (box.workspace / "big").exists()


def test_the_lifetime_ends_every_run(each_tier):
    # On a busy machine a short lifetime can be over before the runs have begun.
    for lifetime_ms in (1000, 4000, 16_000):
        box = each_tier.open(lifetime_ms=lifetime_ms)
        try:
            box.shell("sleep 600 &")
            outcome = box.shell("sleep 600")
            break
        except CallError as error:
            assert "lifetime is over" in error.message
    assert outcome.limit == "lifetime"
    with pytest.raises(CallError, match="lifetime is over"):
        box.shell("true")
    # Only the monitor and the launcher are left.
    eventually(lambda: len(descendants(box.host.pid)) == 2)


def test_the_default_timeout_can_be_set_and_lifted(host):
    box = host.open(timeout_ms=200)
    assert box.shell("sleep 0.5").timed_out
    assert not box.shell("sleep 0.5", timeout_ms=0).timed_out
    assert box.shell("true", timeout_ms=2**64 - 1).exit_code == 0
