"""A new agent builds, tests and runs by the commands in its own README.

A build is costly, so each project gets a few more tasks before its first, and one test tries them.
"""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
import runyard
from support.host import REPOSITORY
from support.model import Model, says
from support.projects import Project
from support.servers import wheel

INTERFACES = re.findall(r"^ +import (\w+);", (REPOSITORY / "wit/world.wit").read_text(), re.M)
WRONG_ARGUMENTS = """\
TypeError: stat(): path must be str, not int
TypeError: write_bytes(): content must be bytes, not str
TypeError: run(): program must be File or Module or Source or Shell or Exec, not str
TypeError: run(): program.value must be str, not None
TypeError: run(): args[1] must be str, not int
TypeError: run(): env[0] must have 2 items, not 3
TypeError: run(): timeout_ms must be int or None, not float
TypeError: chat(): messages[0].tool_calls[0].arguments must be str, not dict
ValueError: kill(): handle must be from 0 to 4294967295
ValueError: replace(): edits[0].start_line must be from 0 to 18446744073709551615
UnicodeEncodeError: """


def follow_readme(project):
    build, test, run = project.commands
    project.shell(build)
    project.shell(test)
    with Model(says("It moves spaces.")) as model:
        answer = project.shell(f"{run} {' '.join(model.flags)} --record trace.jsonl")
    assert answer == "a.py has 1 statements. It moves spaces.\n"
    assert "+print(6*7)" in model.bodies[0]["messages"][0]["content"]
    assert (project.folder / "work/a.py").read_text() == "print(6*7)\n"
    lines = map(json.loads, (project.folder / "trace.jsonl").read_text().splitlines())
    used = {line["method"].split(".")[0] for line in lines if "result" in line and "method" in line}
    assert used >= set(INTERFACES) - {"tools", "user"}


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_a_rust_agent_follows_its_readme_and_a_panic_names_its_line(host, programs, python_box):
    project = Project(host, programs, "rust")
    line = project.insert("src/lib.rs", "files::stat", 'assert!(task != "crash", "on purpose");')
    follow_readme(project)

    agent = project.folder / "target/wasm32-wasip2/release/agent.wasm"
    told = rf"src/lib.rs:{line}:\d+:\non purpose"
    error = json.loads(host.cli("run", agent, "crash", "--json").stdout)["error"]
    assert re.search(told, error["message"]), error
    with pytest.raises(runyard.Error, match=told):
        python_box.run_agent(agent, "crash")


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_a_js_agent_follows_its_readme_and_a_throw_names_its_line(host, programs, python_box):
    project = Project(host, programs, "js")
    (project.folder / "fail.js").write_text(
        'export function fail() {\n  // A comment.\n\n  throw new Error("on purpose");\n}\n'
    )
    project.insert("agent.js", "export const run", 'import { fail } from "./fail.js";')
    line = project.insert("agent.js", "files.stat", '  if (task === "crash") fail();')
    follow_readme(project)

    agent = project.folder / "agent.wasm"
    told = rf"Error: on purpose\nfail@fail.js:4\n.*@agent.js:{line}\n"
    ran = host.cli("run", agent, "crash")
    assert ran.returncode == 1 and re.search(told, ran.stderr), ran.stderr
    with pytest.raises(runyard.Error, match=told):
        python_box.run_agent(agent, "crash")


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_a_python_agent_follows_its_readme_checks_types_bundles_and_rebuilds_alike(host, programs):
    project = Project(host, programs, "python")
    name, content = wheel("alpha", "1.5")
    (project.folder / name).write_bytes(content)
    project.insert("requirements.txt", "componentize-py", f"./{name}")
    shutil.copy(Path(__file__).with_name("probes.py"), project.folder)
    project.insert("app.py", "from runyard_guest", "from probes import TASKS")
    project.insert("app.py", "task.strip()", "    if task in TASKS: return TASKS[task]()")
    follow_readme(project)

    agent, trace = project.folder / "agent.wasm", host.folder / "ordered.jsonl"
    ran = host.cli("run", agent, "wrong arguments")
    assert ran.stdout.startswith(WRONG_ARGUMENTS), ran.stdout + ran.stderr
    assert "answer must be str, not None" in host.cli("run", agent, "wrong answer").stderr
    assert host.cli("run", agent, "dependency").stdout == "1.5\n"

    words = host.cli("run", agent, "ordered", "--record", trace, check=True).stdout
    agent.unlink()
    project.shell(project.commands[0])
    replayed = host.cli("replay", agent, trace)
    assert (replayed.returncode, replayed.stdout) == (0, words), replayed.stderr

    project.shell(".venv/bin/componentize-py -d wit -w agent bindings bindings")
    shutil.copy(REPOSITORY / "guest-sdk/templates/python/app.py", project.folder)
    mypy = f"MYPYPATH=bindings {sys.executable} -m mypy --strict --follow-imports silent"
    project.shell(f"{mypy} app.py runyard_guest")


def test_a_project_stands_alone_and_overwrites_nothing(host):
    (host.workspace / ".git").mkdir()
    host.cli("new", ".", check=True)
    assert (host.workspace / "Cargo.toml").exists() and (host.workspace / ".gitignore").exists()
    assert not any(path.is_symlink() for path in host.workspace.rglob("*"))
    for contract in (REPOSITORY / "wit").iterdir():
        copy = host.workspace / "runyard-guest/wit" / contract.name
        assert copy.read_text() == contract.read_text()

    (host.workspace / "README.md").write_text("mine")
    for taken, reason in (".", "not empty"), ("README.md", "not a folder"):
        ran = host.cli("new", taken, "--lang", "js")
        assert ran.returncode == 1 and reason in ran.stderr
    assert (host.workspace / "README.md").read_text() == "mine"
