"""`runyard.linerun`: where its contract parts from the package, and the package itself."""

import os
import random
import subprocess

import pytest
from linerun.main import Code_Runner as Original
from runyard.linerun import Code_Runner
from support.host import eventually


@pytest.fixture
def runner(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Code_Runner(Path="./work", Venv_Path="./venv") as runner:
        yield runner


def run(runner, source):
    runner.Write_File("script.py", source)
    return runner.Run_Code("script.py")


def test_the_result_is_both_the_output_and_the_dict(runner):
    result = run(runner, "import sys; print('out'); sys.exit('err')")
    assert (result, result[:2], result["exit_code"]) == ("out\n", "ou", 1)
    assert dict(result) == {"stdout": "out\n", "stderr": "err\n", "exit_code": 1}


def test_a_workspace_must_be_empty_unless_resumed(runner, tmp_path):
    runner.Write_File("a", "kept")
    with pytest.raises(ValueError, match="Directory './work' is not empty"):
        Code_Runner("./work", "./venv")
    with pytest.raises(NotADirectoryError):
        Code_Runner("work/a", "./venv", Resume=True)
    with pytest.raises(RuntimeError, match="Failed to create virtual environment"):
        Code_Runner("other", "work/a")
    assert Code_Runner("./work", "./venv", Resume=True).Read_File("a") == "kept"


def test_three_arguments_replace_the_first_match(runner):
    runner.Write_File("a", "x x\nx\n")
    with pytest.raises(ValueError, match="Found 3 occurrences"):
        runner.Replace_In_File("a", "x", "y", AllowMultiple=False)
    runner.Replace_In_File("a", "x", "y")
    assert runner.Read_File("a") == "y x\nx\n"


def test_files_are_not_damaged(runner, tmp_path):
    runner.Write_File("a", "red\r\ngreen\r\n")
    with pytest.raises(TypeError):
        runner.Write_File("a", b"bytes")
    with pytest.raises(ValueError, match="empty"):
        runner.Replace_In_File("a", "", "-", AllowMultiple=True)
    run(runner, "import os; os.symlink(os.path.abspath('a'), 'link')")
    runner.Replace_In_File("link", "red\ngreen", "red\npink")
    assert runner.get_safe_path("link") == str(tmp_path / "work/a")
    runner.Delete_File("link")
    assert runner.All_files(r"^(?!script)") == ["a"]
    assert (tmp_path / "work/a").read_bytes() == b"red\r\npink\r\n"


def test_scripts_are_confined(tmp_path, monkeypatch):
    monkeypatch.setenv("SECRET", "1")
    (tmp_path / "canary").write_text("CANARY")
    probe = f"import os; print(os.getenv('SECRET')); print(open('{tmp_path}/canary').read())"
    with Code_Runner(tmp_path / "a", tmp_path / "va") as runner:
        assert runner.sandbox.info.network == "public"
        assert run(runner, probe) == "None\n"
        assert "EOFError" in run(runner, "input()")["stderr"]
    with Code_Runner(tmp_path / "b", tmp_path / "vb", isolation="none") as runner:
        assert "CANARY" in run(runner, probe)


def test_limits_lose_no_output_and_leave_no_child(tmp_path):
    with Code_Runner(tmp_path / "work", tmp_path / "venv", timeout=3) as runner:
        flood = run(runner, "print('FIRST' + 'x' * 3_000_000 + 'LAST')")
        assert (flood[:5], flood[-5:], flood["exit_code"]) == ("FIRST", "LAST\n", 0)
        slow = run(runner, "import os; print('early'); os.system('setsid flock held sleep 600')")
        assert (slow, slow["exit_code"]) == ("early\n", 124)
        assert slow["stderr"].endswith("\nExecution timed out after 3 seconds.")
        eventually(
            lambda: runner.sandbox.shell("test -e held && flock -n held true").exit_code == 0
        )


def test_modules_live_in_the_named_venv(index, runner, tmp_path):
    runner.Add_Module("tool")
    runner.Remove_Module("tool")
    runner.Remove_Module("absent")
    assert runner.List_Modules() == "Package Version\n------- -------\nhelper  1.0\n"
    subprocess.run([tmp_path / "venv/bin/python", "-c", "import helper"], check=True)
    with pytest.raises(RuntimeError, match="Failed to install module absent: "):
        runner.Add_Module("absent")
    assert run(Code_Runner("second", "venv"), "import helper; print(helper.VERSION)") == "1.0\n"


FILES = ["a.txt", "b.py", "d/c.txt", "d/e/f.py", ".hidden", "é $(x) -'.txt", "d/../a.txt", "./b.py"]
ODD = ["", ".", "..", "../out", "/abs", "d", "d/", "a.txt/", "a.txt/x", "a.txt/x/y", "bin", "alias"]
WORDS = ["one", "two", "o", "\n", "\n", " ", "é", "one\ntwo", "\0", "\f"]
SCRIPTS = [
    "print('hi')",
    "import sys; print('é', file=sys.stderr); sys.exit(3)",
    "import os; os.kill(os.getpid(), 9)",
    "import os; os.write(1, b'\\xffok')",
    "open('bin', 'wb').write(bytes(range(255, -1, -1)))",
    "import os; os.path.lexists('alias') or os.symlink('d', 'alias'); print(len(os.listdir()))",
    "import os; os.path.lexists('nowhere') or os.symlink('gone', 'nowhere')",
]


def random_calls(rng):
    """Calls on which the contract has the two agree: it leaves out the differences tested above."""

    def name():
        return rng.choice(FILES if rng.random() < 0.8 else ODD)

    def text(most):
        return "".join(rng.choices(WORDS, k=rng.randint(1, most)))

    for _ in range(150):
        lines = rng.randint(-1, 4), rng.choice([None, None, 0, 1, 3, 99])
        yield from rng.choice(
            [
                *[[("Write_File", name(), text(12))]] * 4,
                *[[("Replace_In_File", name(), text(1), text(3), *lines, rng.random() < 0.5)]] * 6,
                *[[("Read_File", name())]] * 2,
                [("Add_File", name())],
                [("Delete_File", name())],
                [("get_safe_path", name())],
                [("All_files", rng.choice([None, "", r"\.py$", r"(?<!d)/", "^(?!d)", "("]))],
                [("Write_File", "d/run.py", rng.choice(SCRIPTS)), ("Run_Code", "d/run.py")],
                [(rng.choice(["Add_Module", "Remove_Module"]), "-e")],
            ]
        )


def observe(runner, method, *args):
    """What a caller can rely on: the value, or the exception's type and LineRun's own messages."""
    try:
        result = getattr(runner, method)(*args)
    except Exception as error:
        kind = next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")
        return kind, str(error) if kind in (ValueError, FileNotFoundError) else None
    if method == "get_safe_path":
        return os.path.relpath(result, runner.Path)
    return {"All_files": sorted, "Run_Code": dict}.get(method, lambda value: value)(result)


def tree(folder):
    return {str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in folder.rglob("*")}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """One for all seeds, since it takes seconds to make its venv."""
    folder = tmp_path_factory.mktemp("linerun")
    return Original(str(folder / "work"), str(folder / "venv"))


@pytest.mark.parametrize("seed", range(12))
def test_random_calls_agree_with_linerun(original, seed, tmp_path):
    theirs = tmp_path / "theirs"
    original.Path = str(theirs)
    with Code_Runner(str(tmp_path / "ours"), str(tmp_path / "venv")) as ours:
        for call in random_calls(random.Random(seed)):
            assert observe(ours, *call) == observe(original, *call), call
            assert tree(tmp_path / "ours") == tree(theirs), call


def test_modules_agree_with_linerun(index, original, runner):
    def listed(runner):
        rows = [line.split() for line in runner.List_Modules().splitlines()]
        return [rows[0], *(row for row in rows[2:] if row[0] not in ("pip", "setuptools"))]

    for call in [("Add_Module", "tool"), ("Add_Module", "absent"), ("Remove_Module", "helper")]:
        assert observe(runner, *call) == observe(original, *call), call
    assert listed(runner) == listed(original) == [["Package", "Version"], ["tool", "1.0"]]
    assert runner.Run_Code("missing.py")["exit_code"] == 2
