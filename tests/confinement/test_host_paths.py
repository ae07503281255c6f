"""The host's path for the workspace, the venv or a mount never means scratch space."""

import json

import pytest
from support.box import CallError


def test_the_file_tools_take_the_hosts_path_for_the_workspace(box):
    work = box.workspace
    (work / "link").symlink_to(work)
    (work / "dangling").symlink_to(work / "target")
    for given, real in [
        (work / "new/a", "new/a"),
        ("link/b", "b"),
        ("dangling", "target"),
        (f"{work}/new/../c", "c"),
    ]:
        box.call("files.write_text", path=str(given), content=real)
        assert (work / real).read_text() == real
    box.call("files.move", source="b", destination=str(work / "moved"), overwrite=False)
    assert (work / "moved").read_text() == "b"
    assert box.call("files.list", path=str(work)) == box.call("files.list", path=".")


def test_runs_take_it_too_even_after_clearing_the_scratch_space(box):
    work = box.workspace
    (work / "link").symlink_to(work)
    for name in "ab":
        script = f"mkdir -p {work}/{name} && touch {work}/{name}/direct link/{name}/linked"
        assert box.shell(script).exit_code == 0
        assert sorted(path.name for path in (work / name).iterdir()) == ["direct", "linked"]
        if box.info.isolation == "namespaces":
            assert box.shell(f"test -L {work} && rm {work}").exit_code == 0


def test_the_hosts_path_grants_no_more(each_tier):
    work = each_tier.workspace
    (work / ".git").mkdir()
    for options, path in [({}, work / ".git/config"), ({"read_only": ["."]}, work / "new")]:
        box = each_tier.open(**options)
        with pytest.raises(CallError, match="^permission-denied"):
            box.call("files.write_text", path=str(path), content="x")
        if options or each_tier.tier == "namespaces":
            assert box.shell(f"touch {path}").exit_code == 1
        assert not path.exists()


def test_a_link_of_the_hosts_to_the_workspace_is_taken_or_refused(each_tier):
    work, opened_by, other = (
        each_tier.workspace,
        each_tier.folder / "by",
        each_tier.folder / "other",
    )
    opened_by.symlink_to(work)
    other.symlink_to(work)
    box = each_tier.open(workspace=opened_by)
    box.call("files.write_text", path=str(opened_by / "a"), content="a")
    assert box.shell(f"mkdir -p {opened_by}/b").exit_code == 0
    with pytest.raises(CallError, match=f"^permission-denied: .*Use {box.info.workdir}/c/d$"):
        box.call("files.write_text", path=str(other / "c/d"), content="d")
    assert sorted(path.name for path in work.iterdir()) == ["a", "b"]


def test_the_same_holds_for_the_venv_and_mounts_shown_elsewhere(host):
    venv, out, data = (host.folder / name for name in ("venv", "out", "data"))
    out.mkdir()
    data.mkdir()
    mounts = [{"source": out, "path": "/out", "writable": True}, {"source": data, "path": "/data"}]
    box = host.open(venv=venv, mounts=mounts)
    for folder in (venv, out):
        box.call("files.write_text", path=str(folder / "by-tool"), content="x")
        assert box.shell(f"mkdir -p {folder}/by-run").exit_code == 0
        assert (folder / "by-tool").exists() and (folder / "by-run").exists()
    with pytest.raises(CallError, match="^permission-denied"):
        box.call("files.write_text", path=str(data / "new"), content="x")
    assert "Read-only" in box.shell(f"mkdir -p {data}/new").stderr


def test_a_mount_beneath_the_hosts_path_leaves_the_rest_to_the_workspace(host):
    work = host.workspace
    (work / "data").mkdir()
    box = host.open(mounts=[{"source": work / "data"}])
    box.call("files.write_text", path=str(work / "new"), content="x")
    assert [entry.name for entry in box.call("files.list", path=str(work))] == ["data", "new"]
    assert (work / "new").exists()


@pytest.mark.parametrize("writable", [False, True])
def test_a_runs_write_beside_such_a_mount_lands_or_is_refused(host, writable):
    work = host.workspace
    for name in "data", ".git":
        (work / name).mkdir()
    for name, mounts in ("one", [{"source": work / "data", "writable": writable}]), ("two", []):
        box = host.open(mounts=mounts)
        lands = writable or not mounts
        assert (box.shell(f"echo 1 > {work}/{name}").exit_code == 0) == lands
        assert (work / name).exists() == lands
        assert box.shell(f"touch {work}/.git/config").exit_code == 1
        assert (box.shell(f"touch {work}/data/new").exit_code == 0) == lands
        assert box.shell("touch data/other").exit_code == 0
        box.close()


def test_a_review_refuses_a_write_beside_such_a_mount(host):
    work = host.workspace
    (work / "data").mkdir()
    script = f"import os; os.system('touch {work}/data/made; touch {work}/lost 2> told')"
    (work / "a.py").write_text(script)
    host.cli("--mount", "data:rw", "run", "--review", "runner", "a.py", input="y\n", check=True)
    assert (work / "data/made").exists() and "Read-only" in (work / "told").read_text()


def test_the_command_and_mcp_take_it(each_tier):
    work = each_tier.workspace
    assert each_tier.cli("files", "write", work / "by-command", input="x").returncode == 0
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    }
    write = {"name": "write_file", "arguments": {"path": str(work / "by-mcp"), "content": "x"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": write},
    ]
    each_tier.cli(
        "mcp", input="".join(json.dumps({"jsonrpc": "2.0", **each}) + "\n" for each in messages)
    )
    assert sorted(path.name for path in work.iterdir()) == ["by-command", "by-mcp"]
