"""Writing, moving and deleting, and what the tools may not touch."""

import contextlib
import os
import random
import resource
import stat
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from support.box import CallError
from support.files import describe, names, put, read, refused, replace, write
from support.host import require


def move(box, source, destination, **more):
    box.call("files.move", source=source, destination=destination, **more)


def delete(box, path, **more):
    box.call("files.delete", path=path, **more)


def test_write_create_and_make_directory(box):
    write(box, "a/b/f", "one\r\n")
    write(box, "a/b/f", "é\r\n")
    assert (box.workspace / "a/b/f").read_bytes() == "é\r\n".encode()
    box.call("files.create", path="c/new", content="x")
    with refused("already-exists"):
        box.call("files.create", path="c/new", content="y")
    assert read(box, "c/new") == "x"
    for _ in range(2):
        box.call("files.make_directory", path="d/e/")
    with refused("already-exists"):
        box.call("files.make_directory", path="c/new")
    for path, code in ("d", "is-directory"), ("z/", "is-directory"), ("c/new/f", "not-directory"):
        with refused(code):
            write(box, path, "")
    assert names(box) == ["a", "c", "d"]


@pytest.mark.parametrize("mode", [0o755, 0o600])
def test_modes_stay_and_no_temporary_file_remains(box, mode):
    put(box.workspace, {"f": "one"})
    (box.workspace / "f").chmod(mode)
    os.setxattr(box.workspace / "f", "user.note", b"kept")
    for change in lambda: replace(box, "f", "one", "two"), lambda: write(box, "f", "three"):
        change()
        assert stat.S_IMODE((box.workspace / "f").stat().st_mode) == mode
        assert os.getxattr(box.workspace / "f", "user.note") == b"kept"
        assert os.listdir(box.workspace) == ["f"]


def test_links_stay_links(box):
    put(box.workspace, {"docs/real.md": "one", "first": "long text"})
    (box.workspace / "alias.md").symlink_to("docs/real.md")
    (box.workspace / "dangling").symlink_to("made")
    os.link(box.workspace / "first", box.workspace / "second")
    replace(box, "alias.md", "one", "two")
    write(box, "dangling", "new")
    replace(box, "second", "long ", "")
    assert [read(box, path) for path in ("docs/real.md", "made", "first")] == ["two", "new", "text"]
    assert (box.workspace / "alias.md").is_symlink() and (box.workspace / "dangling").is_symlink()


def test_delete_takes_a_link_and_not_its_target(box):
    put(box.workspace, {"d/e/f": "x", "keep/f": "x"})
    (box.workspace / "link").symlink_to("keep")
    (box.workspace / "d/link").symlink_to("../keep")
    for path, code in {
        "link/": "not-directory",
        "missing": "not-found",
        "d/e/..": "invalid-input",
        box.call("files.workdir"): "permission-denied",
        "/": "permission-denied",
    }.items():
        with refused(code):
            delete(box, path, recursive=True)
    with refused("is-directory"):
        delete(box, "d")
    delete(box, "link")
    delete(box, "d/", recursive=True)
    assert set(describe(box.workspace)) == {b"keep", b"keep/f"}


def test_a_tree_too_deep_to_delete_is_left_whole(box):
    put(box.workspace, {"d/a": "", "d/" * 200 + "f": "", "d/z": ""})
    before = describe(box.workspace)
    with refused("too-large", "levels"):
        delete(box, "d", recursive=True)
    assert describe(box.workspace) == before


def test_move(box):
    put(box.workspace, {"a": "a", "b": "b", "d/f": "f"})
    with refused("already-exists"):
        move(box, "a", "b")
    with refused("invalid-input", "into itself"):
        move(box, "d", "d/x/y")
    with refused("not-found"):
        move(box, "missing", "x/y")
    move(box, "a", "b", overwrite=True)
    move(box, "d", "new/place")
    move(box, "b", "/tmp/b")
    assert (read(box, "/tmp/b"), read(box, "new/place/f"), names(box)) == ("a", "f", ["new"])


def test_move_to_another_file_system(host):
    put(host.workspace, {"d/e/f": "f", "d/run": "x"})
    (host.workspace / "d/run").chmod(0o750)
    (host.workspace / "d/link").symlink_to("e/f")
    before = describe(host.workspace)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other:
        box = host.open(mounts=[{"source": other, "path": "/other", "writable": True}])
        move(box, "d", "/other/d")
        assert (describe(other), describe(host.workspace)) == (before, {})


def test_a_move_that_fills_holes_counts_against_the_disk_limit(host):
    with open(host.workspace / "sparse", "wb") as sparse:
        sparse.truncate(12 << 20)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other:
        mounts = [{"source": other, "path": "/other", "writable": True}]
        with refused("no-space", "limit is 8 MiB"):
            move(host.open(mounts=mounts, max_disk=8 << 20), "sparse", "/other/f")
        move(host.open(mounts=mounts), "sparse", "/other/f")


