"""The host follows no link that a run could have made, whichever option or argument names it."""

import os
import subprocess

import pytest
from support.box import OpenError
from support.venvs import contents, shell

REFUSAL = "is a link in .* write, so it is not followed"


@pytest.fixture
def outside(each_tier):
    folder = each_tier.folder / "outside"
    folder.mkdir()
    (folder / "secret").write_text("canary")
    return folder


def inner_options(host, kind):
    """Options that name `inner/folder` in the workspace."""
    path = host.workspace / "inner/folder"
    path.mkdir(parents=True)
    return {
        "venv": {"venv": path},
        "mount": {"mounts": [{"source": path, "writable": True}]},
        "workspace": {"workspace": path},
    }[kind]


@pytest.mark.parametrize("kind", ["venv", "mount", "workspace"])
@pytest.mark.parametrize("replaced", ["inner/folder", "inner"])
def test_a_folder_that_a_run_turned_into_a_link_is_refused(each_tier, outside, kind, replaced):
    options = inner_options(each_tier, kind)
    each_tier.open(**options).close()
    (outside / "folder").mkdir()
    before = contents(outside)
    box = each_tier.open()
    shell(box, f"mv {replaced} aside && ln -s {outside} {replaced}")
    box.close()
    with pytest.raises(OpenError, match=REFUSAL):
        each_tier.open(**options)
    assert contents(outside) == before


def test_a_mount_is_not_turned_to_an_outside_folder_for_a_fork(each_tier, outside):
    (each_tier.workspace / "data").mkdir()
    mount = ["--mount", f"{each_tier.workspace}/data:rw"]
    turn = f"rmdir data && ln -s {outside} data"
    assert each_tier.cli("exec", "--", "sh", "-c", turn).returncode == 0
    forked = each_tier.cli(*mount, "snapshot", "fork", each_tier.folder / "fork")
    assert forked.returncode == 1 and "is not followed" in forked.stderr


def test_a_link_that_no_run_can_reach_is_followed(each_tier, outside):
    (each_tier.folder / "link").symlink_to(outside)
    box = each_tier.open(mounts=[{"source": each_tier.folder / "link"}])
    assert shell(box, f"cat {each_tier.folder}/link/secret") == "canary"


def test_a_link_in_a_tree_that_is_named_later_is_refused_at_the_first_open(each_tier, outside):
    shared = each_tier.folder / "shared"
    shared.mkdir()
    (shared / "work").symlink_to(each_tier.workspace)
    mounts = [{"source": shared, "writable": True}]
    with pytest.raises(OpenError, match=REFUSAL):
        each_tier.open(workspace=shared / "work", mounts=mounts)
    each_tier.open(workspace=shared / "work")


def test_the_state_folder_is_not_reached_through_the_workspace(each_tier):
    (each_tier.workspace / "home").symlink_to(each_tier.folder)
    with pytest.raises(OpenError, match=REFUSAL):
        each_tier.open(home=each_tier.workspace / "home/elsewhere")


def test_a_mount_that_was_writable_once_stays_distrusted(each_tier, outside):
    shared = each_tier.folder / "shared"
    shared.mkdir()
    box = each_tier.open(workspace=None, mounts=[{"source": shared, "writable": True}])
    shell(box, f"ln -s {outside} {shared}/data")
    box.close()
    with pytest.raises(OpenError, match=REFUSAL):
        each_tier.open(mounts=[{"source": shared / "data"}])


def test_an_open_that_is_refused_leaves_nothing_distrusted(host):
    with pytest.raises(OpenError, match="found no Python"):
        host.open(mounts=[{"source": "/usr", "writable": True}])
    assert host.open().output("print(1)") == "1"


COMMANDS = {
    "record": ["run", "runner", "a.py", "--record", "link/trace.jsonl"],
    "record over a file": ["run", "runner", "a.py", "--record", "link/secret"],
    "agent": ["run", "link/secret"],
    "trace": ["replay", "runner", "link/secret"],
    "compose": ["compose", "runner", "-o", "link/composed.wasm"],
    "compose over a link": ["compose", "runner", "-o", "file-link"],
    "compose an agent": ["compose", "link/secret", "-o", "composed.wasm"],
    "new": ["new", "link/project"],
    "export": ["snapshot", "export", "ID", "link/saved.tar"],
    "import": ["snapshot", "import", "link/secret"],
    "fork": ["snapshot", "fork", "link/fork"],
    "write from": ["files", "write", "copy", "--from", "file-link"],
    "reset": ["reset", "--workspace", "link"],
}


@pytest.mark.parametrize("name", COMMANDS)
def test_no_command_follows_a_link_in_the_workspace(each_tier, outside, name):
    (each_tier.workspace / "a.py").write_text("")
    snapshot = each_tier.cli("snapshot", "take").stdout.strip()
    plant = f"ln -s {outside} link && ln -s {outside}/secret file-link"
    assert each_tier.cli("exec", "--", "sh", "-c", plant).returncode == 0
    done = each_tier.cli(*[snapshot if word == "ID" else word for word in COMMANDS[name]])
    assert done.returncode == 1 and "is not followed" in done.stderr, done
    assert contents(outside) == {"secret": b"canary"}
    assert not (each_tier.workspace / "copy").exists()


def test_a_pipe_that_a_run_left_does_not_hold_the_host(host):
    assert host.cli("exec", "--", "mkfifo", "pipe").returncode == 0
    for command in (["run", "pipe"], ["replay", "runner", "pipe"], ["snapshot", "import", "pipe"]):
        done = host.cli(*command)
        assert done.returncode == 1 and "is a pipe in" in done.stderr, done


def test_the_users_own_pipes_are_read(host):
    read, write = os.pipe()
    os.write(write, b"through a pipe")
    os.close(write)
    done = host.cli("files", "write", "a", "--from", f"/dev/fd/{read}", pass_fds=[read])
    os.close(read)
    assert done.returncode == 0, done
    assert (host.workspace / "a").read_text() == "through a pipe"
    composed = host.cli(
        "compose", "runner", "-o", "/dev/stdout", text=False, stdin=subprocess.DEVNULL
    )
    assert composed.stdout.startswith(b"\0asm")
