"""What large stores, sparse files and hostile archives cost, counted in calls and bytes."""

import json
import os
import random
import re
import resource
import tarfile
from pathlib import Path

import pytest
from support.faults import traced
from support.files import put, read
from support.snapshots import changes, command, diff, restore, store, take

GIB = 1 << 30


def bytes_read(box):
    return int(re.search(r"rchar: (\d+)", Path(f"/proc/{box.host.pid}/io").read_text())[1])


def test_deleting_snapshots_is_linear(make_host):
    def cost(count):
        box, ids = make_host().open(), []
        for number in range(count):
            put(box.workspace, {"d/f": str(number)})
            ids.append(take(box))
        before = bytes_read(box)
        for each in ids:
            box.call("snapshots.delete", id=each)
        return bytes_read(box) - before

    assert cost(500) < 11 * cost(50)


def test_deletes_by_two_programs_free_exactly_what_no_snapshot_has(host):
    boxes, chance, held = [host.open(), host.open()], random.Random(0), {}
    objects = store(boxes[0], host) / "objects"
    for _ in range(80):
        box = chance.choices(boxes, [5, 1])[0]
        if held and chance.random() < 0.5:
            box.call("snapshots.delete", id=(gone := chance.choice(list(held))))
            del held[gone]
        else:
            files = {name: f"text {chance.randrange(9)}" for name in ("a/f", "b/f", "f")}
            put(host.workspace, files)
            held[take(box)] = files
        stored = {path.read_bytes() for path in objects.iterdir()}
        needed = {text.encode() for files in held.values() for text in files.values()}
        assert {text for text in stored if text.startswith(b"text ")} == needed
    boxes[1].close()
    for saved, files in held.items():
        restore(boxes[0], saved)
        assert {name: read(boxes[0], name) for name in files} == files


def write_sparse(path, size, marks):
    with path.open("wb") as file:
        file.truncate(size)
        for offset in marks:
            os.pwrite(file.fileno(), b"mark", offset)


def check_sparse(path, size, marks):
    assert path.stat().st_size == size and path.stat().st_blocks * 512 < 4 << 20
    with path.open("rb") as file:
        assert all(os.pread(file.fileno(), 6, offset - 1) == b"\0mark\0" for offset in marks)


def test_the_holes_of_a_sparse_file_are_skipped(host):
    box, marks = host.open(), [5, 3 * GIB - 2, 10 * GIB - 9]
    write_sparse(box.workspace / "empty", 10 * GIB, [])
    write_sparse(box.workspace / "marked", 10 * GIB, marks)
    first = take(box)
    assert bytes_read(box) < 32 << 20
    write_sparse(box.workspace / "marked", 10 * GIB, [5, 4 * GIB - 2, 10 * GIB - 9])
    assert changes(diff(box, first).files) == [("marked", "modified")]
    (box.workspace / "empty").unlink()
    restore(box, first)
    assert bytes_read(box) < 32 << 20
    with traced(host, "read") as reads:
        command(host, "fork", host.folder / "fork", "--from", first)
        command(host, "export", first, host.folder / "saved.tar")
    assert len(reads) < 5000 and (host.folder / "saved.tar").stat().st_blocks * 512 < 8 << 20
    for folder in box.workspace, host.folder / "fork":
        check_sparse(folder / "empty", 10 * GIB, [])
        check_sparse(folder / "marked", 10 * GIB, marks)


def test_a_sparse_file_survives_an_archive(make_host):
    host, other, size = make_host(), make_host(), (40 << 20) + 7
    write_sparse(host.workspace / "f", size, [30 << 20])
    put(host.workspace, {"g": "after it"})
    command(host, "export", command(host, "take"), host.folder / "saved.tar")
    with tarfile.open(host.folder / "saved.tar") as tar:
        assert tar.extractfile("workspace/f").read() == (host.workspace / "f").read_bytes()
    command(other, "restore", command(other, "import", host.folder / "saved.tar"))
    check_sparse(other.workspace / "f", size, [30 << 20])
    assert (other.workspace / "g").read_text() == "after it"


def test_a_sparse_file_of_the_first_format_is_restored_and_compared(host):
    box, size, marks = host.open(), 20 << 20, [19 << 20]
    take(box)
    with tarfile.open(Path(__file__).with_name("sparse-format-1.tar.gz")) as tar:
        [record] = [name for name in tar.getnames() if name.endswith(".json")]
        for member in filter(tarfile.TarInfo.isfile, tar):
            with (store(box, host) / member.name).open("wb") as file:
                content = tar.extractfile(member).read()
                data = content.lstrip(b"\0") if len(content) == size else content
                os.pwrite(file.fileno(), data, len(content) - len(data))
    old = Path(record).stem
    restore(box, old)
    check_sparse(box.workspace / "f", size, marks)
    assert diff(box, old).files == []
    command(host, "export", old, host.folder / "saved.tar")


@pytest.mark.parametrize("kind", ["L", "K", "x", "g", "manifest"])
def test_a_length_that_an_archive_declares_is_refused_unread(host, kind):
    manifest = tarfile.TarInfo("runyard-snapshot.json")
    huge, path = (
        tarfile.TarInfo(manifest.name if kind == "manifest" else "x"),
        host.folder / "a.tar",
    )
    huge.type, huge.size = tarfile.REGTYPE if kind == "manifest" else kind.encode(), 4 * GIB
    content = b'{"version": 1, "label": null, "packages": {}}'
    manifest.size = len(content)
    start = b"" if kind == "manifest" else manifest.tobuf() + content.ljust(512, b"\0")
    path.write_bytes(start + huge.tobuf(tarfile.GNU_FORMAT))
    os.truncate(path, 5 * GIB)

    def cap_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (GIB // 2, GIB // 2))

    result = host.cli("snapshot", "import", path, "--json", preexec_fn=cap_memory)
    error = json.loads(result.stdout)["error"]
    assert error["code"] == "invalid-input" and "MiB at most" in error["message"]