def test_git_is_read_only_by_any_route(each_tier):
    put(each_tier.workspace, {".git/hooks/sample": "x", "f": "x"})
    (each_tier.workspace / "x").symlink_to(".git/hooks")
    box, before = each_tier.open(), describe(each_tier.workspace)
    for attempt in (
        lambda: write(box, "x/pre-commit", "x"),
        lambda: write(box, ".git/new/f", "x"),
        lambda: replace(box, "x/sample", "x", "y"),
        lambda: move(box, "f", "x/pre-commit"),
        lambda: move(box, ".git", "loose"),
        lambda: delete(box, ".git", recursive=True),
        lambda: box.call("files.make_directory", path="x/d"),
    ):
        with refused("permission-denied", ".git"):
            attempt()
    assert read(box, "x/sample") == "x" and describe(box.workspace) == before
    box.close()
    write(each_tier.open(writable_git=True), "x/pre-commit", "granted")
    assert (box.workspace / ".git/hooks/pre-commit").read_text() == "granted"


def test_a_missing_git_cannot_be_made(box):
    put(box.workspace, {"d/config": "x"})
    with refused("permission-denied"):
        write(box, ".git/config", "x")
    with refused("permission-denied"):
        move(box, "d", ".git")


@pytest.mark.parametrize("traits", [(), ("no_userns",), ("user",)], ids=str)
def test_the_tools_can_do_what_a_script_can_and_no_more(make_host, traits):
    host = make_host(*traits)
    modes = {"rw": 0o600, "r": 0o400, "w": 0o200, "none": 0o077}
    folders = {"open": 0o700, "fixed": 0o500, "blind": 0o300, "shut": 0o600}
    for folder, folder_mode in folders.items():
        for name, mode in modes.items():
            put(host.workspace, {f"{folder}/{name}": "x"})
            (host.workspace / folder / name).chmod(mode)
        (host.workspace / folder).chmod(folder_mode)
    box = host.open()
    files = [f"{folder}/{name}" for folder in folders for name in modes]
    probes = [
        *((f"cat {path}", read, path) for path in files),
        *((f"printf x > {path}", lambda box, path: write(box, path, "x"), path) for path in files),
        *((f"ls -l {path}", names, path) for path in folders),
        *((f"touch {path}/a", lambda box, at: write(box, at, ""), f"{path}/b") for path in folders),
        *((f"rm -f {path}/r", delete, f"{path}/none") for path in folders),
    ]
    outcomes = set()
    for command, tool, path in probes:
        allowed = box.shell(command).exit_code == 0
        outcomes.add(allowed)
        with contextlib.nullcontext() if allowed else refused("permission-denied"):
            tool(box, path)
    assert outcomes == {True, False}


def test_a_failed_write_leaves_the_old_content(host):
    put(host.workspace, {"f": "old"})
    limited = ["sh", "-c", 'trap "" XFSZ; exec "$@"', "-"]
    result = subprocess.run(
        [*limited, *host.command("runyard", "files", "write", "f")],
        input=b"x" * (40 << 20),
        capture_output=True,
        cwd=host.workspace,
        env=host.env,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (32 << 20, 32 << 20)),
    )
    assert result.returncode == 1 and b"f: File too large" in result.stderr
    assert (os.listdir(host.workspace), (host.workspace / "f").read_text()) == (["f"], "old")


def test_a_full_disk_leaves_the_old_content(host):
    require(os.geteuid() == 0, "only root can mount a small disk")
    script = """
        mount -t tmpfs -o size=1m small "$PWD" && cd "$PWD" || exit
        echo old > plain; echo old > linked; ln linked other
        for name in plain linked new; do head -c 2000000 /dev/zero | "$@" $name; done
        ls -A; cat plain linked
    """
    command = host.command("runyard", "files", "write")
    result = subprocess.run(
        ["unshare", "--mount", "sh", "-c", script, "-", *command],
        capture_output=True,
        text=True,
        cwd=host.workspace,
        env=host.env,
    )
    assert result.stderr.count("the disk is full") == 3, result.stderr
    assert result.stdout.split() == ["linked", "other", "plain", "old", "old"]


def test_a_host_killed_while_it_writes_leaves_a_whole_file(host):
    chance, size = random.Random(1), 24 << 20
    put(host.workspace, {"f": "a" + "." * size})
    for _ in range(5):
        box = host.open()
        old = (host.workspace / "f").read_text()[0]
        new = "ab"[old == "a"]
        edit = box.start("files.replace", path="f", edits=[{"old_text": old, "new_text": new}])
        while not (edit.done() or is_drafting(box.host.pid, host.workspace)):
            pass
        time.sleep(chance.random() / 200)
        box.host.kill()
        with contextlib.suppress(ConnectionError, CallError):
            edit.result()
        assert (host.workspace / "f").read_text() in {first + "." * size for first in "ab"}
        # Only a kill between naming the finished draft and renaming it leaves that behind.
        assert all(path.stat().st_size == size + 1 for path in host.workspace.iterdir())
    write(host.open(), "f", "again")
    assert os.listdir(host.workspace) == ["f"]


def is_drafting(pid, folder):
    with contextlib.suppress(OSError):
        return any(
            os.readlink(fd).startswith(f"{folder}/#") for fd in Path(f"/proc/{pid}/fd").iterdir()
        )
