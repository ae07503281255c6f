"""A read-only path stays so in every writable mount that shows it."""

import pytest
from support.box import CallError, OpenError
from support.files import put
from support.snapshots import restore, take


def can_write(box, path):
    """Whether a run can, and whether the file tools can."""
    by_run = box.shell(f"echo x > {path}").exit_code == 0
    try:
        box.call("files.write_text", path=str(path), content="x")
    except CallError as error:
        assert error.code == "permission-denied"
        return by_run, False
    return by_run, True


@pytest.mark.parametrize("source", ["sub", ".", ".."])
@pytest.mark.parametrize("place", [None, "/second"])
def test_a_read_only_path_is_so_in_a_writable_mount(host, source, place):
    work = host.folder / "above/work"
    put(work, {"sub/conf/a": "", "sub/free": "", ".git/config": ""})
    source = (work / source).resolve()
    options = {"workspace": work, "mounts": [{"source": source, "path": place, "writable": True}]}

    def seen(name):
        return f"{place or source}/{(work / name).relative_to(source)}"

    kept = ["sub/conf/a"] + [".git/config"] * (source.name != "sub")
    box = host.open(**options, read_only=["sub/conf"])
    assert {can_write(box, seen(name)) for name in kept} == {(False, False)}
    assert can_write(box, seen("sub/free")) == (True, True)
    assert box.shell(f"mv {seen('sub/conf')} {seen('sub/moved')}").exit_code == 1
    box.close()
    box = host.open(**options, writable_git=True)
    assert {can_write(box, seen(name)) for name in kept} == {(True, True)}


def test_a_fork_cannot_write_its_parents_through_the_mount(host):
    sub = host.workspace / "sub"
    script = f"import os; os.system('touch {sub}/conf/new {sub}/free')"
    put(host.workspace, {"sub/conf/a": "", "a.py": script})
    flags = ["--read-only", "sub/conf", "--mount", "sub:rw"]
    host.cli(*flags, "run", "--review", "runner", "a.py", input="n\n")
    assert (sub / "free").exists() and not (sub / "conf/new").exists()


def test_a_read_only_workspace_inside_a_writable_mount(each_tier):
    work = each_tier.folder / "above/work"
    work.mkdir(parents=True)
    mounts = [{"source": work.parent, "writable": True}]
    options = {"workspace": work, "mounts": mounts, "read_only": ["."]}
    if each_tier.tier == "landlock":
        with pytest.raises(OpenError, match="cannot keep the workspace read-only"):
            each_tier.open(**options)
        return
    box = each_tier.open(**options)
    assert can_write(box, work / "new") == (False, False)
    assert can_write(box, work.parent / "new") == (True, True)


def test_a_writable_mount_inside_a_read_only_workspace_is_an_exception(each_tier):
    out = each_tier.workspace / "out"
    out.mkdir()
    box = each_tier.open(read_only=["."], mounts=[{"source": out, "writable": True}])
    assert can_write(box, out / "new") == (True, True)
    assert can_write(box, each_tier.workspace / "new") == (False, False)


def test_a_read_only_venv_is_so_at_its_own_place_too(host):
    venv = host.workspace / ".venv"
    box = host.open(venv=venv, read_only=[".venv"])
    assert can_write(box, "/venv/y") == (False, False) and box.output("print(1)") == "1"
    with pytest.raises(CallError, match="^permission-denied: the packages cannot change"):
        box.call("packages.remove", names=["any"])
    saved = take(box)
    put(venv, {"later": ""})
    restore(box, saved)
    assert (venv / "later").exists()
    box.call("sandbox.fork")
    box.close()
    assert can_write(host.open(venv=venv), "/venv/y") == (True, True)
