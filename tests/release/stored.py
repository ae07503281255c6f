"""Has a build write each stored format, and describes the formats so that two can be compared."""

import io
import json
import re
import shutil
import tarfile
from pathlib import Path

from release.facts import about, shape
from support.host import REPOSITORY
from support.model import conformance_model

GUESTS = REPOSITORY / "tests/fixtures/guests"
STATE = REPOSITORY / "tests/fixtures/state"

# The content that `tests/snapshots/test_stored.py` looks for.
CONTENT = r"""
mkdir data empty
printf 'odd\n' > "$(printf 'data/caf\351 $(x)')"
printf '#!/bin/sh\necho ran\n' > run.sh
chmod +x run.sh
ln -s run.sh link
echo scratch > ~/note
"""
PACKAGE = {
    "kept.py": 'word = "package"\n',
    "kept-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: kept\nVersion: 1.0\n",
    "kept-1.0.dist-info/RECORD": (
        "kept.py,,\nkept-1.0.dist-info/METADATA,,\nkept-1.0.dist-info/RECORD,,\n"
    ),
}


def record_state(host, folder):
    """Writes `state.tar` and `snapshot.tar`."""
    box = host.open(python=shutil.which("python3.11", path="/usr/bin"))
    state = Path(host.env["RUNYARD_HOME"], "state/box", box.info.id)
    assert box.shell(f"set -e\n{CONTENT}").exit_code == 0
    for name, text in PACKAGE.items():
        file = state / "venv/lib/python3.11/site-packages" / name
        file.parent.mkdir(exist_ok=True)
        file.write_text(text)
    snapshot = box.call("snapshots.take", label="first")
    box.call("sandbox.export_snapshot", id=snapshot.id, path=folder / "snapshot.tar")
    box.close()
    with tarfile.open(folder / "state.tar", "w") as archive:
        archive.add(state, ".")


def record_traces(host, folder):
    """Writes a trace of each guest of the newest version of the WIT, in a folder of that name."""
    guests = max(GUESTS.glob("*/"), key=lambda path: [*map(int, path.name.split("."))])
    (folder / guests.name).mkdir(parents=True)
    with conformance_model() as model:
        for name, task in ("conformance", "all"), ("probe", "readings"):
            record = ["--record", folder / guests.name / f"{name}.jsonl"]
            host.cli("run", guests / f"{name}.wasm", task, *record, *model.flags, check=True)


def archive_format(path):
    """An archive's members with their modes, the shapes of its JSON, and what hashes name."""
    facts = set()
    with tarfile.open(path) as archive:
        for member in archive:
            name = re.sub(r"records/\w+", "records/ID", member.name)
            content = archive.extractfile(member).read() if member.isfile() else b""
            if name.endswith(".json"):
                stored = json.loads(content)
                facts |= about(name, {f"has version {stored['version']}", *shape(stored)})
            elif "/objects/" in name and b"\0" in content:
                facts |= about("a tree", tree_entries(content))
                continue
            elif not name.endswith("snapshots/index"):  # It caches inode numbers and times.
                facts.add(f"{name}: holds {content!r}")
            facts.add(f"{name}: is {member.type!r} {member.mode:o} {member.linkname}")
    return facts


def tree_entries(tree):
    """A stored folder's entries, without the times and hashes that differ between recordings."""
    stream = io.BytesIO(tree)

    def text():
        return stream.read(int.from_bytes(stream.read(2), "little"))

    while name := text():
        kind = stream.read(1)
        # A folder has its mode and hash. A file has its mode and size, then its time and hash.
        kept, skipped = {b"d": (4, 32), b"f": (12, 44), b"l": (0, 0), b"u": (0, 0)}[kind]
        yield repr((name, kind, text() if kind == b"l" else stream.read(kept)))
        stream.read(skipped)


def trace_format(path):
    """Each line of a trace as its method and its shape."""
    lines = map(json.loads, path.read_text().splitlines())
    return [(line.get("method"), line.get("runyard_trace"), shape(line)) for line in lines]
