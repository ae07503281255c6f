"""Snapshots stay usable, and a restore keeps what it need not change."""

import json
import os
import shutil
import tarfile

import pytest
from support.files import put, read, refused
from support.snapshots import command, listed, restore, store, take


def test_a_snapshot_keeps_its_shared_packages_over_a_reset(each_tier, with_index):
    host = with_index(each_tier)
    host.env["RUNYARD_HOME"] = str(host.folder / "home")
    saved = command(host, "take", "--with", "other")
    host.cli("reset", check=True)
    host.cli("gc", check=True)
    assert host.cli("exec", "python", "-c", "import other").returncode == 1
    command(host, "export", saved, host.folder / "saved.tar")
    with tarfile.open(host.folder / "saved.tar") as tar:
        assert any(name.startswith("venv/.base/") and "other" in name for name in tar.getnames())
    command(host, "restore", saved)
    host.cli("exec", "python", "-c", "import other", check=True)


@pytest.mark.parametrize("fate", ["renamed", "made again"])
def test_the_user_can_fork_the_snapshots_of_a_workspace_that_has_gone(each_tier, with_index, fate):
    host, was = with_index(each_tier), each_tier.workspace
    host.env["RUNYARD_HOME"] = str(host.folder / "home")
    living = command(host, "take", "--workspace", host.folder / "living")
    put(was, {"f": "saved"})
    saved = command(host, "take", "--with", "other")
    if fate == "renamed":
        host.workspace = was.rename(host.folder / "moved")
    else:
        shutil.rmtree(was)
        was.mkdir()
    host.cli("gc", check=True)
    assert "--all" in host.cli("snapshot", "list").stderr
    [found] = json.loads(command(host, "list", "--all", "--json"))
    assert (found["id"], found["workspace"]) == (saved, str(was))
    command(host, "fork", host.folder / "fork", "--from", saved)
    fork = host.open(workspace=host.folder / "fork")
    assert read(fork, "f") == "saved" and fork.output("import other; print(1)") == "1"
    assert host.cli("snapshot", "fork", host.folder / "no", "--from", living).returncode == 1

    agent = host.open()
    assert listed(agent) == []
    for method in "diff", "restore", "delete":
        with refused("not-found"):
            agent.call(f"snapshots.{method}", id=saved)


def test_a_file_that_differs_only_in_its_time_stays_the_same_file(each_tier):
    box, path = each_tier.open(), each_tier.workspace / "f"
    put(box.workspace, {"f": "same", "h": "its own"})
    os.link(path, box.workspace / "g")
    os.setxattr(path, "user.note", b"kept")
    if os.geteuid() == 0:
        os.chown(path, 4321, 4321)
    first, before = take(box), path.stat()
    os.utime(path, (1, 1))
    (box.workspace / "h").unlink()
    os.link(path, box.workspace / "h")
    restore(box, first)
    for field in "st_ino", "st_uid", "st_mtime_ns", "st_nlink":
        assert getattr(path.stat(), field) == getattr(before, field)
    assert os.getxattr(path, "user.note") == b"kept" and read(box, "h") == "its own"


@pytest.mark.parametrize("damage", ["record", "listing"])
def test_one_damaged_snapshot_leaves_the_others_usable(host, damage):
    box, ids = host.open(), []
    for text in "one", "two", "three":
        put(box.workspace, {"f": text})
        ids.append(take(box))
    first, damaged, last = ids
    record = store(box, host) / f"records/{damaged}.json"
    listing = store(box, host) / "objects" / json.loads(record.read_text())["content"]["workspace"]
    (record if damage == "record" else listing).write_text("")
    labels = {snapshot.id: snapshot.label for snapshot in box.call("snapshots.list")}
    assert labels.keys() == set(ids)
    assert damage == "listing" or f"{damaged} is damaged" in labels[damaged]
    command(host, "fork", host.folder / "present")
    box.call("snapshots.delete", id=last)
    command(host, "fork", host.folder / "fork", "--from", first)
    assert (host.folder / "fork/f").read_text() == "one"
    result = host.cli("snapshot", "diff", damaged)
    assert result.returncode == 1 and "damaged" in result.stderr
    box.call("snapshots.delete", id=damaged)
    assert listed(box) == [first]
