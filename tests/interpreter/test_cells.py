"""What a cell returns."""

import pytest
from support.box import CallError
from support.host import eventually


def test_variables_last_and_the_last_expression_is_the_value(run):
    assert run("x = 20").value is None
    assert run("x += 1\nx * 2").value == "42"
    assert run("_ + 1").value == "43"
    assert run("'é語'").value == "'é語'"
    for quiet in "", "# a comment", "None", "x;":
        cell = run(quiet)
        assert (cell.value, cell.error, cell.restarted, cell.notices) == (None, None, False, [])


def test_streams_hold_subprocesses_and_c_code_in_order(run):
    cell = run(
        "import ctypes, os, sys\n"
        "print('python'); os.system('echo shell; echo oops >&2')\n"
        "ctypes.CDLL(None).printf(b'c'); print('late', file=sys.stderr)"
    )
    assert (cell.stdout, cell.stderr) == ("python\nshell\nc", "oops\nlate\n")
    assert run("1").stdout == ""


def test_output_from_between_cells_goes_to_the_next_and_never_blocks(box, run):
    run(
        "import os, threading, time\n"
        "def flood():\n"
        "    while not os.path.exists('go'): time.sleep(0.01)\n"
        "    print('FIRST' + 'x' * 5_000_000 + 'LAST'); open('done', 'w').close()\n"
        "threading.Thread(target=flood).start()"
    )
    (box.workspace / "go").touch()
    eventually((box.workspace / "done").exists)
    cell = run("1")
    assert cell.truncated and cell.stdout.startswith("FIRST") and cell.stdout.endswith("LAST\n")


def test_each_cell_has_its_own_cap(run):
    cell = run("print('<' + 'x' * 1000 + '>', end='')", max_output=10)
    assert (cell.stdout, cell.truncated) == ("<xxxx\n[... 992 bytes dropped ...]\nxxxx>", True)
    cell = run("print('x' * 2_000_000, end='')", max_output=3_000_000)
    assert (len(cell.stdout), cell.truncated) == (2_000_000, False)


def test_a_huge_value_keeps_its_ends(run):
    cell = run("'<' + '語' * 3_000_000 + '>'", max_output=5000)
    assert cell.truncated and not cell.restarted and len(cell.value.encode()) <= 5000
    assert cell.value.startswith("'<語") and cell.value.endswith("語>'")


def test_a_traceback_has_only_the_users_frames(box, run):
    (box.workspace / "mine.py").write_text("import json\ndef load():\n    json.loads('{')\n")
    run("import mine\ndef f():\n    mine.load()")
    error = run("try:\n    f()\nexcept ValueError as e:\n    raise KeyError('k') from e").error
    files = [line.split('"')[1] for line in error.splitlines() if line.startswith("  File")]
    assert files == ["<cell 2>", "<cell 1>", f"{box.info.workdir}/mine.py", "<cell 2>"]
    assert "mine.load()" in error and "JSONDecodeError" in error
    assert error.endswith("KeyError: 'k'")


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("def f(:", "SyntaxError"),
        ("x = 2\nawait", "SyntaxError"),
        ("'\0'", "null bytes"),
        ("import sys; sys.exit(3)", "SystemExit: 3"),
        ("input()", "EOFError"),
        ("def f(): f()\nf()", "RecursionError"),
        ("raise ValueError('\\ud800')", "ValueError: \\ud800"),
        ("class A:\n    def __repr__(self): 1 / 0\nA()", "ZeroDivisionError"),
        ("class E(Exception):\n    def __str__(self): 1 / 0\nraise E", "E: <"),
        ("import signal; signal.raise_signal(signal.SIGINT)", "KeyboardInterrupt"),
        ("import sys; sys.stdout.close(); sys.stderr = None; 1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_failing_cell_keeps_the_state(host, cells, code, expected):
    run = cells(host.open())
    run("x = 1")
    cell = run(code)
    assert expected in cell.error and len(cell.error) < 1000 and not cell.restarted
    assert run("x").value == "1"


def test_top_level_await_shares_one_loop_and_leaves_room_for_asyncio_run(run):
    run(
        "import asyncio\ntask = asyncio.create_task(asyncio.sleep(0.05, 7))\nawait asyncio.sleep(0)"
    )
    assert run("asyncio.run(asyncio.sleep(0, 'own'))").value == "'own'"
    assert run("await task").value == "7"
    assert run("await asyncio.to_thread(int, 'x')").error.count("File") == 1


def test_a_fork_does_not_answer(run):
    cell = run("import os\npid = os.fork()\npid > 0")
    assert (cell.value, cell.restarted) == ("True", False)
    assert run("os.waitpid(pid, 0)[1]").value == "0"
    cell = run("if not os.fork(): raise SystemExit(5)\nos.waitstatus_to_exitcode(os.wait()[1])")
    assert (cell.value, cell.restarted) == ("5", False)


def test_functions_of_cells_can_be_pickled_for_a_pool(run):
    run("def square(n): return n * n")
    run("import multiprocessing; pool = multiprocessing.get_context('fork').Pool(2)")
    assert run("pool.map(square, [2, 3])").value == "[4, 9]"


def test_workspace_modules_import_at_once_and_shadow_nothing(host, each_python, cells):
    box = host.open(python=each_python)
    run = cells(box)
    for name in "ast", "signal", "traceback", "token", "email", "csv":
        (box.workspace / f"{name}.py").write_text("raise SystemExit('shadowed')")
    for number in range(20):
        (box.workspace / f"m{number}.py").write_text(f"n = {number}")
        assert run(f"import m{number}; m{number}.n").value == str(number)
    assert run("[name for name in dir() if name[0] not in '_m']").value == "[]"


def test_a_path_file_added_meanwhile_is_followed(box, run):
    site = run("import site; print(site.getsitepackages()[0], end='')").stdout
    box.call("files.write_text", path="src/late.py", content="n = 5")
    assert "ModuleNotFoundError" in run("import late").error
    box.call("files.write_text", path=f"{site}/late.pth", content=f"{box.info.workdir}/src\n")
    assert run("import late; late.n").value == "5"


def test_it_leaves_nothing_in_the_workspace_or_the_venv(box, run):
    before = box.call("packages.list")
    assert run("1").value == "1"
    assert box.call("packages.list") == before and not list(box.workspace.iterdir())


def test_calls_at_once_each_get_their_own_result(box):
    calls = [box.start("interpreter.run", code=f"print({n}); {n}") for n in range(30)]
    results = [(call.result().stdout, call.result().value) for call in calls]
    assert results == [(f"{n}\n", str(n)) for n in range(30)]


def test_a_cell_is_confined(each_tier, cells):
    canary = each_tier.folder / "canary"
    canary.write_text("secret")
    code = f"open({str(canary)!r}).read()"
    box = each_tier.open()
    assert cells(box)(code).value is None
    box.close()
    assert cells(each_tier.open(isolation="none"))(code).value == "'secret'"


def test_a_refused_host_is_named_in_its_own_cell_only(run):
    cell = run("import urllib.request; urllib.request.urlopen('http://no.test/')")
    assert cell.error and any("no.test" in notice for notice in cell.notices)
    assert run("1").notices == []


def test_denying_process_denies_the_interpreter(host, cells):
    with pytest.raises(CallError, match="denied"):
        cells(host.open(deny=["process"]))("1")
