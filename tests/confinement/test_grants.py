"""Mounts, read-only paths, variables and denied interfaces."""

import shutil
from pathlib import Path

import pytest
from support.box import CallError, OpenError


def can_write(box, path):
    """Whether a run, and whether the file tools, can write a path."""
    try:
        box.call("files.write_text", path=path, content="x")
        tools = True
    except CallError as error:
        assert error.code == "permission-denied"
        tools = False
    return box.shell('echo x > "$1"', args=[path]).exit_code == 0, tools


@pytest.fixture
def data(each_tier):
    folder = each_tier.folder / "data"
    folder.mkdir()
    (folder / "a.csv").write_text("1,2\n")
    return folder


def test_a_mount_can_be_read_and_only_if_granted_written(each_tier, data):
    file = str(data / "a.csv")
    box = each_tier.open(mounts=[{"source": data}])
    assert (
        box.shell(f"cat {file}").stdout == box.call("files.read_text", path=file).content == "1,2\n"
    )
    assert can_write(box, file) == (False, False)
    assert can_write(each_tier.open(mounts=[{"source": data, "writable": True}]), file) == (
        True,
        True,
    )
    assert (data / "a.csv").read_text() == "x\n"


def test_grants_are_never_stored(each_tier, data):
    grants = {"mounts": [{"source": data}], "env": {"GIVEN": "yes"}}
    look = f"cat {data}/a.csv; echo $GIVEN"
    assert each_tier.open(**grants).shell(look).stdout == "1,2\nyes\n"
    assert each_tier.open().shell(look).stdout == "\n"


def test_a_mount_elsewhere_needs_the_namespaces_tier(each_tier, data):
    mounts = [{"source": data / "a.csv", "path": "/input/table.csv"}]
    if each_tier.tier == "namespaces":
        assert each_tier.open(mounts=mounts).shell("cat /input/table.csv").stdout == "1,2\n"
    else:
        with pytest.raises(OpenError, match="`landlock` tier cannot show"):
            each_tier.open(mounts=mounts)


def test_a_whole_workspace_can_be_read_only(each_tier):
    assert can_write(each_tier.open(read_only=["."]), "new") == (False, False)
    assert can_write(each_tier.open(), "new") == (True, True)


def test_a_read_only_path_cannot_be_changed_or_moved_away(each_tier):
    (each_tier.workspace / "a/tests").mkdir(parents=True)
    if each_tier.tier == "landlock":
        with pytest.raises(OpenError, match="`landlock` tier cannot keep a/tests read-only"):
            each_tier.open(read_only=["a/tests"])
        return
    box = each_tier.open(read_only=["a/tests"])
    assert can_write(box, "a/tests/t.py") == (False, False)
    assert can_write(box, "a/other.py") == (True, True)
    moves = ["import os; os.rename('a/tests', 'a/moved')", "import os; os.rename('a', 'b')"]
    assert [box.python(move).exit_code for move in moves] == [1, 1]
    box.close()
    assert [each_tier.open().python(move).exit_code for move in moves] == [0, 0]


def test_git_is_read_only_unless_granted(each_tier):
    (each_tier.workspace / ".git/hooks").mkdir(parents=True)
    box = each_tier.open()
    is_weak = each_tier.tier == "landlock"
    assert can_write(box, ".git/hooks/pre-commit") == (is_weak, False)
    assert any(".git" in notice for notice in box.info.notices) == is_weak
    assert can_write(each_tier.open(writable_git=True), ".git/hooks/pre-commit") == (True, True)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"read_only": ["missing"]}, "does not exist"),
        ({"read_only": ["../x"]}, "inside the workspace"),
        ({"mounts": [{"source": "/no/such/folder"}]}, "cannot mount /no/such/folder"),
        ({"mounts": [{"source": "/usr/share", "path": "/venv"}]}, "already mounted"),
        ({"mounts": [{"source": "/usr/share", "path": "/workspace/new"}]}, "Make it first"),
        ({"mounts": [{"source": "/proc"}]}, "the sandbox's own"),
        ({"isolation": "none", "network": "none"}, "cannot limit the network"),
        ({"env": {"": "x"}}, "cannot set the variable"),
    ],
)
def test_a_request_that_cannot_hold_is_refused(host, options, message):
    with pytest.raises(OpenError, match=message):
        host.open(**options)
    assert list(host.workspace.iterdir()) == []


def test_runyards_own_folders_cannot_be_mounted(each_tier):
    home = Path(each_tier.env["RUNYARD_HOME"])
    each_tier.open()
    for options in (
        {"workspace": home.parent},
        {"workspace": home / "cache"},
        {"mounts": [{"source": home / "state/box", "writable": True}]},
        {"mounts": [{"source": home}]},
    ):
        with pytest.raises(OpenError, match="overlaps Runyard's own folder"):
            each_tier.open(**options)


def test_what_a_run_left_cannot_redirect_a_mount(host):
    target, outside = host.folder / "target", host.folder / "outside"
    target.mkdir()
    outside.mkdir()
    (target / "file").write_text("mounted")
    first = host.open()
    assert first.shell(f"ln -s {outside} /data; ln -sfn {outside} /lib64").exit_code == 0
    first.close()
    box = host.open(mounts=[{"source": target, "path": "/data/in"}])
    assert box.shell("cat /data/in/file").stdout == "mounted"
    assert list(outside.iterdir()) == []


def test_a_denied_interface_answers_denied(host):
    box = host.open(deny=["process"])
    for method, params in [
        ("process.run", {"program": {"shell": "true"}}),
        ("interpreter.run", {"code": "1"}),
    ]:
        with pytest.raises(CallError, match="^denied"):
            box.call(method, **params)
    assert box.call("files.list", path=".") == []


def test_a_folder_made_again_starts_fresh(each_tier):
    def visit():
        box = each_tier.open()
        count = box.shell("echo >> ~/visits; wc -l < ~/visits").stdout
        box.close()
        return int(count)

    assert [visit(), visit()] == [1, 2]
    shutil.rmtree(each_tier.workspace)
    each_tier.workspace.mkdir()
    assert visit() == 1


def test_a_temporary_sandbox_goes_on_close(each_machine):
    box = each_machine.open(workspace=None)
    stubborn = (
        "mkdir -p locked/in; chmod 0 locked/in locked; mkdir -p $(printf 'd/%.0s' $(seq 1500))"
    )
    assert box.shell(stubborn).exit_code == 0 and box.workspace.exists()
    box.close()
    assert not box.workspace.parent.exists()
    assert not list(box.workspace.parents[2].glob(f"*/{box.info.id}"))
