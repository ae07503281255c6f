"""Fixtures for the file tools."""

import pytest
from support.front_ends import FRONT_ENDS


@pytest.fixture(params=["serve:landlock", *(f"{name}:namespaces" for name in FRONT_ENDS)])
def case(request):
    """Each front end, and each tier."""
    return request.param.split(":")


@pytest.fixture
def canary(box, tmp_path):
    """A folder outside the sandbox. Its one file must be as it was when the test ends."""
    folder = tmp_path / "outside"
    folder.mkdir()
    (folder / "canary.txt").write_text("CANARY")
    yield folder
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"canary.txt": "CANARY"}
