"""A read-only path stays read-only when the host replaces it, as editors and git do."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from support.box import CallError
from support.host import eventually
from support.procfs import descendants, has_waiting_python
from support.servers import Index
from support.wheels import write_project


@pytest.fixture(params=[(), ("user",), ("no_landlock",)], ids=["plain", "user", "old-kernel"])
def host(request, make_host):
    return make_host(*request.param)


def write(host, path, text):
    file = host.workspace / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    host.hand_over()


def rename_over(host, path, file, text):
    """As `sed -i` saves."""
    write(host, "draft", text)
    (host.workspace / "draft").rename(host.workspace / file)


def rename_away(host, path, file, text):
    """As vim saves, and as a folder is swapped."""
    write(host, Path("draft") / Path(file).relative_to(path), text)
    (host.workspace / path).rename(host.workspace / f"before-{text}")
    (host.workspace / "draft").rename(host.workspace / path)


def make_again(host, path, file, text):
    """As git checks out."""
    old = host.workspace / path
    shutil.rmtree(old) if old.is_dir() else old.unlink()
    write(host, file, text)


def mounted(path):
    return lambda work: {"mounts": [{"source": work / path, "path": f"/workspace/{path}"}]}


def read_only(*paths):
    return lambda work: {"read_only": paths}


# The options, a file that they protect, what the host replaces, and how.
CASES = {
    "file": (read_only("conf"), "conf", "conf", rename_over),
    "file-moved": (read_only("conf"), "conf", "conf", rename_away),
    "file-deleted": (read_only("conf"), "conf", "conf", make_again),
    "nested": (read_only("a/b/conf"), "a/b/conf", "a/b/conf", rename_over),
    "parent-moved": (read_only("a/b/conf"), "a/b/conf", "a", rename_away),
    "parent-deleted": (read_only("a/b/conf"), "a/b/conf", "a/b", make_again),
    "folder-moved": (read_only("etc"), "etc/conf", "etc", rename_away),
    "folder-deleted": (read_only("etc", "etc/conf"), "etc/conf", "etc", make_again),
    "git-folder": (read_only(), ".git/config", ".git", rename_away),
    "git-file": (read_only(), ".git", ".git", rename_over),
    "mounted-file": (mounted("conf"), "conf", "conf", rename_over),
    "mounted-folder": (mounted("a/etc"), "a/etc/conf", "a/etc", make_again),
}

APPEND = "try: open({0!r}, 'a'); print('written')\nexcept OSError as e: print(e.strerror)"
REFUSED = "Read-only file system\n"


def assert_tools_refuse(box, path):
    with pytest.raises(CallError, match="^permission-denied"):
        box.call("files.write_text", path=path, content="x")


@pytest.mark.parametrize("name", CASES)
def test_a_replaced_path_is_protected_before_the_next_run(host, name):
    options, file, path, replace = CASES[name]
    write(host, file, "0")
    box = host.open(**options(host.workspace))
    for text in "123":
        replace(host, path, file, text)
        assert box.call("files.read_text", path=file).content == text
        assert_tools_refuse(box, file)
        top = file.partition("/")[0]
        outcome = box.shell(f"cat {file}; echo x > {file}; mv -T {top} moved; rm {file}")
        assert (outcome.stdout, (host.workspace / file).read_text()) == (text, text)
        assert not (host.workspace / "moved").exists()
    assert host.open(writable_git=True).python(APPEND.format(file)).stdout == "written\n"


def start_warm(box, source):
    outcome = box.python(source)
    eventually(lambda: has_waiting_python(box.host.pid))
    return outcome.stdout


def start_cold(box, source):
    return box.python(source, env=[["COLD", "1"]]).stdout


def start_spawned(box, source):
    handle = box.call("process.spawn", program={"source": source})
    return box.call("process.wait", handle=handle, wait_ms=None).stdout


def start_cell(box, source):
    return box.call("interpreter.run", code=source).stdout


@pytest.mark.parametrize("start", [start_warm, start_cold, start_spawned, start_cell])
def test_no_kind_of_run_starts_unprotected(host, start):
    conf, outside = host.workspace / "conf", host.folder / "outside"
    outside.write_text("canary")
    write(host, "conf", "0")
    box = host.open(read_only=["conf"])
    for text in "12":
        assert start(box, APPEND.format("conf")) == REFUSED
        rename_over(host, "conf", "conf", text)
    with pytest.raises(CallError, match="^not-directory"):
        box.call("files.read_text", path="conf/below")
    conf.unlink()
    with pytest.raises(CallError, match="^unavailable: .*/workspace/conf.*no longer exists"):
        start(box, "open('ran', 'w')")
    assert_tools_refuse(box, "conf")
    assert box.call("files.list", path=".") == []
    conf.symlink_to(outside)
    with pytest.raises(CallError, match="^unavailable: .*a link has taken its place"):
        start(box, "open('ran', 'w')")
    with pytest.raises(CallError, match="^not-a-file"):
        box.call("files.read_text", path="conf")
    rename_over(host, "conf", "conf", "3")
    assert start(box, APPEND.format("conf")) == REFUSED
    assert os.listdir(host.workspace) == ["conf"]


def test_a_build_starts_protected_or_not_at_all(make_host):
    host = make_host()
    write(host, "conf", "0")
    attempt = "os.system('echo x >> /workspace/conf; touch /workspace/built')"
    write_project(host.workspace / "project", "project", on_build=attempt)
    with Index() as index:
        host.env = {k: v for k, v in host.env.items() if not k.startswith(("PIP_", "UV_"))}
        host.env.update(PIP_CONFIG_FILE=os.devnull, PIP_INDEX_URL=f"{index.url}/simple/")
        box = host.open(read_only=["conf"])
        (host.workspace / "conf").unlink()
        with pytest.raises(CallError, match="^unavailable: .*/workspace/conf"):
            box.call("packages.add", requirements=["./project"])
        assert not (host.workspace / "built").exists()
        write(host, "conf", "1")
        box.call("packages.add", requirements=["./project"])
    assert (host.workspace / "built").exists() and (host.workspace / "conf").read_text() == "1"


def is_protected(pid, path):
    return os.statvfs(f"/proc/{pid}/root/workspace/{path}").f_flag & os.ST_RDONLY


def start_shell(box, setup):
    """A shell that has run `setup` and waits for more: its handle, and its id on the host."""
    handle = box.call("process.spawn", program={"exec": "bash"}, options={"merge_output": True})
    assert tell(box, handle, f"{setup}; echo ready") == "ready\n"
    return handle, descendants(box.host.pid)[-1]


def tell(box, handle, line):
    box.call("process.write", handle=handle, data=f"{line}\n".encode())
    return box.call("process.read_text", handle=handle, wait_ms=20_000).stdout


@pytest.mark.parametrize("name", CASES)
def test_a_run_under_way_is_held_without_another_call(host, name):
    options, file, path, replace = CASES[name]
    write(host, file, "0")
    box = host.open(**options(host.workspace))
    handle, pid = start_shell(box, "true")
    for text in "12":
        # The supervisor does it alone, even for a host that is suspended.
        os.kill(box.host.pid, signal.SIGSTOP)
        try:
            replace(host, path, file, text)
            eventually(lambda: is_protected(pid, file))
        finally:
            os.kill(box.host.pid, signal.SIGCONT)
        assert tell(box, handle, f"echo x 2>&- > {file}; cat {file}") == text


def test_a_run_inside_a_new_parent_is_held_at_later_saves(host):
    write(host, "a/conf", "0")
    write(host, "next/conf", "1")
    box = host.open(read_only=["a/conf"])
    handle, pid = start_shell(box, "cd next")
    (host.workspace / "a").rename(host.workspace / "before")
    (host.workspace / "next").rename(host.workspace / "a")
    for text in "12":
        eventually(lambda: is_protected(pid, "a/conf"))
        assert tell(box, handle, "echo x 2>&- > conf; cat conf") == text
        rename_over(host, "a/conf", "a/conf", "2")


@pytest.mark.parametrize(
    "setup, is_ended",
    [
        ("cd next", True),
        ("exec 5< next", True),
        ("exec 5>> next/conf", True),
        ("exec 5< next/conf", False),
        ("cd etc", False),
    ],
)
def test_a_run_that_is_beneath_the_new_mount_is_ended(host, setup, is_ended):
    write(host, "etc/conf", "0")
    write(host, "next/conf", "1")
    box = host.open(read_only=["etc"])
    handle, _ = start_shell(box, setup)
    (host.workspace / "etc").rename(host.workspace / "before")
    (host.workspace / "next").rename(host.workspace / "etc")
    assert box.shell("cat etc/conf").stdout == "1"
    if is_ended:
        outcome = box.call("process.wait", handle=handle, wait_ms=20_000)
        assert outcome.exit_code == -9 and "read-only path was replaced" in outcome.notices[0]
    else:
        assert tell(box, handle, "echo alive") == "alive\n"


def test_runs_end_when_the_path_stays_away(make_host):
    host = make_host()
    write(host, "conf", "0")
    box = host.open(read_only=["conf"])
    handle, _ = start_shell(box, "true")
    (host.workspace / "conf").unlink()
    outcome = box.call("process.wait", handle=handle, wait_ms=20_000)
    assert (outcome.exit_code, outcome.limit) == (-9, None)
    assert "read-only path" in outcome.notices[0]


def test_runs_go_on_without_a_repository_that_the_user_deleted(host):
    write(host, ".git/config", "0")
    box = host.open()
    shutil.rmtree(host.workspace / ".git")
    assert box.shell("ls -A").stdout == ""
    write(host, ".git/config", "1")
    assert box.python(APPEND.format(".git/config")).stdout == REFUSED


def test_a_run_that_closes_a_folder_can_open_it_again(host):
    write(host, "a/b/conf", "0")
    box = host.open(read_only=["a/b/conf"])
    assert [box.shell(f"chmod {mode} a").exit_code for mode in (0, 755)] == [0, 0]


def test_an_outside_mount_outlasts_its_mount_point(host):
    (host.folder / "given").write_text("given")
    write(host, "a/conf", "0")
    box = host.open(mounts=[{"source": host.folder / "given", "path": "/workspace/a/conf"}])
    for text in "12":
        rename_over(host, "a/conf", "a/conf", text)
        assert box.shell("echo x > a/conf; cat a/conf").stdout == "given"
        assert box.call("files.read_text", path="a/conf").content == "given"
        assert (host.workspace / "a/conf").read_text() == text


@pytest.mark.parametrize("elsewhere", [None, "/input/conf"])
def test_a_workspace_file_mounted_elsewhere_follows_saves_but_no_link(host, elsewhere):
    write(host, "conf", "0")
    (host.folder / "outside").write_text("canary")
    path = elsewhere or str(host.workspace / "conf")
    box = host.open(mounts=[{"source": host.workspace / "conf", "path": elsewhere}])
    for text in "12":
        rename_over(host, "conf", "conf", text)
        assert box.shell(f"echo x > {path}; cat {path}").stdout == text
        assert box.call("files.read_text", path=path).content == text
        assert_tools_refuse(box, path)
    assert box.shell(f"ln -sf {host.folder}/outside conf").exit_code == 0
    assert box.shell(f"cat {path}").stdout == "2"
    assert box.call("files.read_text", path=path).content != "canary"


def test_the_file_tools_follow_a_replaced_git_in_each_tier(each_tier):
    write(each_tier, ".git/HEAD", "0")
    box = each_tier.open()
    rename_away(each_tier, ".git", ".git/HEAD", "1")
    assert box.call("files.read_text", path=".git/HEAD").content == "1"
    assert_tools_refuse(box, ".git/HEAD")


def test_watching_takes_none_of_the_users_inotify_instances(make_host):
    host = make_host()
    write(host, "conf", "0")
    box = host.open(read_only=["conf"])
    _, pid = start_shell(box, "true")
    rename_over(host, "conf", "conf", "1")
    eventually(lambda: is_protected(pid, "conf"))
    held = []
    for each in [box.host.pid, descendants(box.host.pid)[0]]:
        held += [os.path.realpath(link) for link in Path(f"/proc/{each}/fd").iterdir()]
    assert held and not any("inotify" in name for name in held)
