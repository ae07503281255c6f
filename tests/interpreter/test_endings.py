"""Time limits, cancellation, crashes and restarts."""

import pytest
from support.box import CallError
from support.host import eventually

STUBBORN = "import signal, time; signal.signal(signal.SIGINT, signal.SIG_IGN)\n"
CHANNEL = "import os; channel = 100\n"


def start(box, before="", then="time.sleep(600)"):
    """Starts a long cell, and returns its call once it is under way."""
    call = box.start("interpreter.run", code=f"{before}import time; open('began', 'w')\n{then}")
    eventually((box.workspace / "began").exists)
    return call


@pytest.mark.parametrize(
    "code",
    [
        "while True: pass",
        "while True: print('x' * 9999)",
        "import subprocess; subprocess.run(['sleep', '600'])",
        "import asyncio; await asyncio.sleep(600)",
        "class A:\n    def __repr__(self):\n        while True: pass\nA()",
    ],
)
def test_a_timeout_interrupts_and_keeps_the_state(each_tier, each_python, cells, code):
    run = cells(each_tier.open(python=each_python))
    run("import asyncio, subprocess; x = 1")
    cell = run(f"print('so far')\n{code}", timeout_ms=500)
    assert cell.timed_out and not cell.restarted and cell.stdout.startswith("so far\n")
    assert "<cell 2>" in cell.error and cell.error.endswith("KeyboardInterrupt")
    assert "variables are kept" in cell.notices[0]
    assert run("x").value == "1"


def test_an_interrupted_await_does_not_go_on_later(run):
    run("import asyncio; event = asyncio.Event(); x = 1")
    assert run("await event.wait(); x = 2", timeout_ms=200).timed_out
    assert run("event.set(); await asyncio.sleep(0.05); x").value == "1"


def test_an_interrupt_hits_neither_the_start_nor_the_next_cell(run):
    for number in range(100):
        racing = run(f"import time; time.sleep({number / 25_000})", timeout_ms=1)
        after = run("for _ in range(9999): pass")
        assert not racing.restarted and (after.error, after.restarted) == (None, False)


def test_a_cell_that_ignores_the_interrupt_is_killed(run):
    cell = run(f"x = 1\n{STUBBORN}time.sleep(600)", timeout_ms=500)
    assert cell.timed_out and cell.restarted and "after it was interrupted" in cell.notices[-1]
    cell = run("x")
    assert "NameError" in cell.error and not cell.restarted


def test_cancelling_interrupts_and_keeps_the_state(box, run):
    box.cancel(start(box, "x = 1\n"))
    cell = run("x")
    assert (cell.value, cell.restarted) == ("1", False)


def test_a_restart_after_a_cancelled_call_is_told_to_the_next(box, run):
    box.cancel(start(box, STUBBORN))
    cell = run("2")
    assert cell.value == "2" and cell.restarted and "before this cell" in cell.notices[0]
    assert not run("3").restarted


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import os; os._exit(7)", "code 7"),
        ("import ctypes; ctypes.string_at(0)", "signal 11"),
        ("import os, time\nif os.fork(): os._exit(8)\ntime.sleep(600)", "code 8"),
        (CHANNEL + "os.write(channel, b'nonsense')", "malformed"),
        (CHANNEL + "os.write(channel, b'R\\xff\\xff\\xff\\xff')", "malformed"),
        (CHANNEL + "os.close(channel); import time; time.sleep(600)", "channel"),
    ],
)
def test_a_crash_restarts_and_says_why(run, code, cause):
    cell = run(f"x = 1; print('last words')\n{code}")
    assert cell.restarted and cell.stdout == "last words\n" and cause in cell.notices[-1]
    assert cause in cell.error
    cell = run("'x' in dir()")
    assert (cell.value, cell.restarted) == ("False", False)


def test_the_memory_limit_restarts_and_says_so(each_tier, cells):
    run = cells(each_tier.open(max_memory=200 << 20))
    cell = run("import time; data = b'x' * (600 << 20); time.sleep(30)")
    assert cell.restarted and "out of memory" in cell.notices[-1]
    assert run("1").value == "1"


def test_restart_forgets_and_ends_a_running_cell(box, run):
    box.call("interpreter.restart")
    call = start(box, "x = 1\n")
    box.call("interpreter.restart")
    assert call.result().restarted
    cell = run("'x' in dir()")
    assert (cell.value, cell.restarted) == ("False", False)


def test_a_python_that_cannot_start_is_an_error_with_its_words(box, run):
    site = box.output("import site; print(site.getsitepackages()[0])")
    fatal = "import os; os.write(2, b'broken venv'); os._exit(1)\n"
    box.call("files.write_text", path=f"{site}/fatal.pth", content=fatal)
    with pytest.raises(CallError, match="unavailable.*broken venv"):
        run("1")
    box.call("files.delete", path=f"{site}/fatal.pth")
    assert run("1").value == "1"
