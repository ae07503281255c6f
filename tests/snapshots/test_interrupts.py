"""Power cuts, kills and full disks."""

import os
import re
from pathlib import Path

import pytest
from support.faults import filled, interrupted, small_disk, traced
from support.files import describe, put, read, refused
from support.snapshots import command, listed, restore, store, take

OLD = {f"f{number}": f"old {number}" for number in range(20)}
NEW = {name: f"new {name}" for name in OLD}
WRITES = "syncfs,fsync,fdatasync,rename,renameat,renameat2,linkat,unlink,unlinkat"


def places(lines, pattern):
    found = [place for place, line in enumerate(lines) if re.search(pattern, line)]
    assert found, pattern
    return found


def texts(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def going_back(host, folder, how):
    """Leaves the workspace as NEW, and returns the command that takes it back to OLD."""
    put(folder, OLD)
    old = command(host, "take")
    put(folder, NEW)
    new = command(host, "take")
    return ["snapshot", "restore", old] if how == "restore" else ["snapshot", "apply", new, old]


def kill_partway(host, folder, how):
    line = going_back(host, folder, how)
    with interrupted(host, "renameat", 10):
        host.cli(*line)
    assert {text[:3] for text in texts(folder).values()} == {"old", "new"}


@pytest.mark.parametrize("how", ["restore", "apply"])
def test_the_old_state_is_on_disk_before_it_is_given_up(each_tier, how):
    host = each_tier
    line = going_back(host, host.workspace, how)
    put(host.workspace, {"unsaved": "so far"})
    with traced(host, WRITES) as calls:
        host.cli(*line, check=True)
    # By a descriptor of the workspace. `AT_FDCWD` is shown with that path too.
    changes = places(calls, rf"^(rename|link|unlink).*\d<{host.workspace}>")
    order = [
        places(calls, r"^linkat.*/objects>")[-1],
        places(calls, r"^rename.*/records/\w+\.json")[-1],
        # Of the whole file system, so with the objects that the takes left unsynced.
        places(calls, r"^syncfs.*/objects>")[0],
        places(calls, r"^fsync.*/snapshots/draft>")[0],
        places(calls, r"^rename.*/restoring\.json")[0],
        places(calls, r"^fsync.*/snapshots>")[0],
        changes[0],
        changes[-1],
        places(calls, rf"^syncfs.*<{host.workspace}>")[0],
        places(calls, r"^unlink.*/restoring\.json")[0],
    ]
    assert order == sorted(order)


def test_only_what_gives_up_a_state_syncs(host):
    put(host.workspace, OLD)
    with traced(host, WRITES) as calls:
        box = host.open()
        box.call("files.write_text", path="f0", content="edited")
        take(box)
        box.close()
    assert places(calls, "^linkat") and not [call for call in calls if "sync" in call[:9]]

    (store(box, host).parent / "manifest.json").write_text("")
    with traced(host, WRITES) as calls:
        host.open().close()
    assert places(calls, r"^fsync.*/manifest\.new")[0] < places(calls, r"/manifest\.json")[0]


def test_a_restore_saves_again_what_a_power_cut_took_from_the_store(host):
    box = host.open()
    empty = take(box)
    put(host.workspace, {"f": "only copy"})
    # The index knows a file only once its times have settled.
    while not knows(store(box, host) / "index", host):
        take(box)
    for path in (store(box, host) / "objects").iterdir():
        if path.read_bytes() == b"only copy":
            path.write_bytes(b"")
    restore(box, restore(box, empty))
    assert read(box, "f") == "only copy"


def knows(index, host):
    stat = (host.workspace / "f").stat()
    return b"".join(n.to_bytes(8, "little") for n in (stat.st_ino, 9)) in index.read_bytes()


@pytest.mark.parametrize("how", ["restore", "apply"])
def test_the_next_open_finishes_and_keeps_later_work(each_tier, how):
    host = each_tier
    kill_partway(host, host.workspace, how)
    later = {"f0": "edited after its turn", "f9": "edited before its turn", "notes": "made"}
    put(host.workspace, later)

    partway = describe(host.workspace)
    reader = host.open(read_only=["."])
    assert describe(host.workspace) == partway and "partway" in str(reader.info.notices)
    reader.close()

    host.cli("gc", check=True)
    box = host.open()
    assert texts(host.workspace) == {**OLD, **later}
    restore(box, re.search(r"Snapshot (\w+) has the state before", str(box.info.notices))[1])
    assert texts(host.workspace) == NEW
    assert "partway" not in str(host.open().info.notices)


def test_a_restore_is_not_finished_under_another_program(host):
    kill_partway(host, host.workspace, "restore")
    partway, reader = describe(host.workspace), host.open(read_only=["."])
    second = host.open()
    assert "another program has this sandbox open" in str(second.info.notices)
    assert describe(host.workspace) == partway
    reader.close()
    second.close()
    assert "is now finished" in str(host.open().info.notices) and texts(host.workspace) == OLD


def test_a_full_disk_does_not_keep_an_interrupted_restore_from_opening(each_tier):
    host = each_tier
    with small_disk(host) as disk:
        kill_partway(host, disk / "work", "restore")
        put(disk / "work", {"notes": "made", "junk": os.urandom(1 << 20)})
        with filled(disk):
            box = host.open()
            assert "the disk is full" in str(box.info.notices)
            box.call("files.delete", path="junk")
            box.close()
            host.open().close()
        assert texts(disk / "work") == {**OLD, "notes": "made"}


def test_an_interrupted_fork_says_so(each_tier):
    host = each_tier
    put(host.workspace, OLD)
    saved = command(host, "take")
    with interrupted(host, "linkat", 10):
        host.cli("snapshot", "fork", host.folder / "fork", "--from", saved)
    assert 0 < len(os.listdir(host.folder / "fork")) < len(OLD)
    assert "not finished" in str(host.open(workspace=host.folder / "fork").info.notices)
    command(host, "fork", host.folder / "whole", "--from", saved)
    assert "not finished" not in str(host.open(workspace=host.folder / "whole").info.notices)


def test_an_interrupted_reset_leaves_no_half_of_a_venv(host):
    box = host.open()
    box.shell("cd /venv; mkdir many; cd many; seq 500 | xargs touch")
    box.close()
    with interrupted(host, "unlinkat", 300):
        assert host.cli("reset").returncode != 0
    assert host.open().shell("ls /venv/many | wc -l").stdout.strip() == "0"


def test_a_delete_frees_a_full_disk(each_tier):
    with small_disk(each_tier) as disk:
        box = each_tier.open()
        put(disk / "work", {f"f{number}": "" for number in range(500)})
        small = [take(box)]
        # An index this long cannot be written again in the room that a record leaves.
        [index] = disk.glob("home/state/box/*/snapshots/index")
        while index.stat().st_size < 500 * 72:
            small.append(take(box))
        put(disk / "work", {"big": os.urandom(8 << 20)})
        large = take(box)
        (disk / "work/big").unlink()
        with filled(disk):
            box.call("snapshots.delete", id=large)
            assert os.statvfs(disk).f_bavail * 4096 >= 8 << 20
        assert listed(box) == small


@pytest.mark.parametrize("left_by", ["a fork", "a killed take"])
def test_gc_frees_what_no_snapshot_has(host, left_by):
    host.env["RUNYARD_HOME"] = str(host.folder / "home")
    first = command(host, "take")
    [objects] = Path(host.env["RUNYARD_HOME"]).glob("state/box/*/snapshots/objects")
    needed = set(os.listdir(objects))
    put(host.workspace, OLD)
    if left_by == "a fork":
        command(host, "fork", host.folder / "fork")
    else:
        with interrupted(host, "linkat", 10):
            host.cli("snapshot", "take")
    box = host.open()
    assert set(os.listdir(objects)) > needed
    host.cli("gc", check=True)
    assert set(os.listdir(objects)) == needed
    restore(box, restore(box, first))
    assert texts(host.workspace) == OLD


@pytest.mark.parametrize("junk", ["mkdir -p " + "d/" * 201, "cat /dev/urandom >> f0"], ids=len)
def test_there_is_a_way_back_from_what_cannot_be_saved(each_tier, junk):
    host = each_tier
    with small_disk(host) as disk:
        put(disk / "work", {**OLD, "large": os.urandom(1 << 20).hex()})
        box, before = host.open(), describe(disk / "work")
        first = take(box)
        box.shell(f"echo > made; {junk}")
        with refused(
            "too-large" if "mkdir" in junk else "no-space", "nothing was restored", "elete"
        ):
            restore(box, first)
        box.close()
        result = host.cli("snapshot", "restore", first)
        assert result.returncode == 1 and (disk / "work/made").exists()
        command(host, *re.search(r"`runyard snapshot (.*)`", result.stderr)[1].split())
        assert describe(disk / "work") == before and "restore" not in str(host.open().info.notices)


def test_discarding_spares_what_a_restore_leaves_alone(host):
    first = command(host, "take")
    put(host.workspace, {".git/HEAD": "head", "d/data/f": "kept", "d/junk": "x"})
    command(host, "restore", first, "--discard", "--read-only", "d/data", "--writable-git")
    assert set(describe(host.workspace)) == {b".git", b".git/HEAD", b"d", b"d/data", b"d/data/f"}
