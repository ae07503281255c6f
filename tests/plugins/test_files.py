"""What `wasi:filesystem` has beyond the file tools: grants, preopens, open files, links, replay."""

import os
import random
import resource
import shutil
import stat

import pytest
from support.box import CallError
from support.files import describe, put, refused
from support.host import require
from support.plugins import built
from support.wasi_box import FilesPlugin, WasiBox

MIB = 1 << 20
CHANGES = [
    ("write", "d/f", "new"),
    ("create", "d/new", "new"),
    ("open", "d/f", "a"),
    ("mkdir", "d/made"),
    ("rmdir", "d/empty"),
    ("link", "d/f", "hard"),
    ("link", "free", "d/hard"),
    ("symlink", "f", "d/soft"),
    ("touch", "d/f", 5),
    ("rename", "free", "d/in"),
    ("rename", "d/f", "out"),
    ("unlink", "d/g"),
]
RAW_CHANGES = [("truncate-as-reader", "d/f"), ("touch", "d/f", 6, 0), ("link-target", "to-f", "h")]


def code(attempt, *args, **params):
    try:
        attempt(*args, **params)
    except CallError as error:
        return error.code


@pytest.mark.parametrize("guard", ["wasi-read", "workspace", "git"])
def test_every_kind_of_change_is_refused_where_writing_is(each_tier, guard):
    work, name = each_tier.workspace, ".git" if guard == "git" else "real"
    put(work, {f"{name}/f": "old", f"{name}/g": "", "free": ""})
    (work / name / "empty").mkdir()
    (work / "d").symlink_to(name)
    (work / "to-f").symlink_to("d/f")
    before = describe(work), (work / "d/f").stat().st_mtime_ns
    options = {"wasi-read": {"grants": ["wasi-read"]}, "workspace": {"read_only": ["."]}}
    box = WasiBox(each_tier, **options.get(guard, {}))
    assert {code(box.std, *words) for words in CHANGES} == {"permission-denied"}
    assert {box.raw(*words) for words in RAW_CHANGES} == {"access"}
    assert box.std("read", "d/f") == "old"
    assert (describe(work), (work / "d/f").stat().st_mtime_ns) == before
    box.close()
    box = WasiBox(each_tier, writable_git=True)
    assert {box.raw(*words) for words in RAW_CHANGES} == {"done"}
    assert {code(box.std, *words) for words in CHANGES} == {None}


def test_without_a_grant_there_are_no_files(host):
    put(host.workspace, {"f": "x"})
    box = WasiBox(host, grants=["files"])
    assert box.raw("preopens") == "" and code(box.std, "read", "f") == "not-found"
    assert FilesPlugin(host, box, ["process"]).std("read", "f") == "x"


def test_a_bad_path_has_the_file_tools_error(each_tier):
    put(each_tier.workspace, {"d/f": "x"})
    os.mkfifo(each_tier.workspace / "fifo")
    for link, target in {"loop": "loop", "dangling": "nowhere/f", "link": "d"}.items():
        (each_tier.workspace / link).symlink_to(target)
    box, codes = WasiBox(each_tier), set()
    both = ["d", "d/f/", "d/f/g", "fifo", "loop", "missing/../d/f", "a\0b", "x" * 300, "x/" * 3000]
    both += ["/proc/self/environ", "/dev/zero"]
    calls = [("read_text", path, {}) for path in [*both, "missing", "dangling", "/"]]
    calls += [("write_text", path, {"content": ""}) for path in both]
    calls += [("list", path, {}) for path in ("d/f", "fifo", "missing", "/proc")]
    for path in "link/", "missing", "d/..", box.info.workdir:
        calls.append(("delete", path, {"recursive": True}))
    for name, path, more in calls:
        expected = code(box.tool, f"files.{name}", path=path, **more)
        assert code(box.call, f"files.{name}", path=path, **more) == expected, (name, path)
        codes.add(expected)
    assert None not in codes and len(codes) == 7


def test_absolute_paths_reach_the_workspace_and_mounts(each_tier):
    data, single = each_tier.folder / "data", each_tier.folder / "single"
    put(each_tier.folder, {"data/a": "a", "single": "one", "work/f": "f"})
    box = WasiBox(each_tier, mounts=[{"source": data, "writable": True}, {"source": single}])
    for path in "f", "./f", f"{box.info.workdir}/f", box.workspace / "f":
        assert box.std("read", path) == "f"
    assert (box.std("read", data / "a"), box.std("read", single)) == ("a", "one")
    box.std("copy", single, data / "b")
    assert box.std("list", data) == "file a\nfile b\n"


