"""Adding, removing and listing packages."""

import hashlib
import json
import os
import tempfile

import pytest
from support.host import require
from support.servers import wheel
from support.venvs import add, contents, listed, refused, remove, shell, site_of, state_of
from support.wheels import sdist, write_project


def test_add_upgrade_and_remove(each_tier, installer):
    box = each_tier.open(installer=installer)
    venv = state_of(each_tier, box) / "venv"
    new = contents(venv)
    assert listed(box) == {}

    assert add(box, "tool<2") == {"helper": "1.0", "tool": "1.0"}
    assert list(site_of(each_tier, box).glob("tool/__pycache__/__init__.*.pyc"))
    assert shell(box, "tool") == "1.0"
    assert add(box, "tool") == {}
    assert add(box, "tool", upgrade=True) == {"tool": "2.0"}
    assert shell(box, "tool") == "2.0"
    assert box.python("import tool.only_in_1_0").exit_code == 1

    assert remove(box, "TOOL", "absent") == {"tool": "2.0"}
    assert listed(box) == {"helper": "1.0"}
    remove(box, "helper")
    assert contents(venv) == new


def test_every_kind_of_machine_installs(each_machine):
    box = each_machine.open()
    add(box, "tool")
    assert shell(box, "tool") == "2.0"


def test_upgrading_leaves_unnamed_packages_alone(host, index, installer, each_python):
    box = host.open(installer=installer, python=each_python)
    add(box, "tool<2")
    assert add(box, "tool") == {}
    index.add("helper", "2.0")
    assert add(box, "tool", upgrade=True) == {"tool": "2.0"}


def test_bytecode_from_the_cache_is_used_as_it_is(make_host):
    for host in (make_host(), make_host()):
        box = host.open()
        add(box, "tool")
        log = shell(box, "python -v -c 'import tool' 2>&1")
        assert any("matches" in line and "tool/__init__.py" in line for line in log.splitlines())


def test_the_list_is_sorted_and_packages_outlive_the_open(host, index):
    index.add("Zope.Thing", files={"zope/thing.py": ""})
    index.routes["/simple/zope-thing/"] = index.routes["/simple/Zope.Thing/"]
    box = host.open()
    add(box, "zope_thing", "tool")
    box.close()
    assert list(listed(host.open(network="none"))) == ["helper", "tool", "Zope.Thing"]


def test_removing_one_part_of_a_namespace_keeps_the_other(host, index):
    for name in ("one", "two"):
        index.add(name, files={f"space/{name}/__init__.py": ""})
    box = host.open()
    add(box, "one")
    add(box, "two")
    remove(box, "one")
    assert shell(box, "python -c 'import space.two'; ls $VIRTUAL_ENV/lib/*/*/space") == "two"


def test_requirements_files(host, index, installer):
    digest = hashlib.sha256(index.routes["/files/helper-1.0-py3-none-any.whl"]).hexdigest()
    (host.workspace / "more").mkdir()
    for name, text in {
        "all of them.txt": "# all\r\n-r more/tools.txt\r\nabsent ; os_name == 'nt'  # no\r\n",
        "more/tools.txt": "-c limits.txt\ntool\n",
        "more/limits.txt": "# old line ends\rtool<2\r",
        "hashed.txt": f"helper==1.0 \\\n  --hash=sha256:{digest}\n",
        "wrong.txt": f"helper==1.0 --hash=sha256:{'0' * 64}\n",
        "circle.txt": "-r circle.txt\n",
    }.items():
        (host.workspace / name).write_text(text, encoding="utf-16" if " " in name else "utf-8")
    box = host.open(installer=installer)
    assert "hash" in refused("install-failed", add, box, requirement_files=["wrong.txt"]).lower()
    assert add(box, requirement_files=["hashed.txt"]) == {"helper": "1.0"}
    assert add(box, requirement_files=["all of them.txt"]) == {"tool": "1.0"}
    assert "absent.txt" in refused("not-found", add, box, requirement_files=["absent.txt"])
    refused("too-large", add, box, requirement_files=["circle.txt"])


