"""Nothing in a package, the venv or the workspace steers an install or reaches another sandbox."""

import contextlib
import json
from pathlib import Path

import pytest
from support.box import CallError
from support.servers import Index, wheel
from support.venvs import add, listed, refused, remove, shell, site_of, state_of
from support.wheels import sdist, write_project

# A project that uv can read without a build, and that leads it to an editable one.
OUTER = """
[project]
name = "outer"
version = "1.0"
dependencies = ["local"]

[tool.uv.sources]
local = { path = "../local", editable = true }
"""


def touching(*paths):
    """One line of Python that makes each file that it can."""
    return f"import os; os.system({'; '.join(f'echo >{path}' for path in paths)!r})\n"


def test_no_pth_file_runs_during_an_install(host, index, installer):
    canary = host.folder / "canary"
    files = {"hook.pth": touching(canary), "sitecustomize.py": touching(canary)}
    index.add("hook", files=files)
    # Unconfined, so that the canary would show it wherever it ran.
    box = host.open(installer=installer, isolation="none")
    add(box, "hook")
    add(box, "tool")
    remove(box, "tool")
    assert list(listed(box)) == ["helper", "hook"]
    assert not canary.exists()
    box.output("pass")
    assert canary.exists()


@pytest.mark.parametrize("isolation", [None, "none"])
def test_a_build_and_a_pth_file_write_nothing_shared(each_tier, index, isolation):
    cache = Path(each_tier.env["RUNYARD_HOME"], "cache")
    name = each_tier.folder.name
    by_build = [cache / folder / f"{name}-build" for folder in ("installs", "tools")]
    by_pth = [cache / folder / f"{name}-pth" for folder in ("installs", "tools")]
    index.publish("nosy", *sdist("nosy", on_build=touching(*by_build)))
    index.add("hook", files={"hook.pth": touching(*by_pth)})
    box = each_tier.open(isolation=isolation)
    add(box, "hook")
    add(box, "nosy")
    box.output("pass")
    assert [path.exists() for path in by_build + by_pth] == [isolation == "none"] * 4


@pytest.mark.parametrize("by", ["file", "script"])
def test_a_wheel_cannot_place_a_file_in_the_shared_cache(host, index, installer, by):
    """Left to themselves, pip 24.2 and uv 0.9 write the script there."""
    canary = Path(host.env["RUNYARD_HOME"], "cache/installs", host.folder.name)
    path = "../" * 12 + str(canary).lstrip("/")
    script = {"climber-1.0.dist-info/entry_points.txt": f"[console_scripts]\n{path} = os:getcwd\n"}
    index.add("climber", files=script if by == "script" else {path: ""})
    box = host.open(installer=installer)
    add(box, "helper")
    with contextlib.suppress(CallError):
        add(box, "climber", wheels_only=True)
    assert canary.parent.exists()
    assert not canary.exists()


def test_a_wheel_built_from_source_stays_private(make_host, index):
    index.publish("built", *sdist("built", on_build="assert os.environ['MAY_BUILD']"))
    assert add(make_host().open(env={"MAY_BUILD": "1"}), "built") == {"built": "1.0"}
    assert "MAY_BUILD" in refused("install-failed", add, make_host().open(), "built")


def test_an_edit_in_one_venv_never_shows_in_the_next(make_host):
    first = make_host().open()
    add(first, "helper")
    shell(first, "echo 'VERSION = 666' >> $(echo $VIRTUAL_ENV/lib/*/site-packages/helper.py)")
    assert first.output("import helper; print(helper.VERSION)") == "666"
    second = make_host().open()
    add(second, "helper")
    assert second.output("import helper; print(helper.VERSION)") == "1.0"


def test_settings_in_the_sandbox_are_ignored(host, index, installer):
    index.publish("built", *sdist("built"))
    links = host.workspace / "links"
    links.mkdir()
    for filename, content in (wheel("helper", "666"), wheel("built", "666")):
        (links / filename).write_bytes(content)
    box = host.open(installer=installer)
    place = f"{box.info.workdir}/links"
    (host.workspace / "uv.toml").write_text(f"find-links = [{place!r}]\n")
    (host.workspace / "pip.conf").write_text(f"[global]\nfind-links = {place}\n")
    shell(box, "mkdir ~/.pip && cp pip.conf ~/.pip && cp pip.conf $VIRTUAL_ENV")
    assert add(box, "helper") == {"helper": "1.0"}
    assert add(box, "built") == {"built": "1.0"}
    command = {"uv": "uv pip", "pip": "pip"}[installer]
    shell(box, f"{command} install -U helper")
    assert listed(box)["helper"] == "666"


def test_without_process_no_code_of_a_package_runs(host, index, installer):
    canary = host.folder / "canary"
    index.publish("built", *sdist("built", on_build=touching(canary)))
    write_project(host.workspace / "local", "local", on_build=touching(canary))
    index.add("lure", requires=[f"local @ file://{host.workspace}/local"])
    filename, content = wheel("bait", requires=[f"local @ file://{host.workspace}/local"])
    (host.workspace / filename).write_bytes(content)
    (host.workspace / "outer").mkdir()
    (host.workspace / "outer/pyproject.toml").write_text(OUTER)
    outer, content = wheel("far", requires=[f"outer @ file://{host.workspace}/outer"])
    (host.workspace / outer).write_bytes(content)
    plain, content = wheel("plain")
    (host.workspace / plain).write_bytes(content)
    (host.workspace / "editable.txt").write_text("-e ./local\n")
    (host.workspace / "options.txt").write_text("--no-binary :all:\nbuilt\n")

    box = host.open(installer=installer, isolation="none", deny=["process"])
    assert add(box, "helper", plain) == {"helper": "1.0", "plain": "1.0"}
    for requirement in ("built", "lure", filename, outer):
        refused("install-failed", add, box, requirement)
    refused("denied", add, box, "./local")
    for file in ("editable.txt", "options.txt"):
        refused("denied", add, box, requirement_files=[file])
    assert not canary.exists()
    add(host.open(installer=installer, isolation="none"), filename)
    assert canary.exists()


def test_a_record_or_a_journal_cannot_reach_outside_the_venv(host):
    box = host.open()
    add(box, "helper")
    canary, site = host.folder / "canary", site_of(host, box)
    canary.write_text("safe")
    (site / "door").symlink_to(host.folder)
    claims = [str(canary), "../" * 20 + str(canary), "door/canary"]
    with open(site / "helper-1.0.dist-info/RECORD", "a") as record:
        record.writelines(f"{claim},,\n" for claim in claims)
    change = state_of(host, box) / "venv/.change"
    (change / "new").mkdir(parents=True)
    (change / "0").write_text("forged")
    journal = {"version": 1, "leaving": claims, "entering": claims}
    (change / "journal").write_text(json.dumps(journal))
    assert remove(box, "helper") == {"helper": "1.0"}
    assert canary.read_text() == "safe"


def test_the_cache_never_serves_another_index(make_host):
    add(make_host().open(), "helper")
    with Index() as other:
        other.add("helper", files={"helper.py": "VERSION = 'other'"})
        host = make_host()
        host.env["PIP_INDEX_URL"] = f"{other.url}/simple/"
        box = host.open()
        add(box, "helper")
    assert box.output("import helper; print(helper.VERSION)") == "other"
