"""Today's build offers all that each release did. `consumer/` does so for Rust and the WIT."""

import shutil

import pytest
from release import facts, typescript
from release.projects import cargo_in, new_project, node_project
from release.surfaces import SURFACES

INSTALLS = {"python-guest", "node"}
NAMES = [pytest.param(it, marks=[pytest.mark.slow] * (it in INSTALLS)) for it in SURFACES]
each_release = pytest.mark.parametrize("release", facts.RELEASES, ids=lambda path: path.name)


@pytest.mark.parametrize("name", NAMES)
def test_a_surface_has_only_grown(host, name):
    records = [file for it in facts.RELEASES for file in it.glob(f"{name}.txt")]
    assert records, "no release has recorded this surface"
    present = SURFACES[name](host)
    for record in records:
        broken = facts.breaks(facts.read(record), present)
        assert not broken, "\n".join([f"users of {record.parent.name} would break:", *broken])


@pytest.mark.slow
@each_release
def test_the_npm_package_keeps_its_types(host, release):
    typescript.check(host, node_project(host.folder.parent)[0], release / "node")


@pytest.mark.slow
@each_release
def test_the_javascript_guest_sdk_keeps_its_types(host, release):
    typescript.check(host, new_project(host, "js"), release / "js-guest")


@pytest.mark.slow
@pytest.mark.timeout(1800)
@each_release
def test_the_rust_guest_sdk_keeps_its_items(host, release):
    project = new_project(host, "rust")
    shutil.copy(release / "guest.rs", project / "src/lib.rs")
    with open(project / "Cargo.toml", "a") as manifest:
        manifest.write('\n[dependencies.serde]\nversion = "1"\n')
    cargo_in(project, "check", "--lib")