def test_what_is_no_requirement_is_refused(host, index):
    box = host.open()
    for text in ("--index-url=http://other.test", " -e .", "-rx.txt", "", "tool\n--pre", "a\0"):
        refused("invalid-input", add, box, text)
    for text in ("-y", "tool==1", "../tool", ""):
        refused("invalid-input", remove, box, text)
    assert add(box) == {}
    assert index.requests == []


def test_a_failure_names_its_cause(host, installer):
    box = host.open(installer=installer)
    assert "absent" in refused("install-failed", add, box, "tool", "absent")
    assert listed(box) == {}


def test_source_packages_are_built(each_tier, index, installer):
    index.publish("built", *sdist("built", requires=["tool"]))
    box = each_tier.open(installer=installer)
    refused("install-failed", add, box, "built", wheels_only=True)
    assert add(box, "built") == {"built": "1.0", "helper": "1.0", "tool": "2.0"}
    assert shell(box, "python -c 'import built' && tool") == "2.0"


def test_projects_and_wheels_in_the_workspace(host, installer):
    write_project(host.workspace / "plain", "plain")
    write_project(host.workspace / "live", "live")
    (host.workspace / "live/src").mkdir()
    (host.workspace / "dev.txt").write_text("-e ./live\n")
    filename, content = wheel("local")
    (host.workspace / filename).write_bytes(content)
    box = host.open(installer=installer)
    assert "wheels" in refused("install-failed", add, box, "./plain", wheels_only=True)
    assert add(box, filename, wheels_only=True) == {"local": "1.0"}
    assert add(box, "./plain", requirement_files=["dev.txt"]) == {"live": "1.0", "plain": "1.0"}
    (host.workspace / "live/src/later.py").write_text("print('edited')")
    assert box.output("import local, plain, later") == "edited"


def test_pip_works_in_the_shell(each_tier):
    box = each_tier.open()
    assert shell(box, "pip install -q 'tool<2' && tool") == "1.0"
    assert shell(box, ". $VIRTUAL_ENV/bin/activate; python -m pip freeze").split() == [
        "helper==1.0",
        "tool==1.0",
    ]
    assert add(box, "tool>1") == {"tool": "2.0"}
    shell(box, "pip3 uninstall -y tool")
    assert listed(box) == {"helper": "1.0"}


def test_the_venv_may_be_on_another_file_system(host):
    require(os.stat("/dev/shm").st_dev != host.folder.stat().st_dev, "one file system only")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as venv:
        box = host.open(venv=venv)
        add(box, "tool")
        assert shell(box, "tool") == "2.0"
        box.close()


def test_an_install_respects_the_disk_limit(host, index):
    index.add("large", files={"large.txt": "x" * (8 << 20)})
    box = host.open(max_disk=4 << 20)
    refused("no-space", add, box, "large")
    assert add(box, "helper") == listed(box) == {"helper": "1.0"}


@pytest.mark.parametrize("name", ["fifo", "huge"])
def test_odd_metadata_neither_blocks_nor_breaks(host, name):
    box = host.open()
    info = site_of(host, box) / f"{name}-1.0.dist-info"
    info.mkdir()
    if name == "fifo":
        os.mkfifo(info / "METADATA")
    else:
        with open(info / "METADATA", "wb") as file:
            file.truncate(1 << 40)
    assert add(box, "helper") == listed(box) == {"helper": "1.0"}


def test_the_command(host):
    (host.workspace / "needs.txt").write_text("tool<2\n")
    added = host.cli("packages", "add", "-r", "needs.txt")
    assert (added.stdout, added.returncode) == ("+ helper==1.0\n+ tool==1.0\n", 0)
    assert "Installing needs.txt" in added.stderr
    assert host.cli("packages", "add", "-U", "tool").stdout == "+ tool==2.0\n"
    assert host.cli("packages", "remove", "tool").stdout == "- tool==2.0\n"
    assert host.cli("packages", "list").stdout == "helper==1.0\n"
    as_json = json.loads(host.cli("packages", "list", "--json").stdout)
    assert as_json == [{"name": "helper", "version": "1.0"}]
    failed = host.cli("packages", "add", "absent", "--json")
    assert (json.loads(failed.stdout)["error"]["code"], failed.returncode) == ("install-failed", 1)
