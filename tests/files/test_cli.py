"""`runyard files`."""

import json
import os

from support.files import put


def files(host, *args, **run):
    result = host.cli("files", *args, **run)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_write_edit_and_read(host):
    files(host, "write", "d/f", input="- one\n- two\n- two\n")
    assert files(host, "replace", "d/f", "- two", "- 2", "--all") == "2 replaced\n"
    assert files(host, "read", "d/f") == "- one\n- 2\n- 2\n"
    assert files(host, "read", "d/f", "--offset", 1, "--limit", 1) == "- 2\n"
    assert json.loads(files(host, "read", "d/f", "--limit", 1, "--json"))["next_offset"] == 1
    files(host, "create", "new", "text")
    files(host, "mkdir", "e")
    files(host, "move", "new", "e/moved")
    files(host, "delete", "-r", "d")
    assert files(host, "glob", "*") == files(host, "find", "mov") == "e/moved\n"


def test_bytes_pass_unchanged(host):
    data = bytes(range(256)) * 40_000
    put(host.folder, {"outside": data})
    files(host, "write", "f", "--from", host.folder / "outside")
    assert files(host, "read", "f", "--bytes", text=False) == data


def test_a_listing_has_one_line_for_each_name(host):
    put(host.workspace, {"two\nlines": "12345"})
    os.utime(host.workspace / "two\nlines", (0, 1_709_211_959))
    assert files(host, "list").split(None, 1) == ["5", '2024-02-29 13:05:59Z  "two\\nlines"\n']


def test_grep_prints_as_grep_does(host):
    put(host.workspace, {"f": "1\nx2\nx3\n4\n5\n6\nx7\n"})
    expected = "f-1-1\nf:2:x2\nf:3:x3\nf-4-4\n--\nf-6-6\nf:7:x7\n"
    assert files(host, "grep", "-E", r"^x\d", "-C", 1) == expected
    assert "--max-results" in host.cli("files", "grep", "x", "-m", 1).stderr
    assert host.cli("files", "grep", "absent").returncode == 1


def test_a_failure_has_its_code(host):
    result = host.cli("files", "read", "missing", "--json")
    assert (result.returncode, json.loads(result.stdout)["error"]["code"]) == (1, "not-found")