def test_a_mount_never_shadows_the_workspace(host):
    put(host.folder, {"data/f": "mounted", "work/data/f": "own"})
    mounts = [{"source": host.folder / "data", "path": "/data"}]
    box = WasiBox(host, mounts=mounts)
    assert (box.std("read", "data/f"), box.std("read", "../data/f")) == ("own", "mounted")
    shutil.rmtree(host.workspace / "data")
    assert FilesPlugin(host, box).std("read", "/data/f") == "mounted"


def test_an_open_file_is_read_and_written_as_on_linux(host):
    box, file = WasiBox(host), host.workspace / "f"
    for words in ("open", "f", "rwc"), ("write-open", "abcdef"), ("seek", 2), ("write-open", "X"):
        box.std(*words)
    box.std("set-size", 5)
    box.std("sync")
    assert (box.std("read-open"), file.read_text()) == ("de", "abXde")
    box.std("open", "f", "a")
    assert box.shell("printf +run >> f").exit_code == 0
    box.std("write-open", "+end")
    box.std("close")
    assert box.raw("outlive", "f") == file.read_text() == "abXde+run+end"
    box.std("unlink", "f")
    for words in ("seek", 0), ("write-open", "gone"), ("seek", 0):
        box.std(*words)
    assert (box.std("read-open"), os.listdir(host.workspace)) == ("gonee+run+end", [])


def test_links_times_and_trees(host):
    work = host.workspace
    put(work, {"d/e/f": "x", "keep/f": "12345"})
    box = WasiBox(host)
    box.std("symlink", "../keep", "d/soft")
    box.std("link", "keep/f", "hard")
    assert box.std("readlink", "d/soft") == os.readlink(work / "d/soft") == "../keep"
    assert [box.raw("same", "hard", path) for path in ("d/soft/f", "d/e/f")] == ["true", "false"]
    assert [box.std(how, "d/soft").split()[0] for how in ("stat", "lstat")] == ["directory", "link"]
    assert box.raw("open-link", "d/soft") == "loop"
    for path in "hard", "keep", ".":
        assert (box.raw("touch", path, 7, 8), box.raw("sync", path)) == ("done", "done")
        assert (work / path).stat().st_mtime_ns == 7_000_000_008
    assert box.std("stat", "keep/f") == "file 5 7000000008"
    assert code(box.std, "rmdir", "d") == "not-empty"
    assert code(box.std, "rename", "hard", "missing/f") == "not-found"
    box.std("rmdir-all", "d")
    assert set(describe(work)) == {b"hard", b"keep", b"keep/f"}


def test_listings_are_those_of_the_file_tools(each_tier):
    put(each_tier.workspace, {"d/f": "", ".git/HEAD": ""})
    os.mkfifo(each_tier.workspace / "fifo")
    (each_tier.workspace / "dangling").symlink_to("nowhere")
    box = WasiBox(each_tier)
    for path in ".", ".git", "/":
        expected = [(entry.name, entry.kind) for entry in box.tool("files.list", path=path)]
        assert [(entry.name, entry.kind) for entry in box.call("files.list", path=path)] == expected


def test_a_name_that_is_not_utf_8_can_be_listed_and_opened(host):
    (host.workspace / os.fsdecode(b"a\xff")).write_text("x")
    box = WasiBox(host)
    [entry] = box.call("files.list", path=".")
    assert entry.name == box.tool("files.list", path=".")[0].name
    assert box.std("read", entry.name) == "x"


def test_a_link_of_its_own_does_not_lead_out(each_tier):
    put(each_tier.folder, {"outside/canary": "CANARY"})
    box = WasiBox(each_tier)
    box.std("symlink", "../outside/canary", "out")
    assert code(box.std, "symlink", each_tier.folder, "absolute") == "not-permitted"
    assert code(box.std, "read", "out") == code(box.std, "write", "out", "x") == "not-found"
    assert box.raw("link-target", "out", "hard") == "no-entry"
    assert (each_tier.workspace / "out").read_text() == "CANARY"


