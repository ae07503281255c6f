"""`runyard reset`, `gc` and `doctor`."""

import json
import shutil

import pytest


@pytest.fixture
def host(host):
    host.env["RUNYARD_HOME"] = str(host.folder / "home")
    return host


def sandboxes(host):
    return len(list((host.folder / "home/state/box").iterdir()))


def test_reset_forgets_the_state_and_keeps_the_workspace(host):
    assert "no sandbox" in host.cli("reset").stdout
    host.cli("exec", "touch", "kept", "/tmp/scratch", "/venv/added")
    assert host.cli("reset").returncode == 0
    assert host.cli("exec", "ls", "kept", "/tmp/scratch", "/venv/added").stdout == "kept\n"


def test_reset_leaves_an_open_sandbox_alone(host):
    box = host.open()
    box.shell("touch /tmp/scratch")
    result = host.cli("reset")
    assert result.returncode == 1 and "another program has this sandbox open" in result.stderr
    assert box.shell("ls /tmp/scratch").stdout == "/tmp/scratch\n"


def test_gc_removes_only_what_is_gone(host):
    for name in ("work", "gone"):
        host.cli("exec", "--workspace", host.folder / name, "touch", "/tmp/scratch")
    shutil.rmtree(host.folder / "gone")
    killed, alive = host.open(workspace=None), host.open(workspace=None)
    killed.host.kill()
    killed.host.wait()
    assert sandboxes(host) == 4
    assert json.loads(host.cli("gc", "--json").stdout)["sandboxes"] == 2
    assert sandboxes(host) == 2 and alive.shell("touch new").exit_code == 0
    assert host.cli("exec", "ls", "/tmp/scratch").stdout == "/tmp/scratch\n"


def test_state_from_a_newer_release_is_neither_opened_nor_removed(host):
    host.cli("exec", "true")
    [manifest] = (host.folder / "home/state/box").glob("*/manifest.json")
    manifest.write_text('{"version": 99, "workspace": {"shape": "unknown"}}')
    assert "newer Runyard" in host.cli("exec", "true").stderr
    host.cli("gc")
    assert manifest.exists()


@pytest.mark.parametrize(
    "traits, works",
    [
        ([], [True, True]),
        (["no_userns"], [False, True]),
        (["no_landlock"], [True, False]),
        (["no_userns", "no_landlock"], [False, False]),
    ],
)
def test_doctor_tells_what_works(make_host, traits, works):
    host = make_host(*traits)
    assert [
        tier["works"] for tier in json.loads(host.cli("doctor", "--json").stdout)["tiers"]
    ] == works
    report = host.cli("doctor")
    assert report.returncode == (0 if any(works) else 1)
    assert ("weaker: .git is protected from the file tools only" in report.stdout) == works[1]
    assert ("Docker's default" in report.stdout) == (not works[0])
