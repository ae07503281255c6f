"""Taking, comparing, restoring and deleting snapshots."""

import json
import os
import shutil
import subprocess
import time

import pytest
from support.files import describe, put, read, refused, write
from support.host import eventually, require
from support.snapshots import changes, command, diff, listed, restore, store, take


def test_restore_saves_what_it_replaces(each_tier):
    box = each_tier.open()
    put(box.workspace, {"kept": "same", "changed": "one", "d/removed": "x"})
    first, before = take(box, "first"), describe(box.workspace)
    inode = (box.workspace / "kept").stat().st_ino
    assert box.shell("echo two > changed; rm -r d; mkdir new; ln -s kept link").exit_code == 0
    after = describe(box.workspace)
    replaced = restore(box, first)
    assert describe(box.workspace) == before and box.shell("cat d/removed").stdout == "x"
    assert (box.workspace / "kept").stat().st_ino == inode
    labels = [(snapshot.id, snapshot.label) for snapshot in box.call("snapshots.list")]
    assert labels == [(first, "first"), (replaced, f"before restoring {first}")]
    restore(box, replaced)
    assert describe(box.workspace) == after


def test_packages_are_restored_with_the_files(each_tier, with_index):
    box = with_index(each_tier).open()
    box.call("packages.add", requirements=["tool==1.0"])
    first = take(box)
    box.call("packages.add", requirements=["tool==2.0", "other"])
    assert changes(diff(box, first).packages) == [("other", "added"), ("tool", "modified")]
    assert box.shell('rm -r "$VIRTUAL_ENV"/*').exit_code == 0
    restore(box, first)
    assert "1.0" in box.shell("tool").stdout
    assert box.call("packages.list") == [{"name": "tool", "version": "1.0"}]


def test_the_patch_is_one_that_git_applies(host):
    box = host.open()
    files = {
        "edit": "a\nb\nc\n",
        "no end": "x",
        'odd"\n語': "1\r2\r\n3\r",
        "gone": "x\n",
        "run": "",
    }
    put(box.workspace, {**files, "touched": "x", "becomes-link": "x\n"})
    first, copy = take(box), shutil.copytree(box.workspace, host.folder / "copy")
    put(box.workspace, {"edit": "a\nB\nc\n", "no end": "x\ny", 'odd"\n語': "1\r2\r\n4\r"})
    put(box.workspace, {"d/new": "new\n", "empty": "", "touched": "x"})
    box.shell("rm gone; chmod 755 run; ln -sf edit becomes-link")
    found = diff(box, first)
    assert "--- a/edit\n+++ b/edit\n@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n" in found.patch
    subprocess.run(["git", "apply"], input=found.patch.encode(), cwd=copy, check=True)
    assert describe(copy) == describe(box.workspace)
    assert dict(changes(found.files)) == {
        **dict.fromkeys(["becomes-link", "edit", "no end", 'odd"\n語', "run"], "modified"),
        **{"d/new": "added", "empty": "added", "gone": "removed"},
    }
    assert diff(box, first, take(box)) == found


def test_a_diff_names_all_that_its_patch_cannot_show(host):
    box = host.open()
    first = take(box)
    put(box.workspace, {"binary": bytes(range(256)), "long": "line\n" * 200_000, "z": "x"})
    (box.workspace / "empty").mkdir()
    found = diff(box, first)
    assert [name for name, _ in changes(found.files)] == ["binary", "empty", "long", "z"]
    assert "Binary files /dev/null and b/binary differ" in found.patch
    assert found.truncated and len(found.patch) <= 512_000


def test_a_change_that_keeps_size_and_time_is_seen(host):
    box, path = host.open(), host.workspace / "f"
    for settle in 0, 0.1:
        path.write_text("one")
        times = (0, path.stat().st_mtime_ns)
        time.sleep(settle)
        first = take(box)
        path.write_text("two")
        os.utime(path, ns=times)
        assert changes(diff(box, first).files) == [("f", "modified")]
        restore(box, first)
        assert (path.read_text(), path.stat().st_mtime_ns) == ("one", times[1])


def test_content_is_stored_once_and_freed_with_its_last_snapshot(host):
    box, data = host.open(), os.urandom(1 << 20)

    def megabytes():
        return sum(path.stat().st_size for path in (store(box, host) / "objects").iterdir()) >> 20

    empty = take(box)
    put(box.workspace, {"a": data, "b": data})
    diff(box, empty)
    assert megabytes() == 0
    time.sleep(0.1)
    first, second = take(box), take(box)
    box.call("snapshots.delete", id=first)
    assert megabytes() == 1
    box.call("snapshots.delete", id=second)
    assert (megabytes(), listed(box)) == (0, [empty])
    third = take(box)
    restore(box, empty)
    restore(box, third)
    assert (box.workspace / "b").read_bytes() == data


def test_git_and_read_only_paths_are_left_alone(host):
    put(host.workspace, {".git/HEAD": "one", "d/data/f": "one", "d/f": "one"})
    box = host.open(read_only=["d/data"])
    first = take(box)
    put(host.workspace, {".git/HEAD": "two", "d/data/f": "two", "d/f": "two"})
    assert ".git/HEAD" not in dict(changes(diff(box, first).files))
    restore(box, first)
    assert [read(box, path) for path in (".git/HEAD", "d/data/f", "d/f")] == ["two", "two", "one"]
    box.close()

    box = host.open(writable_git=True)
    restore(box, first)
    assert [read(box, path) for path in (".git/HEAD", "d/data/f")] == ["two", "one"]
    with_git = take(box)
    write(box, ".git/HEAD", "three")
    restore(box, with_git)
    assert read(box, ".git/HEAD") == "two"


