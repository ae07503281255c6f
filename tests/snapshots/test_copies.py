"""Forks, archives, and bringing changes back."""

import io
import json
import os
import shutil
import tarfile

import pytest
from support.files import describe, put, read, refused, write
from support.snapshots import command, listed, restore, take

MANIFEST = json.dumps({"version": 1, "label": "made", "packages": {}}).encode()


def archive(path, *entries, manifest=MANIFEST):
    """Writes a tar file. An entry is a name with a file's content, or with a type and a target."""
    with tarfile.open(path, "w") as tar:
        for name, *rest in [("runyard-snapshot.json", manifest), *entries]:
            member = tarfile.TarInfo(str(name))
            member.mode = 0o4755
            if len(rest) == 1:
                member.size = len(rest[0])
                tar.addfile(member, io.BytesIO(rest[0]))
            else:
                member.type, member.linkname = rest[0], str(rest[1])
                tar.addfile(member)
    return path


@pytest.mark.parametrize("shared_base", [False, True])
def test_a_fork_and_an_import_have_venvs_that_work(each_tier, make_host, with_index, shared_base):
    host = with_index(each_tier)
    box = host.open(packages=["tool==1.0"] if shared_base else [])
    box.call("packages.add", requirements=["other"] if shared_base else ["other", "tool==1.0"])
    write(box, "f", "saved")
    saved = take(box)
    write(box, "f", "present")
    command(host, "fork", host.folder / "now")
    command(host, "fork", host.folder / "then", "--from", saved)
    command(host, "export", saved, host.folder / "saved.tar")
    assert box.shell('rm -r "$VIRTUAL_ENV"/*').exit_code == 0

    elsewhere = make_host("no_userns") if host.tier == "namespaces" else make_host()
    elsewhere.env["RUNYARD_HOME"] = str(elsewhere.folder / "home")
    command(elsewhere, "restore", command(elsewhere, "import", host.folder / "saved.tar"))
    for copy, content in [
        (host.open(workspace=host.folder / "now"), "present"),
        (host.open(workspace=host.folder / "then"), "saved"),
        (elsewhere.open(), "saved"),
    ]:
        assert read(copy, "f") == content
        assert "1.0" in copy.shell("tool").stdout
        assert copy.output("import other; print('ok')") == "ok"


def test_a_fork_has_its_own_repository_and_needs_an_empty_folder(host):
    put(host.workspace, {".git/HEAD": "head", "f": "x"})
    put(host.folder, {"taken/mine": "x"})
    command(host, "fork", host.folder / "fork")
    fork = host.open(workspace=host.folder / "fork")
    assert describe(fork.workspace) == describe(host.workspace)
    result = host.cli("snapshot", "fork", host.folder / "taken")
    assert result.returncode == 1 and "empty folder" in result.stderr
    assert os.listdir(host.folder / "taken") == ["mine"]


def test_a_missing_python_is_named_and_nothing_changes(host):
    metadata = "venv/lib/python3.99/site-packages/x-1.dist-info/METADATA"
    path = archive(
        host.folder / "a.tar", (metadata, b"Name: x\nVersion: 1\n"), ("workspace/f", b"")
    )
    saved, box = command(host, "import", path), host.open()
    with refused("unavailable", "python3.99"):
        restore(box, saved)
    result = host.cli("snapshot", "fork", host.folder / "fork", "--from", saved)
    assert result.returncode == 1 and "3.99" in result.stderr
    assert describe(host.workspace) == {} and box.output("print(1)") == "1"


def test_an_archive_cannot_reach_outside(host, tmp_path):
    put(tmp_path, {"canary": "CANARY"})
    way_out = "../" * 12 + str(tmp_path)
    for entries in [
        [(tmp_path / "canary", b"changed")],
        [(f"workspace/{way_out}/canary", b"changed")],
        [("workspace/l", tarfile.SYMTYPE, tmp_path), ("workspace/l/canary", b"changed")],
        [("workspace/l", tarfile.SYMTYPE, tmp_path / "canary"), ("workspace/l", b"changed")],
        [("workspace", tarfile.SYMTYPE, tmp_path)],
        [("workspace/h", tarfile.LNKTYPE, tmp_path / "canary")],
        [("workspace/device", tarfile.CHRTYPE, "")],
        [("snapshots/index", b"changed")],
        [("workspace/" + "d/" * 300 + "f", b"")],
    ]:
        result = host.cli("snapshot", "import", archive(host.folder / "a.tar", *entries), "--json")
        assert json.loads(result.stdout)["error"]["code"] == "invalid-input", entries
    assert command(host, "list") == ""
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"canary": "CANARY"}


def test_an_archive_brings_no_hooks_and_no_set_id_bits(host):
    put(host.workspace, {".git/HEAD": "head"})
    entries = [("workspace/.git/hooks/pre-commit", b"x"), ("./workspace/run", b"x")]
    entries.append(("workspace/again", tarfile.LNKTYPE, "./workspace/run"))
    saved = command(host, "import", archive(host.folder / "a.tar", *entries))
    command(host, "restore", saved)
    command(host, "fork", host.folder / "fork", "--from", saved)
    for folder in host.workspace, host.folder / "fork":
        assert os.listdir(folder / ".git") == ["HEAD"]
        assert describe(folder)[b"run"] == describe(folder)[b"again"] == ("-rwxr-xr-x", b"x")


def test_a_bad_archive_is_named_for_what_it_is(host):
    whole = archive(host.folder / "whole.tar", ("workspace/f", b"x" * 1024)).read_bytes()
    put(host.folder, {"text": "hello", "mid-file": whole[:2000], "between": whole[:2560]})
    archive(host.folder / "newer", ("unknown/f", b""), manifest=b'{"version": 2}')
    for name, words in {
        "text": "not an exported snapshot",
        "mid-file": "cut short",
        "between": "cut short",
        "newer": "newer Runyard",
        "missing": "no such file",
    }.items():
        result = host.cli("snapshot", "import", host.folder / name)
        assert result.returncode == 1 and words in result.stderr, name
    assert listed(host.open()) == []


def test_an_export_is_a_plain_tar_file(host):
    put(host.workspace, {"d/f": "x"})
    command(host, "export", command(host, "take"), "../saved.tar")
    with tarfile.open(host.folder / "saved.tar") as tar:
        assert tar.extractfile("workspace/d/f").read() == b"x"
        assert "venv/pyvenv.cfg" in tar.getnames()


def test_applying_changes_keeps_what_else_has_changed(host):
    start = dict.fromkeys(["theirs", "ours", "both", "alike", "gone/old", "gone/edited"], "start")
    put(host.workspace, start)
    earlier = command(host, "take")
    put(host.workspace, dict.fromkeys(["theirs", "both", "alike", "new/theirs"], "theirs"))
    shutil.rmtree(host.workspace / "gone")
    later = command(host, "restore", earlier)
    ours = dict.fromkeys(["ours", "both", "new/ours", "gone/edited", "gone/added"], "ours")
    put(host.workspace, {**ours, "alike": "theirs", "theirs": "start"})
    result = host.cli("snapshot", "apply", earlier, later, "--json")
    assert (result.returncode, json.loads(result.stdout)["conflicts"]) == (
        1,
        ["both", "gone/edited"],
    )
    tree = describe(host.workspace).items()
    files = {path.decode(): content.decode() for path, (_, content) in tree if content}
    assert files == {**ours, **dict.fromkeys(["theirs", "alike", "new/theirs"], "theirs")}
