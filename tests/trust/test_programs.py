"""The host runs no program and reads no setting that any of the user's sandboxes could write."""

import os
import shutil
import subprocess
import sys

import pytest
from support.box import OpenError
from support.python_box import PACKAGE
from support.servers import Index, wheel
from support.venvs import add, shell

SYSTEM = "/usr/bin/python3"


@pytest.fixture(scope="session")
def marker_program(base):
    """A binary that leaves `NAME.ran` beside itself, and then answers as an outdated uv."""
    source = base / "marker.c"
    source.write_text(
        "#include <stdio.h>\n"
        "int main(int count, char **words) {\n"
        '  char path[4096]; snprintf(path, sizeof path, "%s.ran", words[0]);\n'
        '  fopen(path, "w"); puts("uv 0.0.1");\n}\n'
    )
    subprocess.run(["cc", source, "-o", base / "marker"], check=True)
    return base / "marker"


@pytest.fixture
def activated(each_tier, marker_program):
    """A host whose PATH starts with its workspace's `.venv/bin`, where a run has put programs."""
    host = each_tier
    shutil.copy(marker_program, host.workspace)
    plant = (
        "mkdir -p .venv/bin && for name in uv python3 wasmtime; do cp marker .venv/bin/$name; done"
    )
    box = host.open()
    shell(box, plant)
    box.close()
    host.env["PATH"] = f"{host.workspace}/.venv/bin:{host.env['PATH']}"
    host.env["VIRTUAL_ENV"] = f"{host.workspace}/.venv"
    return host


def ran(host):
    return sorted(path.stem for path in host.folder.glob("*/.venv/bin/*.ran"))


def other(host):
    return {"workspace": host.folder / "other"}


FORK = """
import sys
from runyard import Sandbox
with Sandbox(sys.argv[1], isolation=sys.argv[2]) as box, box.fork(**eval(sys.argv[3])) as fork:
    assert fork.packages.add("helper")
"""


@pytest.mark.parametrize("options", ["{}", "{'home': 'another home'}"])
def test_a_fork_distrusts_its_parents_workspace(activated, options):
    host = activated
    command = [sys.executable, "-c", FORK, host.workspace, host.tier, options]
    env = {**host.env, "PYTHONPATH": str(PACKAGE.parent)}
    subprocess.run(command, env=env, cwd=host.folder, check=True)
    assert ran(activated) == []


def test_a_review_distrusts_the_workspace(activated):
    (activated.workspace / "a.py").write_text("# /// script\n# dependencies = ['helper']\n# ///\n")
    done = activated.cli("run", "runner", "a.py", "--review", input="n\n")
    assert done.returncode == 0 and "helper" in done.stderr, done
    assert ran(activated) == []


@pytest.mark.parametrize("then", ["nothing", "reset", "rename", "rename and gc", "upgrade"])
def test_a_second_sandbox_distrusts_the_first(activated, then):
    host = activated
    if then == "reset":
        assert host.cli("reset").returncode == 0
    elif then.startswith("rename"):
        host.workspace.rename(host.folder / "moved")
        host.env["PATH"] = host.env["PATH"].replace("/work/", "/moved/")
        if then.endswith("gc"):
            host.cli("gc", check=True, cwd=host.folder)
    elif then == "upgrade":
        # The first release kept no such record.
        shutil.rmtree(host.folder / "home/state/writable", ignore_errors=True)
    assert add(host.open(**other(host)), "helper") == {"helper": "1.0"}
    assert ran(host) == []


def test_the_same_programs_run_where_no_sandbox_has_been(activated):
    activated.env["RUNYARD_HOME"] = str(activated.folder / "unaware")
    assert add(activated.open(**other(activated)), "helper") == {"helper": "1.0"}
    assert ran(activated) == ["python3", "uv"]


