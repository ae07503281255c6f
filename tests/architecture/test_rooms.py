"""The crates keep the order, and the size, that docs/architecture.md gives them."""

import re

import pytest
from architecture.imports import Crate
from support.host import REPOSITORY

HOST = REPOSITORY / "host"
CRATES = sorted(path.parent.name for path in HOST.glob("*/Cargo.toml"))
# Each uses only those of earlier rows.
ORDER = [
    {"contract", "jail"},
    {"state", "patterns"},
    {"fs", "net"},
    {"exec"},
    {"snapshots", "venv"},
    {"sandbox", "model", "component"},
    {"trace"},
    {"wasm"},
    {"cli"},
    {"python"},
]
MAX_LINES = 6000


def dependencies(crate):
    manifest = (HOST / crate / "Cargo.toml").read_text().partition("[dev-dependencies]")[0]
    names = re.findall(r"^runyard(?:-(\w+))?\b", manifest, re.MULTILINE)
    return {name or "cli" for name in names}


def hand_written_lines(crate):
    """The lines of a crate's source files, without tests and generated files."""
    count = 0
    for file in (HOST / crate).rglob("*"):
        below = file.relative_to(HOST / crate).parts
        if file.suffix in (".rs", ".py") and below[0] not in ("tests", "templates"):
            text = file.read_text()
            if not re.search(r"[Gg]enerated", "".join(text.splitlines()[:3])):
                count += text.partition("#[cfg(test)]\nmod tests {")[0].count("\n")
    return count


@pytest.mark.parametrize("crate", CRATES)
def test_a_crate_uses_only_those_below_it(crate):
    (row,) = [row for row, crates in enumerate(ORDER) if crate in crates]
    assert dependencies(crate) <= set().union(*ORDER[:row])


@pytest.mark.parametrize("crate", CRATES)
def test_a_crate_is_small_enough_to_read(crate):
    assert 0 < hand_written_lines(crate) <= MAX_LINES


@pytest.mark.parametrize("source", [*(f"{crate}/src" for crate in CRATES), "jail/supervisor"])
def test_no_files_import_each_other_in_a_circle(source):
    assert Crate(HOST / source).circle() is None


def test_a_circle_is_found_through_a_reexport(tmp_path):
    (tmp_path / "lib.rs").write_text("mod a;\nmod b;\npub use a::A;\n")
    (tmp_path / "a.rs").write_text("use crate::{b::{self as other}};\npub struct A(other::B);\n")
    (tmp_path / "b.rs").write_text("pub struct B;\n")
    assert Crate(tmp_path).circle() is None
    (tmp_path / "b.rs").write_text("use crate::A;\npub struct B(Box<A>);\n")
    assert set(Crate(tmp_path).circle()) == {str(tmp_path / "a.rs"), str(tmp_path / "b.rs")}
