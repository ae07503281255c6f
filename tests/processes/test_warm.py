"""A warm start must behave as a cold one. Each program runs both ways, and the results must agree."""

# ruff: noqa: E501

import time

import pytest
from support.box import OpenError
from support.host import eventually
from support.procfs import has_waiting_python

# A warm Python has the command line with which it began to wait.
IS_WARM = "open('was-warm', 'w').write(str(b'posix' + b\"').read\" in open('/proc/self/cmdline', 'rb').read()))\n"

PROGRAMS = {
    "main": "import sys\nprint(sorted(globals()), __name__, globals().get('__file__'), __spec__ and __spec__.name, type(__loader__), sys.modules['__main__'].__dict__ is globals())",
    "arguments": "import sys; print(sys.argv, sys.orig_argv, sys.path, sys.flags, sys.executable)",
    "environment": "import os, re; print(sorted(k for k in os.environ), os.getcwd(), os.listdir('/proc/self/fd'))",
    "input": "import sys; print(sys.stdin.read(), sys.stdin.isatty(), sys.stdout.encoding)",
    "modules": "import sys; print(sorted(set(sys.modules) - {'linecache'}))",
    "traceback": "def inner():\n    1 / 0\ntry:\n    inner()\nexcept Exception as error:\n    raise ValueError('outer') from error",
    "hook": "import sys, traceback\nsys.excepthook = lambda *info: traceback.print_exception(*info)\n[][0]",
    "shadowed": "isinstance = BaseException = SystemExit = sys = None\nraise KeyError(1)",
    "exit-code": "import sys; sys.exit(7)",
    "exit-text": "raise SystemExit('why')",
    "interrupt": "raise KeyboardInterrupt",
    "warning": "import warnings; warnings.warn('old', DeprecationWarning)",
    "atexit": "import atexit, threading, time\natexit.register(print, 'atexit')\nthreading.Thread(target=lambda: (time.sleep(0.1), print('thread'))).start()",
    "finalisers": "class A:\n    def __del__(self): print('del')\na = A()\nunclosed = open('/dev/stdout', 'w')\nunclosed.write('flushed')",
    "signals": "import signal; print([signal.getsignal(n) for n in (2, 13, 15)], signal.pthread_sigmask(0, []))",
    "multiprocessing": "import multiprocessing\nif __name__ == '__main__':\n    for method in ('fork', 'spawn', 'forkserver'):\n        with multiprocessing.get_context(method).Pool(1) as pool: print(pool.map(abs, [-1]))\n    open('was-warm', 'w').write(WARM)",
}  # fmt: skip


def run_warm(box, program, **options):
    """Runs a program that begins with IS_WARM until it starts warm."""

    def attempt():
        outcome = box.run(program, **options)
        return (box.workspace / "was-warm").read_text() == "True" and outcome

    return eventually(attempt)


def result(outcome):
    return outcome.stdout, outcome.stderr, outcome.exit_code


@pytest.mark.parametrize("kind", ["file", "module", "source"])
def test_warm_and_cold_agree(host, each_python, kind):
    cold, warm = host.open(python=each_python, warm_start=False), host.open(python=each_python)
    (host.workspace / "sub").mkdir()
    for name, body in PROGRAMS.items():
        source = IS_WARM + "WARM = open('was-warm').read()\n" + body
        (host.workspace / "sub/program.py").write_text(source)
        program = {kind: {"file": "sub/program.py", "module": "sub.program"}.get(kind, source)}
        options = {"args": ["-x", "é b", ""], "input": b"given\n" if name == "input" else None}
        expected = result(cold.run(program, **options))
        assert (host.workspace / "was-warm").read_text() == "False"
        assert result(run_warm(warm, program, **options)) == expected, name


def test_what_cannot_start_fails_as_when_cold(each_tier):
    cold, warm = each_tier.open(warm_start=False), each_tier.open()
    files = {
        "syntax.py": b"def (",
        "latin.py": b"# caf\xe9",
        "nul.py": b"\0",
        "app/__main__.py": b"print(1)",
    }
    (each_tier.workspace / "app").mkdir()
    for name, content in files.items():
        (each_tier.workspace / name).write_bytes(content)
    programs = [{"file": name} for name in [*files, "app", "missing.py"]]
    for program in [*programs, {"module": "missing"}, {"source": "def ("}]:
        run_warm(warm, {"source": IS_WARM})
        assert result(warm.run(program)) == result(cold.run(program))


