"""Choosing the base Python, and keeping the venv working."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support.box import OpenError
from support.host import require
from support.venvs import add, listed, shell, state_of

SYSTEM = "/usr/bin/python3"


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def pretender(path, **changes):
    """A program that answers Runyard's questions as the system's Python does, but for `changes`."""
    edit = f"import json; print(json.dumps(json.loads(input()) | {changes!r}))"
    (path.parent / "edit.py").write_text(edit)
    return script(path, f'{SYSTEM} "$@" | {SYSTEM} {path.parent}/edit.py')


def test_the_system_python(each_tier):
    box = each_tier.open(python=SYSTEM)
    assert box.info.python == os.path.realpath(SYSTEM)
    add(box, "tool")
    assert shell(box, "tool && python -c 'import ssl, sqlite3' && pip -q check") == "2.0"


def test_a_python_is_chosen_by_version_or_name_and_remembered(host):
    chosen = host.open(python=SYSTEM).info
    assert host.open().info.python == chosen.python
    series = chosen.python_version.rpartition(".")[0]
    for wanted in (series, f"python{series}"):
        assert host.open(python=wanted).info.python_version.startswith(f"{series}.")


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ("3.9", "too old"),
        ("3.99", "found no Python `3.99`"),
        ("/absent/python", "no such file"),
        ("/bin/ls", "is not a Python"),
    ],
)
def test_a_python_that_will_not_do(host, wanted, message):
    with pytest.raises(OpenError, match=message):
        host.open(python=wanted)


@pytest.mark.parametrize("form", ["--symlinks", "--copies"])
def test_the_python_of_a_venv_stands_for_its_base(host, form):
    venv = host.folder / "own"
    subprocess.run([SYSTEM, "-m", "venv", "--without-pip", form, venv], check=True)
    assert host.open(python=str(venv)).info.python == os.path.realpath(SYSTEM)


def test_a_shim_is_asked_once_and_away_from_the_workspace(host):
    log, version = host.folder / "log", host.folder / "version"
    script(host.folder / "shims/python3", f'pwd >> {log}; exec {SYSTEM} "$@"')
    host.env["PATH"] = f"{host.folder}/shims:/usr/bin:/bin"
    for _ in range(2):
        assert host.open(workspace=None).info.python == os.path.realpath(SYSTEM)
    assert log.read_text() == "/\n"
    version.write_text("another")
    host.open(workspace=None)
    assert log.read_text() == "/\n/\n"


def test_no_program_in_the_workspace_runs_on_the_host(fresh_host):
    host, canary = fresh_host, fresh_host.folder / "canary"
    body = f'echo > {canary}; exec {SYSTEM} "$@"'
    for name in ("python3", "python", "uv", "bash"):
        script(host.workspace / "bin" / name, body)
    (host.folder / "links").mkdir()
    (host.folder / "links/python3").symlink_to(host.workspace / "bin/python3")
    host.env["PATH"] = f"work/bin:{host.workspace}/bin:{host.folder}/links:{host.env['PATH']}"
    add(host.open(), "helper")
    with pytest.raises(OpenError, match="which the sandbox can write"):
        host.open(python=str(host.workspace / "bin/python3"))
    assert not canary.exists()
    host.open(python=str(script(host.folder / "outside/python3", body)))
    assert canary.exists()


def test_packages_are_never_lost_to_another_python(fresh_host):
    host = fresh_host
    other = pretender(host.folder / "python", series="python3.98", version="3.98.0")
    box = host.open()
    add(box, "helper")
    with pytest.raises(OpenError, match="runyard reset"):
        host.open(python=str(other))
    assert listed(host.open()) == {"helper": "1.0"}


def test_a_python_that_is_gone_is_replaced_by_one_of_its_series(host):
    box = host.open(python=SYSTEM)
    add(box, "tool")
    box.close()
    state = state_of(host, box)
    record = json.dumps({"version": 1, "executable": "/absent/python"})
    (state / "python.json").write_text(record)
    assert shell(host.open(), "tool") == "2.0"

    (state / "python.json").write_text(record)
    (series,) = (state / "venv/lib").iterdir()
    series.rename(series.with_name("python3.98"))
    with pytest.raises(OpenError, match="need python3.98, which is not installed"):
        host.open()


def test_scripts_follow_the_venv_between_tiers_and_homes(host):
    box = host.open()
    shell(box, "pip install tool")
    box.close()
    host.traits = ("no_userns",)
    landlock = host.open()
    assert (landlock.info.isolation, shell(landlock, "tool")) == ("landlock", "2.0")
    landlock.close()

    home = host.folder / "a home with spaces"
    shutil.copytree(state_of(host, box), home / "state/box" / box.info.id, symlinks=True)
    shutil.rmtree(state_of(host, box))
    host.env["RUNYARD_HOME"] = str(home)
    for host.traits in (("no_userns",), ()):
        assert shell(host.open(), "tool && pip -q check") == "2.0"


def test_reopening_leaves_a_sound_venv_alone(each_tier):
    config = state_of(each_tier, each_tier.open(packages=["tool"])) / "venv/pyvenv.cfg"
    written = config.stat().st_mtime_ns
    each_tier.open()
    assert config.stat().st_mtime_ns == written


@pytest.mark.parametrize(
    "damage", ["rm -r *", "rm -r bin && mkfifo bin", "rm pyvenv.cfg && mkfifo pyvenv.cfg"]
)
def test_a_damaged_venv_is_mended(host, damage):
    shell(host.open(), f"cd $VIRTUAL_ENV && {damage}")
    assert host.open().output("import sys, pip; print(sys.prefix)") == "/venv"


def test_pip_serves_where_uv_cannot_be_had(fresh_host):
    fresh_host.env["PATH"] = "/usr/bin:/bin"
    require(not shutil.which("uv", path="/usr/bin:/bin"), "uv is part of this system")
    assert add(fresh_host.open(), "helper") == {"helper": "1.0"}
    assert not Path(fresh_host.env["RUNYARD_HOME"], "cache/tools/bin/uv").exists()


@pytest.mark.slow
def test_uv_and_pip_are_fetched_once(fresh_host, real_index):
    host = fresh_host
    host.env["PATH"] = "/usr/bin:/bin"
    bare = str(pretender(host.folder / "python", pips=[]))
    assert "six" in add(host.open(python=bare, installer="uv"), "six")
    offline = host.open(python=bare, workspace=None, network="none")
    assert shell(offline, "uv --version && pip --version").startswith("uv ")
