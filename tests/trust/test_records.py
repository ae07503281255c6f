"""A tree is recorded before a sandbox can have written it, and no sooner."""

import os
import re

import pytest
from support.box import CallError
from support.plugins import built
from support.snapshots import command


def records(host):
    return {path.name for path in (host.folder / "home/state/writable").glob("[0-9]*")}


def record_of(folder):
    return str(folder.stat().st_ino)


def test_what_cannot_write_records_nothing(each_tier):
    host = each_tier
    for line in (
        ["files", "list"],
        ["snapshot", "take"],
        ["snapshot", "list"],
        ["packages", "list"],
        ["--read-only", ".", "exec", "true"],
        ["doctor"],
    ):
        host.cli(*line, check=True)
    assert host.open(workspace=None).shell("touch temporary").exit_code == 0
    assert records(host) == set()


WRITERS = {
    "run": ["exec", "true"],
    "file tool": ["files", "write", "a"],
    "install": ["packages", "add", "helper"],
    "restore": ["snapshot", "restore", "ID"],
    "plugin": ["run", "PLUGIN", "--plugin-grant", "wasi-write", "copy", "old", "a"],
}


@pytest.mark.parametrize("name", WRITERS)
def test_nothing_is_written_without_a_record(each_tier, name):
    host, saved = each_tier, command(each_tier, "take")
    stand_ins = {"ID": lambda: saved, "PLUGIN": lambda: built("echo")}
    (host.workspace / "old").write_text("")
    line = [stand_ins[word]() if word in stand_ins else word for word in WRITERS[name]]
    obstacle = host.folder / "home/state/writable/change.lock"
    obstacle.mkdir()
    refused = host.cli(*line, input="")
    assert refused.returncode != 0 and not (host.workspace / "a").exists(), refused
    # WASI gives a guest only a number for the cause.
    assert name == "plugin" or "change.lock" in refused.stderr, refused
    obstacle.rmdir()
    host.cli(*line, input="", check=True)
    assert records(host) == {record_of(host.workspace)}


def test_a_fork_distrusts_a_parent_that_has_no_record(host):
    (host.folder / "outside").mkdir()
    (host.workspace / "link").symlink_to(host.folder / "outside")
    box = host.open()
    with pytest.raises(CallError, match="is not followed"):
        box.call("sandbox.fork", options={"mounts": [{"source": host.workspace / "link"}]})
    assert records(host) == set()


@pytest.mark.parametrize("read_only", ["conf", "."])
def test_a_fork_is_recorded_even_if_it_fails_or_is_read_only(host, read_only):
    (host.workspace / "planted").write_text("")
    saved, fork = command(host, "take"), host.folder / "fork"
    (host.workspace / "conf").mkdir()
    done = host.cli("--read-only", read_only, "snapshot", "fork", fork, "--from", saved)
    assert (done.returncode == 0) == (read_only == ".") and (fork / "planted").exists()
    assert record_of(fork) in records(host)


def test_the_refusal_of_a_link_names_the_record(host):
    (host.folder / "outside").mkdir()
    host.cli("exec", "--", "ln", "-s", host.folder / "outside", "data", check=True)
    link = host.workspace / "data"
    line = ["--workspace", host.folder / "other", "--mount", link, "exec", "true"]
    refusal = host.cli(*line).stderr
    assert f"cannot mount {link}: {link} is a link in" in refusal
    os.remove(re.search(r"again, delete (\S+)", refusal)[1])
    host.cli(*line, check=True)
