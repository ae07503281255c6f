"""A new project builds, tests and runs by the commands in its own README."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.host import BUILD, REPOSITORY
from support.model import Model, says

INTERFACES = re.findall(r"^ +import (\w+);", (REPOSITORY / "wit/world.wit").read_text(), re.M)


def shell(script, folder, env):
    options = {"cwd": folder, "env": env, "capture_output": True, "text": True}
    ran = subprocess.run(["bash", "-ec", script], **options)
    assert ran.returncode == 0, f"{script}\n{ran.stdout}{ran.stderr}"
    return ran.stdout


@pytest.mark.slow
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("lang", ["rust", "python", "js"])
def test_a_project_follows_its_readme_through_every_interface(host, programs, lang):
    project = host.folder / "my agent"
    host.cli("new", project, "--lang", lang, check=True)
    env = {name: value for name, value in host.env.items() if name != "CARGO_TARGET_DIR"}
    env["PATH"] = f"{Path(programs('runyard')).parent}{os.pathsep}{env['PATH']}"
    # Cargo keeps the built dependencies here, so that a later run is quick.
    env["CARGO_BUILD_BUILD_DIR"] = str(BUILD.parent / "templates")
    if lang == "rust":
        # As the README says. Without rustup, the build tells whether the target is there.
        shell("rustup target add wasm32-wasip2 || true", project, env)

    build, test, run = re.findall(r"```sh\n(.*?)\n```", (project / "README.md").read_text(), re.S)
    shell(build, project, env)
    shell(test, project, env)
    with Model(says("It moves spaces.")) as model:
        answer = shell(f"{run} {' '.join(model.flags)} --record trace.jsonl", project, env)
    assert answer == "a.py has 1 statements. It moves spaces.\n"
    assert "+print(6*7)" in model.bodies[0]["messages"][0]["content"]
    assert (project / "work/a.py").read_text() == "print(6*7)\n"
    lines = map(json.loads, (project / "trace.jsonl").read_text().splitlines())
    used = {line["method"].split(".")[0] for line in lines if "result" in line and "method" in line}
    assert used >= set(INTERFACES) - {"tools"}

    if lang == "python":
        shell(".venv/bin/componentize-py -d wit -w agent bindings bindings", project, env)
        mypy = f"MYPYPATH=bindings {sys.executable} -m mypy --strict --follow-imports silent"
        shell(f"{mypy} app.py runyard_guest", project, env)


def test_a_project_stands_alone_and_overwrites_nothing(host):
    (host.workspace / ".git").mkdir()
    host.cli("new", ".", check=True)
    assert (host.workspace / "Cargo.toml").exists() and (host.workspace / ".gitignore").exists()
    assert not any(path.is_symlink() for path in host.workspace.rglob("*"))
    for contract in (REPOSITORY / "wit").iterdir():
        copy = host.workspace / "runyard-guest/wit" / contract.name
        assert copy.read_text() == contract.read_text()

    (host.workspace / "README.md").write_text("mine")
    for taken, reason in (".", "not empty"), ("README.md", "cannot use"):
        ran = host.cli("new", taken, "--lang", "js")
        assert ran.returncode == 1 and reason in ran.stderr
    assert (host.workspace / "README.md").read_text() == "mine"