def test_no_file_gets_a_name_in_two_mounts(each_tier):
    data, work = each_tier.folder / "data", each_tier.workspace
    put(each_tier.folder, {"data/f": "x", "work/d/g": "x", "work/plain": "x"})
    box = WasiBox(each_tier, mounts=[{"source": data, "writable": True}])
    assert code(box.std, "link", data / "f", "alias") == "cross-device"
    assert code(box.std, "link", "d/g", data / "alias") == "cross-device"
    for name in "by-plugin", "by-tool", "d/inner":
        box.std("link", "d/g", name)
    box.std("link", "d/g", "kept")
    box.std("rename", "by-plugin", data / "by-plugin")
    for name in "by-tool", "d":
        box.tool("files.move", source=name, destination=str(data / name), overwrite=False)
    moved = [data / name for name in ("by-plugin", "by-tool", "d/inner")]
    assert {(path.read_text(), path.stat().st_nlink) for path in [*moved, work / "kept"]} == {
        ("x", 1)
    }
    inode = (work / "plain").stat().st_ino
    box.std("rename", "plain", data / "plain")
    assert (data / "plain").stat().st_ino == inode


def test_a_write_to_a_file_that_a_restore_replaced_fails(each_tier):
    box, log = WasiBox(each_tier), each_tier.workspace / "log"
    box.std("open", "log", "ac")
    box.std("write-open", "one")
    saved = box.tool("snapshots.take").id
    box.tool("snapshots.restore", id=saved)
    box.std("write-open", " two")
    assert log.read_text() == "one two"
    box.tool("snapshots.restore", id=saved)
    with refused("io", "a restore has replaced the file"):
        box.std("write-open", " lost")
    box.std("open", "log", "a")
    box.std("write-open", " three")
    assert log.read_text() == "one three"


def test_lengths_offsets_and_times_are_checked(host):
    put(host.workspace, {"f": "x" * (3 * MIB)})
    box, most = WasiBox(host), 2**64 - 1
    for words, answer in {
        ("read", "f", 0, most): f"{MIB} false",
        ("read", "f", 3 * MIB, 1): "0 true",
        ("read", "f", most, 1): "invalid",
        ("read", ".", 0, 1): "is-directory",
        ("read", "/workspace/f", 0, 1): "not-permitted",
        ("read", "x" * 20_000, 0, 1): "name-too-long",
        ("write", "f", 0, 2 * MIB): str(MIB),
        ("write", "f", most, 2): "file-too-large",
        ("write-to-reader", "f"): "bad-descriptor",
        ("touch", "f", most, 0): "overflow",
        ("touch", "f", 0, 10**9): "invalid",
    }.items():
        assert box.raw(*words) == answer, words[:1] + words[2:]


def test_a_file_that_the_host_moves_to_a_read_only_path_is_written_no_more(host):
    put(host.workspace, {"conf": "0", "next": ""})
    box = WasiBox(host, read_only=["conf"])
    box.std("open", "next", "w")
    (host.workspace / "next").rename(host.workspace / "free")
    box.std("write-open", "1")
    (host.workspace / "free").rename(host.workspace / "conf")
    assert code(box.std, "write-open", "2") and code(box.std, "set-size", 0) == "permission-denied"
    assert (host.workspace / "conf").read_text() == "1"


@pytest.mark.parametrize("traits", [(), ("user",)], ids=str)
def test_a_write_clears_the_set_id_bits(make_host, traits):
    host = make_host(*traits)
    put(host.workspace, {"f": "old"})
    box, file = WasiBox(host), host.workspace / "f"
    box.std("open", "f", "w")
    for words in ("write-open", "x"), ("set-size", 1), ("write", "f", ""):
        file.chmod(0o6755)
        box.std(*words)
        assert stat.S_IMODE(file.stat().st_mode) == 0o755


def test_root_has_no_more_than_a_run_on_another_users_file(host):
    require(os.geteuid() == 0, "only root can give a file away")
    put(host.workspace, {"f": "x"})
    box, outcomes = WasiBox(host), []
    for owner in 1234, 0:
        os.chown(host.workspace / "f", owner, owner)
        assert (box.shell("touch -d @5 f").exit_code == 0) == (owner == 0)
        changes = [("touch", "f", 5), ("link", "f", "hard"), ("write", "f", "y")]
        outcomes.append([code(box.std, *words) for words in changes])
    assert outcomes == [["not-permitted", "not-permitted", "permission-denied"], [None] * 3]


def fill_files(box):
    for number in range(12):
        box.std("open", number, "wc")
        box.std("fill", MIB)
        box.std("close")


def fill_deleted_files(box):
    for _ in range(12):
        box.std("open", "f", "wc")
        box.std("unlink", "f")
        box.std("fill", MIB)


def hold_deleted_files(box):
    for _ in range(12):
        box.std("open", "f", "wc")
        box.std("fill", MIB)
        box.std("close")
        box.std("open", "f", "r")
        box.std("unlink", "f")


def fill_holes(box):
    with open(box.workspace / "f", "wb") as sparse:
        sparse.truncate(12 * MIB)
    box.std("open", "f", "w")
    box.std("fill", 12 * MIB)


