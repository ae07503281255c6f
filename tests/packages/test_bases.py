"""Shared base environments, behind the `packages` option."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.box import OpenError
from support.servers import Index
from support.venvs import add, listed, refused, remove, shell, site_of, state_of
from support.wheels import sdist

BOTH = {"helper": "1.0", "tool": "1.0"}


def bases(host):
    return list(Path(host.env["RUNYARD_HOME"], "state/bases").glob("*/env"))


def test_a_base_is_built_once_and_not_copied(each_tier, index, installer):
    each_tier.open(packages=["tool<2"], workspace=None, installer=installer).close()
    index.requests.clear()
    box = each_tier.open(packages=["tool<2"], deny=["packages"])
    assert index.requests == []
    assert shell(box, "tool && pip -q check") == "1.0"
    assert (site_of(each_tier, box) / "tool").is_symlink()
    assert "matches" in shell(box, "python -v -c 'import tool' 2>&1 | grep tool/__init__.py")
    refused("denied", listed, box)
    assert listed(each_tier.open()) == BOTH


@pytest.mark.parametrize("isolation", [None, "none"])
def test_a_base_is_read_only(each_tier, isolation):
    box = each_tier.open(packages=["tool"], isolation=isolation)
    edit = box.python("import tool; open(tool.__file__, 'a').write('VERSION = 666')")
    assert (edit.exit_code == 0) == (isolation == "none")


@pytest.mark.parametrize("by", ["runyard", "pip", "uv pip"])
def test_one_sandbox_upgrades_and_removes_for_itself(each_tier, by):
    box, other = (
        each_tier.open(packages=["tool<2"]),
        each_tier.open(packages=["tool<2"], workspace=None),
    )
    if by == "runyard":
        assert add(box, "tool>1") == {"tool": "2.0"}
        assert remove(box, "helper") == {"helper": "1.0"}
    else:
        shell(box, f"{by} install 'tool>1' && {by} uninstall {'-y' * (by == 'pip')} helper")
    assert (listed(box), shell(box, "tool")) == ({"tool": "2.0"}, "2.0")
    for module in ("helper", "tool.only_in_1_0"):
        assert box.python(f"import {module}").exit_code == 1
        other.output(f"import {module}")
    assert (listed(other), shell(other, "tool")) == (BOTH, "1.0")


def test_later_packages_may_add_to_the_folders_of_a_base(host, index):
    for name in ("one", "two"):
        index.add(name, files={f"space/{name}/__init__.py": ""})
    index.add("plugin", files={"tool/plugin.py": ""})
    box = host.open(packages=["one", "tool"])
    shell(box, "pip install two")
    assert add(box, "plugin") == {"plugin": "1.0"}
    box.output("import space.one, space.two, tool.plugin, tool.only_in_2_0")
    remove(box, "one", "tool")
    box.output("import space.two, tool.plugin")
    assert box.python("import tool.only_in_2_0").exit_code == 1


def test_data_files_and_shared_folders(host, index):
    for name in ("one", "two"):
        files = {"both/__init__.py": "", f"both/{name}.py": ""}
        index.add(name, files={**files, f"{name}-1.0.data/data/share/doc/{name}": name})
    box = host.open(packages=["one", "two"])
    check = "python -c 'import both.two' && cat $VIRTUAL_ENV/share/doc/*"
    assert shell(box, check) == "onetwo"
    remove(box, "one")
    assert shell(box, check) == "two"


def test_reopening_asks_nothing_unless_a_package_went(host, index):
    host.open(packages=["tool"])
    index.requests.clear()
    box = host.open(packages=["tool"])
    assert index.requests == []
    remove(box, "tool")
    assert shell(host.open(packages=["tool"]), "tool") == "2.0"
    assert shell(host.open(packages=["tool<2"]), "tool") == "1.0"


def test_what_wheels_cannot_serve_is_installed_plainly(fresh_host, index):
    index.publish("built", *sdist("built"))
    assert listed(fresh_host.open(packages=["built", "helper"])) == {
        "built": "1.0",
        "helper": "1.0",
    }
    assert bases(fresh_host) == []
    with pytest.raises(OpenError, match="absent"):
        fresh_host.open(packages=["absent"])


def test_indexes_never_share_a_base(fresh_host):
    host = fresh_host
    host.open(packages=["helper"], workspace=None)
    (private,) = bases(host)
    with Index() as other:
        other.add("helper", "3.0")
        host.env["PIP_INDEX_URL"] = f"{other.url}/simple/"
        assert listed(host.open(packages=["helper"])) == {"helper": "3.0"}
    for host.traits, isolation in ((), None), (("no_userns",), None), ((), "none"):
        read = host.open(isolation=isolation).shell(f"cat {private}/lib/*/*/helper.py")
        assert (read.exit_code == 0) == (isolation == "none")


def test_many_opens_at_once_build_one_base(fresh_host, index):
    with ThreadPoolExecutor() as pool:
        opens = [
            pool.submit(fresh_host.open, packages=["tool<2"], workspace=None) for _ in range(4)
        ]
    assert [listed(box.result()) for box in opens] == [BOTH] * 4
    assert sum(request.path == "/simple/tool/" for request in index.requests) == 1


def test_a_venv_with_a_private_copy_of_its_base_stands_alone(fresh_host):
    host = fresh_host
    box = host.open(packages=["tool"])
    box.close()
    (base,) = bases(host)
    link = state_of(host, box) / "venv/.base"
    link.unlink()
    base.rename(link)
    shutil.rmtree(base.parent)
    assert shell(host.open(), "tool") == "2.0"


def test_gc_removes_the_bases_that_no_sandbox_uses(fresh_host):
    host = fresh_host
    host.open(packages=["helper"], workspace=None).close()
    host.open(packages=["tool"]).close()
    still_open = host.open(packages=["tool<2"], workspace=None)
    assert len(bases(host)) == 3
    assert host.cli("gc").returncode == 0
    assert len(bases(host)) == 2
    shutil.rmtree(Path(host.env["RUNYARD_HOME"], "cache/pythons"))
    assert (shell(still_open, "tool"), shell(host.open(), "tool")) == ("1.0", "2.0")