def test_each_run_has_fresh_randomness_and_its_own_limits(each_tier):
    box = each_tier.open(preload=["random"])
    source = {"source": IS_WARM + "import random; print(random.random(), hash('a'))"}
    first, second = (run_warm(box, source).stdout.split() for _ in range(2))
    assert first[0] != second[0] and first[1] != second[1]
    noisy = {"source": IS_WARM + "import os; os.write(2, b'x' * 99)"}
    outcome = run_warm(box, noisy, max_output=10, merge_output=True)
    assert (outcome.dropped_bytes, outcome.stderr) == (89, "")


def test_a_warm_runs_clock_starts_with_the_run(each_tier):
    box = each_tier.open()
    run_warm(box, {"source": IS_WARM})
    eventually(lambda: has_waiting_python(box.host.pid))
    # The Python waits for longer than its time limit, and must still get all of that.
    assert box.shell("sleep 600", timeout_ms=1000).timed_out
    began = time.monotonic()
    outcome = box.python("import time; time.sleep(600)", timeout_ms=1000)
    elapsed_ms = 1000 * (time.monotonic() - began)
    assert outcome.timed_out and 1000 <= outcome.duration_ms <= elapsed_ms


def test_a_run_reports_only_the_refusals_of_its_own_time(each_tier):
    def fetch(name):
        return f"import urllib.request as u\ntry: u.urlopen('http://{name}/')\nexcept OSError: pass"

    def refused(outcome):
        return [name for name in ("first.test", "second.test") if name in str(outcome.notices)]

    box = each_tier.open(network="none")
    ended = box.call("process.spawn", program={"shell": "true"})
    box.call("process.wait", handle=ended, wait_ms=None)
    run_warm(box, {"source": IS_WARM})
    eventually(lambda: has_waiting_python(box.host.pid))
    assert refused(box.python(fetch("first.test"), env=[["COLD", "1"]])) == ["first.test"]
    assert refused(box.python(IS_WARM + fetch("second.test"))) == ["second.test"]
    assert (box.workspace / "was-warm").read_text() == "True"
    assert box.call("process.wait", handle=ended, wait_ms=None).notices == []


def test_the_output_cap_holds_from_the_first_byte(host):
    box = host.open()
    for _ in range(20):
        outcome = box.python("import os; os.write(1, b'x' * 3000)", max_output=1000)
        assert outcome.dropped_bytes == 2000
        eventually(lambda: has_waiting_python(box.host.pid))


def test_a_change_a_moment_ago_is_seen(each_tier):
    box = each_tier.open(preload=["library"])
    site = box.output("import site; print(site.getsitepackages()[0])")
    for version in range(3):
        run_warm(box, {"source": IS_WARM})
        box.call("files.write_text", path="local.py", content=f"value = {'1' * (version + 1)}")
        assert box.output("import local; print(local.value)") == "1" * (version + 1)
        run_warm(box, {"source": IS_WARM})
        box.shell(f"echo 'value = {'2' * (version + 1)}' > {site}/library.py")
        assert box.output("import library; print(library.value)") == "2" * (version + 1)
        run_warm(box, {"source": IS_WARM})
        box.shell(f"echo 'import sys; sys.mark = {version}' > {site}/mark.pth")
        assert box.output("import sys; print(sys.mark)") == str(version)
    loaded = {"source": IS_WARM + "import sys; print('library' in sys.modules)"}
    assert run_warm(box, loaded).stdout == "True\n"


def test_other_variables_start_cold_and_a_killed_python_is_replaced(each_tier):
    box = each_tier.open()
    run_warm(box, {"source": IS_WARM})
    assert box.output(IS_WARM + "print(__debug__)", env=[["PYTHONOPTIMIZE", "1"]]) == "False"
    others = "for reaper in $(pgrep -P $(ps -o ppid= $PPID | xargs)); do [ $reaper = $PPID ] || pgrep -P $reaper; done"
    waiting = eventually(lambda: box.shell(others).stdout.strip())
    assert box.shell(f"kill -9 {waiting}").exit_code == 0
    assert box.output(IS_WARM + "print(1)") == "1"
    assert (box.workspace / "was-warm").read_text() == "False"
    run_warm(box, {"source": IS_WARM})


def test_preload_takes_only_module_names(host):
    with pytest.raises(OpenError, match="give a module's name"):
        host.open(preload=["os; print(1)"])