def stretch(box):
    box.std("open", "f", "wc")
    box.std("set-size", 12 * MIB)


@pytest.mark.parametrize(
    "fill", [fill_files, fill_deleted_files, hold_deleted_files, fill_holes, stretch]
)
def test_growth_counts_against_the_disk_limit(host, fill):
    box = WasiBox(host, max_disk=8 * MIB)
    # wasi-libc has one errno for all that a stream fails with.
    with refused("no-space" if fill is stretch else "io", "limit is 8 MiB"):
        fill(box)
    box.close()
    fill(WasiBox(host))


def test_a_streams_failure_has_its_code(host):
    put(host.workspace, {"f": ""})
    box = WasiBox(host, max_disk=8 * MIB)
    assert [box.raw("append", "f", count) for count in (1, 12)] == ["done", "insufficient-space"]


def test_open_files_are_capped(host):
    put(host.workspace, {"f": ""})
    box = WasiBox(host)
    for _ in range(256):
        box.std("open", "f", "r")
    with refused("quota", "256 files open"):
        box.std("open", "f", "r")
    box.std("close")
    box.std("read", "f")
    held = len(os.listdir(f"/proc/{box.host.pid}/fd"))
    resource.prlimit(box.host.pid, resource.RLIMIT_NOFILE, (held + 40, held + 40))
    with refused("quota", "ulimit"):
        box.std("read", "f")


def test_open_folders_count_against_the_memory_limit(host):
    put(host.workspace, {f"{number:0>200}": "" for number in range(200)})
    plugin = FilesPlugin(host, WasiBox(host), limits={"max_memory": 4 * MIB})
    assert [plugin.raw("hoard", 60) for _ in range(2)] == ["60", "60"]
    with refused("limit-exceeded", "open folders"):
        plugin.raw("hoard", 120)


def test_a_plugin_of_a_fork_has_the_forks_files(each_tier):
    put(each_tier.workspace, {"f": "old"})
    box = WasiBox(each_tier)
    fork = box.call("sandbox.fork")
    plugin = FilesPlugin(each_tier, box, sandbox=fork.id)
    plugin.std("write", box.workspace / "f", "new")
    assert (plugin.std("read", "f"), box.std("read", "f")) == ("new", "old")


def test_a_trace_replays_without_the_files(host):
    put(host.workspace, {"d/f": "first"})
    box = WasiBox(host)
    for words in ("copy", "d/f", "g"), ("list", "d"), ("stat", "g"), ("open", "g", "a"):
        box.std(*words)
    box.std("write-open", "more")
    assert code(box.std, "read", "missing") == "not-found"
    box.close()
    shutil.rmtree(host.workspace)
    host.workspace.mkdir()
    file, trace = box.plugin.file, box.plugin.trace
    assert "matches" in host.cli("replay", file, trace, check=True).stderr
    assert os.listdir(host.workspace) == []
    # These are "first" and "other" in base64. The guest then writes what the trace does not have.
    trace.write_text(trace.read_text().replace("Zmlyc3Q=", "b3RoZXI=", 1))
    ran = host.cli("replay", file, trace)
    assert ran.returncode == 1 and "filesystem.write's data" in ran.stderr


def test_a_command_copies_a_file_if_it_is_granted(host, plugin):
    content = random.Random(0).randbytes(3 * MIB)
    put(host.workspace, {"a": content})
    copy = ["run", plugin("echo"), "copy", "a", "b"]
    for flags in [], ["--plugin-grant", "wasi-read"]:
        assert host.cli(*copy, *flags).returncode == 1
    copy += ["--plugin-grant", "wasi-write"]
    reviewed = host.cli(*copy, "--review")
    assert "b/b" in reviewed.stdout + reviewed.stderr and os.listdir(host.workspace) == ["a"]
    # The command reads no input, so the answer is left for the review.
    for flags in ["--review"], []:
        host.cli(*copy, *flags, input="y\n", check=True)
        assert (host.workspace / "b").read_bytes() == content
        (host.workspace / "b").unlink()


def test_a_failure_without_the_grant_names_it(host):
    (host.workspace / "a").write_text("")
    read = ["plugin", "call", built("files"), "std", '{"words": ["read", "a"]}']
    for command in ["run", built("echo"), "copy", "a", "b"], read:
        ran = host.cli(*command)
        assert ran.returncode == 1 and "without --plugin-grant wasi-read" in ran.stderr
    assert "without" not in host.cli("run", built("echo"), "fail").stderr
    assert host.cli(*read, "--plugin-grant", "wasi-read").returncode == 0
