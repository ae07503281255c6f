"""Compiling comes last, happens once, and has limits."""

import fcntl
import subprocess

import pytest


@pytest.fixture(autouse=True)
def empty_cache(host):
    host.env["RUNYARD_HOME"] = str(host.folder / "home")


@pytest.mark.parametrize("command", [["plugin", "call", "FILE", "total"], ["run", "FILE"]])
def test_an_import_that_nobody_serves_is_named_before_compiling(host, plugin, command):
    ran = host.cli(*[plugin("shop") if word == "FILE" else word for word in command])
    assert ran.returncode == 1 and "acme:shop/prices@1.0.0" in ran.stderr and "today" in ran.stderr
    assert "Compiling" not in ran.stderr and list(host.folder.rglob("*.cwasm")) == []


@pytest.mark.parametrize("limit", [("--compile-timeout", "0.001"), ("--compile-memory", "1M")])
@pytest.mark.parametrize("command", [["plugin", "call", "FILE", "tally"], ["run", "runner"]])
def test_compiling_past_a_limit_is_stopped(host, plugin, command, limit):
    command = [plugin("values") if word == "FILE" else word for word in command]
    ran = host.cli(*command, *limit)
    assert ran.returncode == 1 and f"Raise it with {limit[0]}" in ran.stderr
    assert list(host.folder.rglob("*.cwasm")) == []
    host.cli(*command)
    assert len(list(host.folder.rglob("*.cwasm"))) == 1


def test_several_first_runs_at_once_compile_once(host, plugin):
    command = host.command("runyard", "plugin", "call", plugin("values"), "tally")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    env = {**host.env, "RUNYARD_LOG": "info"}
    runs = [subprocess.Popen(command, env=env, **pipes) for _ in range(4)]
    printed, logs = zip(*[run.communicate() for run in runs], strict=True)
    assert printed == ("1\n",) * 4
    assert "".join(logs).count("runyard_wasm::compile") == 1


def test_waiting_for_another_programs_compiler_has_the_time_limit(host, plugin):
    call = ["plugin", "call", plugin("values"), "tally"]
    host.cli(*call, check=True)
    [compiled] = host.folder.rglob("*.cwasm")
    compiled.unlink()
    with open(compiled.with_suffix(".lock")) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "--compile-timeout" in host.cli(*call, "--compile-timeout", "0.001").stderr