def test_a_venv_inside_the_workspace_is_saved_once(host):
    box = host.open(venv=host.workspace / "env")
    first = take(box)
    assert box.shell("touch f env/extra").exit_code == 0
    assert changes(diff(box, first).files) == [("f", "added")]
    restore(box, first)
    assert not (host.workspace / "env/extra").exists() and box.output("print(1)") == "1"


def test_links_are_never_followed(host, tmp_path):
    put(tmp_path, {"f": "CANARY"})
    put(host.workspace, {"d/f": "inside"})
    box = host.open()
    first = take(box)
    shutil.rmtree(host.workspace / "d")
    (host.workspace / "d").symlink_to(tmp_path)
    assert "CANARY" not in diff(box, first).patch
    restore(box, first)
    assert (read(box, "d/f"), (tmp_path / "f").read_text()) == ("inside", "CANARY")


def test_what_a_run_cannot_read_is_neither_shown_nor_removed(host):
    require(os.geteuid() == 0, "only root can make another user's file")
    box = host.open()
    first = take(box)
    put(host.workspace, {"d/secret": "CANARY", "d/plain": "shown"})
    os.chown(host.workspace / "d/secret", 4321, 4321)
    (host.workspace / "d/secret").chmod(0o600)
    patch = diff(box, first).patch
    assert "shown" in patch and "CANARY" not in patch
    restore(box, first)
    assert set(describe(host.workspace)) == {b"d", b"d/secret"}


def test_restore_ends_runs_unless_it_is_refused(each_tier):
    box = each_tier.open()
    first, beat = take(box), box.workspace / "beat"

    def is_beating():
        beat.unlink(missing_ok=True)
        return eventually(beat.exists)

    box.shell("while :; do : > beat; sleep 0.02; done &")
    for unknown in "0123456789", "../../manifest", "":
        with refused("not-found"):
            restore(box, unknown)
    other = each_tier.open()
    with refused("busy"):
        restore(box, first)
    other.close()
    assert is_beating() and listed(box) == [first]
    restore(box, first)
    time.sleep(0.2)
    assert not beat.exists()


def test_a_read_only_workspace_is_saved_but_not_restored(host):
    box = host.open(read_only=["."])
    with refused("permission-denied", "read-only"):
        restore(box, take(box))


def test_limits_are_refused_clearly(host):
    box = host.open(max_disk=3 << 20)
    with refused("too-large", "label"):
        take(box, "x" * 1001)
    (box.workspace / "sparse").touch()
    os.truncate(box.workspace / "sparse", 1 << 40)
    with refused("too-large", "sparse", "64 GiB"):
        take(box)
    (box.workspace / "sparse").unlink()
    put(box.workspace, {"d/" * 201 + "f": ""})
    with refused("too-large", "200 levels"):
        take(box)
    shutil.rmtree(box.workspace / ("d/" * 201))
    with refused("no-space", "Delete some"):
        for _ in range(5):
            put(box.workspace, {"f": os.urandom(2 << 20)})
            take(box)
    assert len(listed(box)) == 3


def test_a_damaged_store_is_reported_and_costs_no_file(host):
    box = host.open()
    put(box.workspace, {"f": "saved", "g": "one"})
    first = take(box)
    put(box.workspace, {"f": "present", "g": "two"})
    (store(box, host) / "index").write_bytes(os.urandom(200))
    for path in (store(box, host) / "objects").iterdir():
        if path.read_bytes() == b"saved":
            path.write_bytes(b"SAVED")
    with refused("io", "all but f", "damaged"):
        restore(box, first)
    assert (read(box, "f"), read(box, "g")) == ("present", "one")

    record = store(box, host) / f"records/{first}.json"
    record.write_text(json.dumps({"version": 99}))
    with refused("unavailable", "newer"):
        restore(box, first)


@pytest.mark.parametrize("flags", [[], ["--json"]], ids=str)
def test_the_commands(host, flags):
    put(host.workspace, {"f": "one\n"})
    first = command(host, "take", "a\x1b[2Jb")
    put(host.workspace, {"f": "two\n"})
    assert "+two" in command(host, "diff", first, *flags)
    assert command(host, "diff", first, "--names").split() == ["modified", "path", "f"]
    replaced = command(host, "restore", first)
    assert (host.workspace / "f").read_text() == "one\n"
    listing = command(host, "list", *flags)
    assert listing.index(first) < listing.index(replaced) and "\x1b" not in listing
    command(host, "delete", first, replaced)
    assert command(host, "list") == ""


def test_gc_keeps_the_snapshots_of_a_workspace_that_has_gone(host):
    host.env["RUNYARD_HOME"] = str(host.folder / "home")
    box = host.open(workspace=host.folder / "gone")
    record = store(box, host) / f"records/{take(box)}.json"
    box.close()
    (host.folder / "gone").rmdir()
    assert host.cli("gc").returncode == 0 and record.exists()
