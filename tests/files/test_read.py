"""Reading files whole, in ranges and in pages."""

import base64
import os

import pytest
from support.files import page, put, read, read_bytes, refused

CAP = 512_000


def span(found):
    return found.start_line, found.end_line, found.total_lines, found.next_offset


def test_a_page_has_its_range_total_and_next_offset(box):
    put(box.workspace, {"f": "a\nb\r\nc\rd", "ended": "a\n\n", "empty": ""})
    middle = page(box, "f", offset=1, limit=2)
    assert (middle.content, span(middle)) == ("b\r\nc\r", (2, 3, 4, 3))
    last = page(box, "f", offset=3)
    assert (last.content, span(last)) == ("d", (4, 4, 4, None))
    assert span(page(box, "ended")) == (1, 2, 2, None)
    assert span(page(box, "empty")) == (1, 0, 0, None)
    assert span(page(box, "f", offset=9)) == (10, 9, 4, None)
    assert span(page(box, "f", offset=1, limit=0)) == (2, 1, 4, 1)
    assert page(box, "f", offset=2**64 - 1, limit=2**64 - 1).content == ""


def test_a_page_past_the_cap_ends_at_a_line_and_says_so(box):
    line = "é" * 499 + "x\n"
    put(box.workspace, {"f": line * 1000, "fits": line * 512})
    found = page(box, "f")
    lines, _, notice = found.content.rpartition("\n\n[")
    assert found.truncated and len(found.content.encode()) <= CAP
    assert (lines, span(found)) == (line * 511, (1, 511, 1000, 511))
    assert "offset 511" in notice
    assert not page(box, "fits").truncated


@pytest.mark.parametrize(("after", "next_offset"), [("", None), ("\n", None), ("\nb", 1)])
def test_a_line_longer_than_a_page_is_cut_between_characters(box, after, next_offset):
    put(box.workspace, {"f": "語" * 2_000_000 + after})
    found = page(box, "f")
    assert found.content.rpartition("\n\n[")[0] == "語" * ((CAP - 194) // 3)
    assert (found.truncated, found.end_line, found.next_offset) == (True, 1, next_offset)


def test_a_large_file_is_counted_only_if_it_is_read_to_its_end(box):
    put(box.workspace, {"f": ("x" * 99 + "\n") * 50_000})
    assert span(page(box, "f", limit=1)) == (1, 1, None, 1)
    assert span(page(box, "f", offset=49_999, limit=1)) == (50_000, 50_000, 50_000, None)


@pytest.mark.parametrize(
    ("content", "text", "encoding"),
    [
        (b"caf\xe9\nn=1\n", "café\nn=1\n", "windows-1252"),
        (b"\x93hi\x94 \x80", "“hi” €", "windows-1252"),
        (b"x" * 20_000 + b"\xe9", "x" * 20_000 + "é", "windows-1252"),
        ("ééé".encode() + b"\xe9", "éééé", "utf-8"),
        (b"\xef\xbb\xbfn = 1\n", "n = 1\n", "utf-8"),
        (b"\xff\xfe" + "é🙂\r\n".encode("utf-16-le"), "é🙂\r\n", "utf-16le"),
        (b"\xfe\xff" + "é🙂\r\n".encode("utf-16-be"), "é🙂\r\n", "utf-16be"),
        (b"a\0b", "a\0b", "utf-8"),
    ],
    ids=range(8),
)
def test_text_is_decoded_and_its_encoding_named(box, content, text, encoding):
    put(box.workspace, {"f": content})
    for found in box.call("files.read_text", path="f"), page(box, "f"):
        assert (found.content, found.encoding) == (text, encoding)
    assert read_bytes(box, "f") == content


def test_binary_files_come_back_as_bytes_under_a_cap(box):
    data = bytes(range(256))
    put(
        box.workspace,
        {"data": data, "plain.PDF": "%PDF-1.4\n", "empty.png": "", "big": data * 2001},
    )
    assert base64.b64decode(page(box, "data").binary) == data
    assert page(box, "plain.PDF").encoding == "binary"
    assert page(box, "empty.png").total_lines == 0
    with refused("not-text"):
        read(box, "data")
    with refused("too-large", "512000"):
        page(box, "big")
    assert base64.b64decode(page(box, "big", max_binary=600_000).binary) == data * 2001


def test_a_huge_file_is_refused_by_its_size_and_read_by_range(box):
    put(box.workspace, {"f": bytes(range(256))})
    os.truncate(box.workspace / "f", 1 << 40)
    for call in read, read_bytes, page:
        with refused("too-large"):
            call(box, "f")
    with refused("too-large"):
        box.call("files.read_range", path="f", offset=0, length=1 << 40)
    for offset, expected in (254, b"\xfe\xff\0"), ((1 << 40) - 1, b"\0"), (2**64 - 1, b""):
        found = box.call("files.read_range", path="f", offset=offset, length=3)
        assert base64.b64decode(found) == expected


@pytest.mark.parametrize("call", [read, read_bytes, page])
def test_what_is_not_a_file_gets_a_typed_error(box, call):
    put(box.workspace, {"d/f": "x"})
    os.mkfifo(box.workspace / "fifo")
    (box.workspace / "loop").symlink_to("loop")
    (box.workspace / "dangling").symlink_to("nowhere")
    for path, code in {
        "missing": "not-found",
        "missing/../d/f": "not-found",
        "dangling": "not-found",
        "d": "is-directory",
        "/": "is-directory",
        "d/f/": "not-directory",
        "d/f/g": "not-directory",
        "fifo": "not-a-file",
        "loop": "link-loop",
        "": "invalid-input",
        "a\0b": "invalid-input",
        "x" * 300: "invalid-input",
        "x/" * 3000: "invalid-input",
        "/proc/self/environ": "permission-denied",
        "/dev/zero": "permission-denied",
    }.items():
        with refused(code):
            call(box, path)


def test_list_and_stat_give_kinds_sizes_and_times(box):
    put(box.workspace, {"b": "12345", "d/f": "", ".a": ""})
    os.utime(box.workspace / "b", ns=(0, 1_700_000_000_123_456_789))
    (box.workspace / "link").symlink_to("d")
    os.mkfifo(box.workspace / "pipe")
    entries = box.call("files.list", path=".")
    kinds = [(".a", "file"), ("b", "file"), ("d", "directory"), ("link", "link"), ("pipe", "other")]
    assert [(entry.name, entry.kind) for entry in entries] == kinds
    assert (entries[1].size, entries[1].modified_ms) == (5, 1_700_000_000_123)
    assert box.call("files.stat", path="d/../b") == entries[1]
    followed = box.call("files.stat", path="link")
    assert (followed.name, followed.kind) == ("link", "directory")
    with refused("not-directory"):
        box.call("files.list", path="b")


def test_a_batch_has_an_outcome_for_each_file(box):
    put(box.workspace, {"d/f": ""})
    data = bytes(range(256))
    files = [{"path": path, "content": data} for path in ("new/a", "d", "/usr/x", "b")]
    sent = box.call("files.upload", files=files)
    outcomes = [
        ("new/a", None),
        ("d", "is-directory"),
        ("/usr/x", "permission-denied"),
        ("b", None),
    ]
    assert [(one.path, one.error and one.error.code) for one in sent] == outcomes
    got = box.call("files.download", paths=["missing", "new/a", "d"])
    assert [one.error and one.error.code for one in got] == ["not-found", None, "is-directory"]
    assert base64.b64decode(got[1].content) == data
    with refused("too-large"):
        box.call("files.download", paths=["b"] * 10_001)
