"""Replacing text."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from support.files import hits, put, read, refused, replace

BOM = b"\xef\xbb\xbf"


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (b"red\r\ngreen\r\nblue\r\n", "red\ngreen", "red\npink", b"red\r\npink\r\nblue\r\n"),
        (b"a\r\nb\nword\rd\r\n", "word", "other", b"a\r\nb\nother\rd\r\n"),
        (b"a\r\nb\nc\rd", "a\nb\nc\nd", "A\nB\nC\nD", b"A\r\nB\nC\rD"),
        (b"a\nb\n", "a\r\nb", "a\r\nc", b"a\nc\n"),
        (b"a\rb\r", "a\nb", "a\nx\nb", b"a\rx\rb\r"),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (b"a\r\nb\r\n", "\nb", "", b"a\r\n"),
        (b"a\r\nb\r\n", "a\r\nb", "a\nb", b"a\nb\r\n"),
        (BOM + b"n = 1\n", "n = 1", "n = 2", BOM + b"n = 2\n"),
        (BOM + b"n = 1\n", "\ufeffn = 1", "\ufeffn = 2", BOM + b"n = 2\n"),
        (b"caf\xe9\nn=1\n", "n=1", "n=2", b"caf\xe9\nn=2\n"),
        (b"caf\xe9\nn=1\n", "café", "thé €", b"th\xe9 \x80\nn=1\n"),
        ("éé ".encode() + b"\xe9 1", "éé é 1", "éé é 2", "éé ".encode() + b"\xe9 2"),
        (b"same", "same", "same", b"same"),
    ],
)
def test_an_edit_changes_only_the_bytes_that_it_names(box, before, old, new, after):
    put(box.workspace, {"f": before})
    assert replace(box, "f", old, new) == 1
    assert (box.workspace / "f").read_bytes() == after


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_marked_file_is_read_searched_and_edited(box, encoding):
    put(box.workspace, {"f": "\ufeffn = 1\r\n🙂 é\r\n".encode(encoding)})
    assert read(box, "f") == "n = 1\r\n🙂 é\r\n"
    assert hits(box, "^n", regex=True) == [("f", 1, "n = 1")]
    assert hits(box, "é") == [("f", 2, "🙂 é")]
    replace(box, "f", "1\n🙂 é", "2\n🙂 語")
    assert (box.workspace / "f").read_bytes() == "\ufeffn = 2\r\n🙂 語\r\n".encode(encoding)


def test_first_only_all_and_a_line_range(box):
    put(box.workspace, {"f": "x\nx\nx\nx\n"})
    with refused("ambiguous", "4 times", "lines 1, 2, 3, 4"):
        replace(box, "f", "x", "y")
    assert replace(box, "f", "x", "a", occurrences="first") == 1
    assert replace(box, "f", "x", "b", start_line=3, end_line=3) == 1
    with refused("no-match", "line 3"):
        replace(box, "f", "b", "c", start_line=4, end_line=99)
    assert replace(box, "f", "x", "xx", occurrences="all") == 2
    assert read(box, "f") == "a\nxx\nb\nxx\n"


def test_several_edits_apply_in_order_or_not_at_all(box):
    put(box.workspace, {"f": "one two"})
    edits = [{"old_text": "one", "new_text": "1"}, {"old_text": "1 two", "new_text": "1 2"}]
    with refused("no-match", "edit 3 of 3"):
        box.call("files.replace", path="f", edits=[*edits, {"old_text": "3", "new_text": ""}])
    assert read(box, "f") == "one two"
    assert box.call("files.replace", path="f", edits=edits) == 2
    assert read(box, "f") == "1 2"


def test_a_miss_shows_the_nearest_text(box):
    source = "def total(items):\n    if items:\n        return sum(items)\n    return 0\n"
    put(box.workspace, {"f": source})
    with refused("no-match", "line 2", "indentation", "\n    if items:\n        return sum(items)"):
        replace(box, "f", "if items:\n    return sum(items)", "pass")
    with refused("no-match", "line 1:\ndef total(items):"):
        replace(box, "f", "def totals(item):", "pass")
    with refused("no-match", "nor anything like it"):
        replace(box, "f", "qwzx", "pass")
    assert read(box, "f") == source


def test_a_bad_edit_leaves_the_file(box):
    files = {"f": b"caf\xe9 " + b"a" * 2000, "binary": bytes(range(256))}
    put(box.workspace, files)
    with refused("invalid-input", "empty"):
        replace(box, "f", "", "x", occurrences="all")
    with refused("invalid-input", "range"):
        replace(box, "f", "caf", "x", start_line=2, end_line=1)
    with refused("invalid-input", "windows-1252", "語"):
        replace(box, "f", "caf", "語")
    with refused("too-large", "128 MiB"):
        replace(box, "f", "a", "b" * 100_000, occurrences="all")
    with refused("not-text"):
        replace(box, "binary", "A", "B")
    with refused("not-found"):
        replace(box, "missing/f", "A", "B")
    assert {path.name: path.read_bytes() for path in box.workspace.iterdir()} == files


def edit_at_once(boxes):
    put(boxes[0].workspace, {"f": "".join(f"<old {line}>\n" for line in range(16)) + "x" * 99_999})

    def edit(line):
        box = boxes[line // 2 % len(boxes)]
        return replace(box, ("f", "./f")[line % 2], f"<old {line}>", f"<new {line}>")

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(edit, range(16))) == [1] * 16
    assert read(boxes[0], "f").splitlines()[:16] == [f"<new {line}>" for line in range(16)]


def test_edits_at_once_are_all_kept(box):
    edit_at_once([box])


def test_edits_from_two_programs_are_all_kept(host):
    edit_at_once([host.open(), host.open()])