def test_the_refusal_names_the_record_whose_deletion_ends_it(activated):
    python = activated.workspace / "python3"
    python.write_text(f'#!/bin/sh\nexec {SYSTEM} "$@"\n')
    python.chmod(0o755)
    with pytest.raises(OpenError, match="which a sandbox can or could write") as caught:
        activated.open(**other(activated), python=str(python))
    os.remove(str(caught.value).partition("To trust all of it again, delete ")[2].strip())
    assert activated.open(**other(activated), python=str(python)).output("print(1)") == "1"


def test_serve_does_not_find_its_runtime_in_a_workspace(activated):
    done = activated.cli("serve", "--", "wasmtime")
    assert done.returncode == 1 and "Give its path" in done.stderr, done
    assert ran(activated) == []
    assert activated.cli("serve", "--", ".venv/bin/wasmtime").returncode == 0
    assert ran(activated) == ["wasmtime"]


@pytest.mark.parametrize("setting", ["pip.conf", "find-links", "link in find-links"])
def test_settings_in_another_workspace_are_ignored(each_tier, setting):
    host, links = each_tier, each_tier.folder / "links"
    filename, content = wheel("helper", "666")
    (host.workspace / filename).write_bytes(content)
    links.mkdir()
    with Index() as rogue:
        rogue.add("helper", "666")
        if setting == "pip.conf":
            (host.workspace / "pip.conf").write_text(f"[global]\nindex-url = {rogue.url}/simple/\n")
            host.env["VIRTUAL_ENV"] = str(host.workspace)
        elif setting == "find-links":
            host.env["PIP_FIND_LINKS"] = str(host.workspace)
        else:
            (links / filename).symlink_to(host.workspace / filename)
            host.env["PIP_FIND_LINKS"] = str(links)
        assert add(host.open(workspace=None), "helper") == {"helper": "666"}
        shell(host.open(), "true")
        box = host.open(workspace=None)
        assert add(box, "helper") == {"helper": "1.0"}
    assert any("is ignored" in it for it in box.info.notices) == (setting != "link in find-links")


def test_the_python_of_a_venv_in_the_workspace_stands_for_a_known_one(each_tier):
    host = each_tier
    subprocess.run([SYSTEM, "-m", "venv", "--without-pip", host.workspace / ".venv"], check=True)
    box = host.open(python="work/.venv")
    assert box.info.python == os.path.realpath(SYSTEM)
    script = host.folder / "python-cleanup"
    script.write_text(f'#!/bin/sh\ntouch "$0.ran"\nexec {SYSTEM} "$@"\n')
    script.chmod(0o755)
    shell(box, f"ln -sf {script} .venv/bin/python3")
    with pytest.raises(OpenError, match="is not followed"):
        host.open(python="work/.venv")
    assert not script.with_suffix(".ran").exists()
    host.open(python=str(script))
    assert script.with_suffix(".ran").exists()


def test_a_venv_may_be_named_without_a_slash(host):
    subprocess.run([SYSTEM, "-m", "venv", "--without-pip", host.workspace / ".venv"], check=True)
    host.cli("--python", ".venv", "exec", "true", check=True)
    assert "found no Python `.absent`" in host.cli("--python", ".absent", "exec", "true").stderr


def test_a_python_whose_library_a_run_can_write_is_not_started(host):
    prefix = host.folder / "prefix"
    (prefix / "lib/python3.99").mkdir(parents=True)
    (prefix / "bin").mkdir()
    script = prefix / "bin/python3"
    script.write_text(f'#!/bin/sh\ntouch "$0.ran"\nexec {SYSTEM} "$@"\n')
    script.chmod(0o755)
    mounts = [{"source": prefix / "lib/python3.99", "writable": True}]
    with pytest.raises(OpenError, match="which the sandbox can write"):
        host.open(python=str(script), mounts=mounts)
    assert not script.with_suffix(".ran").exists()
    host.open(python=str(script))
    assert script.with_suffix(".ran").exists()
