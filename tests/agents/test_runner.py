"""The built-in agent `runner`."""

import json
import shutil
import subprocess

import pytest
from support.host import REPOSITORY
from support.wheels import sdist

INLINE = '# /// script\n# dependencies = [\n#   "alpha>=1",\n# ]\n# ///\n'
USES_ALPHA = "import alpha\nprint(alpha.VERSION)\n"


def run(host, source, task="main.py", *flags):
    (host.workspace / "main.py").write_bytes(source.encode())
    return host.cli("run", "runner", task, *flags)


def test_it_passes_arguments_and_names_the_files_made(each_tier):
    (each_tier.workspace / "untouched.txt").write_text("old")
    source = "import os, sys\nprint(sys.argv[1:])\nos.mkdir('out')\nopen('out/a', 'w').write('abc')"
    ran = run(each_tier, source, "main.py --name 'two words' $HOME")
    assert ran.stdout == "['--name', 'two words', '$HOME']\n\nFiles made:\n  out/a (3 bytes)\n"
    assert ran.returncode == 0
    assert "Running main.py" in ran.stderr


def test_a_name_with_spaces_needs_no_second_quotes(host):
    (host.workspace / "Bob's plot.py").write_text("print('ran')")
    assert host.cli("run", "runner", "Bob's plot.py").stdout == "ran\n"


@pytest.mark.parametrize("start, line_end", [("#!/bin/python\n", "\n"), ("\ufeff", " \r\n")])
def test_inline_metadata_comes_before_a_requirements_file(host, index, start, line_end):
    index.add("alpha", "1.5")
    (host.workspace / "requirements.txt").write_text("not-on-the-index\n")
    ran = run(host, start + (INLINE + USES_ALPHA).replace("\n", line_end))
    assert (ran.stdout, ran.returncode) == ("1.5\n", 0), ran.stderr
    assert "Installing alpha>=1" in ran.stderr


@pytest.mark.parametrize(
    "wanted, fits", [(">=3.8, !=3.9.*", True), (">=3.99", False), ("<3", False)]
)
def test_a_script_runs_only_on_a_python_that_it_asks_for(host, index, wanted, fits):
    index.add("alpha")
    ran = run(host, INLINE.replace("# dep", f'# requires-python = "{wanted}"\n# dep') + USES_ALPHA)
    assert (ran.returncode == 0, bool(index.requests)) == (fits, fits), ran.stderr
    assert fits or f"requires Python {wanted}, and the sandbox has 3." in ran.stderr


def test_packages_are_there_when_the_workspace_is_opened_again(host, index):
    index.add("alpha")
    assert run(host, INLINE + USES_ALPHA).returncode == 0
    for flag in (["--network", "none"], ["--deny", "packages"]):
        assert host.cli("run", "runner", "main.py", *flag).stdout == "1.0\n"


def test_the_requirements_beside_the_script_come_first(host, index):
    index.add("alpha")
    (host.workspace / "requirements.txt").write_text("not-on-the-index\n")
    (host.workspace / "app").mkdir()
    (host.workspace / "app/requirements.txt").write_text("alpha\n")
    (host.workspace / "app/main.py").write_text(USES_ALPHA)
    assert host.cli("run", "runner", "app/main.py").stdout == "1.0\n"


def test_missing_modules_are_installed_under_their_real_names(host, index):
    index.add("scikit-learn", files={"sklearn/__init__.py": "", "sklearn/svm.py": ""})
    index.add("pillow", files={"PIL.py": ""})
    ran = run(host, "import sklearn.svm\nimport PIL\nprint('both')")
    assert (ran.stdout, ran.returncode) == ("both\n", 0), ran.stderr


def test_an_unknown_module_is_never_guessed(host, index):
    index.add("alpha")
    ran = run(host, USES_ALPHA)
    assert ran.returncode == 1
    assert "`alpha` is not an import that runner knows" in ran.stderr
    assert not index.requests


def test_a_missing_module_is_not_built_from_source(host, index):
    index.publish("pillow", *sdist("pillow"))
    ran = run(host, "import PIL")
    assert ran.returncode == 1
    assert "Installing pillow failed" in ran.stderr


def test_a_package_that_does_not_help_is_installed_once(host, index):
    index.add("numpy", files={"numpy/__init__.py": ""})
    ran = run(host, "import numpy.gone")
    assert "numpy is installed, but has no module `numpy.gone`" in ran.stderr
    assert (ran.stderr.count("Installing"), ran.returncode) == (1, 1)


def test_the_retries_are_bounded(host):
    """A mock plays a script that misses another well-known module each time."""
    names = ["arrow", "black", "click", "dask", "emoji", "flask", "gensim"]
    names += ["httpx", "idna", "jax", "keras", "lxml", "mako"]
    steps = [
        {"method": "files.read_text", "result": {"content": "", "encoding": "utf-8"}},
        {"method": "files.stat", "error": {"code": "not-found", "message": "no"}},
        {"method": "files.list", "result": []},
    ]
    for name in names:
        stderr = f"ModuleNotFoundError: No module named '{name}'"
        steps.append({"method": "process.run", "result": {"exit_code": 1, "stderr": stderr}})
        steps.append({"method": "packages.add", "result": [{"name": name, "version": "1"}]})
    steps[-1] = {"method": "files.list", "result": []}
    header = {"runyard_trace": 2, "task": "a.py", "ignore_log": True}
    (host.workspace / "mock").write_text("\n".join(map(json.dumps, [header, *steps])))
    replayed = host.cli("replay", "runner", "mock", "--json", check=True)
    assert "`mako` is missing too, after 12 installs" in json.loads(replayed.stdout)["err"]


@pytest.mark.parametrize(
    "source, task, words",
    [
        ("print('before'); 1 / 0", "main.py", "ZeroDivisionError"),
        ("", "other.py", "other.py: no such file"),
        ("", "", "the task is a script's path"),
        ("", "main.py 'open", "a quote is not closed"),
        ("# /// script\n# dependencies = 'x'\n# ///\n", "main.py", "metadata is not valid"),
        ("# /// script\n# requires-python = 'new'\n# ///\n", "main.py", "metadata is not valid"),
        ("# /// script\n# dependencies = []\n", "main.py", "needs a closing"),
        ("# /// script\n# dependencies = ['--pre']\n# ///\n", "main.py", "--pre"),
    ],
)
def test_a_failure_is_an_err_and_exit_code_1(host, source, task, words):
    ran = run(host, source, task, "--json", "--quiet")
    assert words in json.loads(ran.stdout)["err"]
    assert ran.returncode == 1


def test_a_time_limit_is_named(host):
    ran = run(host, "import time; time.sleep(60)", "main.py", "--timeout", "0.5")
    assert "main.py was ended by the time limit" in ran.stderr


@pytest.mark.slow
def test_the_penguins_example(host, real_index):
    example = REPOSITORY / "examples/penguins"
    shutil.copytree(example, host.folder / "penguins", ignore=shutil.ignore_patterns("*.png"))
    ran = host.cli("run", "runner", "analysis.py", "--workspace", "penguins", cwd=host.folder)
    assert ran.returncode == 0, ran.stderr
    assert ran.stdout.splitlines()[3].split() == ["Gentoo", "123", "47.5", "217.2", "5076.0"]
    assert "Files made:\n  penguins.png" in ran.stdout
    assert (host.folder / "penguins/penguins.png").read_bytes().startswith(b"\x89PNG")


def test_the_embedding_example(host):
    printed = subprocess.check_output(host.command("embedding"), env=host.env, text=True)
    assert printed == "The median order of acme is 100.0\n"
