"""Fixtures for the file tools."""

import pytest


@pytest.fixture
def box(each_tier):
    """An open sandbox on an empty workspace, in each tier."""
    return each_tier.open()


@pytest.fixture
def canary(box, tmp_path):
    """A folder outside the sandbox. Its one file must be as it was when the test ends."""
    folder = tmp_path / "outside"
    folder.mkdir()
    (folder / "canary.txt").write_text("CANARY")
    yield folder
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"canary.txt": "CANARY"}
