"""What earlier releases stored must open whole."""

import shutil
import subprocess
from pathlib import Path

import pytest
from support.host import REPOSITORY, require


def each_stored(name):
    """A folder for each version of the formats, and one for each release."""
    folders = [
        archive.parent
        for folder in ("tests/fixtures/state", "tests/release/recorded")
        for archive in sorted((REPOSITORY / folder).glob(f"*/{name}"))
    ]
    return pytest.mark.parametrize("stored", folders, ids=lambda path: path.name)


LOOK = "./run.sh; readlink link; ls -d empty; cat data/*; python -c 'import kept; print(kept.word)'"
SAVED = "ran\nrun.sh\nempty\nodd\npackage\n"


@pytest.fixture
def python():
    found = shutil.which("python3.11", path="/usr/bin")
    require(found, "the stored packages are for Python 3.11")
    return found


@each_stored("state.tar")
def test_a_stored_sandbox_opens_with_its_packages_files_and_snapshots(each_tier, python, stored):
    new = each_tier.open(python=python)
    new.close()
    state = Path(each_tier.env["RUNYARD_HOME"], "state/box", new.info.id)
    shutil.rmtree(state)
    state.mkdir()
    subprocess.run(["tar", "--no-same-owner", "-xf", stored / "state.tar", "-C", state], check=True)

    box = each_tier.open()
    assert box.call("packages.list") == [{"name": "kept", "version": "1.0"}]
    assert box.shell("cat ~/note").stdout == "scratch\n"
    [snapshot] = box.call("snapshots.list")
    assert snapshot.label == "first"
    box.call("packages.remove", names=["kept"])
    box.call("snapshots.restore", id=snapshot.id)
    assert box.shell(LOOK).stdout == SAVED
    if stored.name == "2":
        assert (each_tier.workspace / "sparse").read_bytes() == b"a" + bytes(40 << 20) + b"z"


@each_stored("snapshot.tar")
def test_an_exported_snapshot_imports(host, python, stored):
    imported = host.cli(
        "snapshot", "import", stored / "snapshot.tar", "--python", python, check=True
    )
    host.cli("snapshot", "restore", imported.stdout.strip(), check=True)
    assert host.cli("exec", "sh", "-c", LOOK).stdout == SAVED
