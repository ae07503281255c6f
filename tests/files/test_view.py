"""A path means the same file to the tools and to a run, and none leads outside."""

import contextlib
import json
import os
import random
import threading

import pytest
from support.box import CallError
from support.files import glob, grep, names, page, put, read, replace, write

READ_EACH = """
import errno, json, sys
def read(path):
    try:
        return open(path).read()
    except OSError as error:
        return errno.errorcode[error.errno]
print(json.dumps([read(path) for path in json.load(sys.stdin)]))
"""
ERRORS = {
    "not-found": "ENOENT",
    "not-directory": "ENOTDIR",
    "is-directory": "EISDIR",
    "link-loop": "ELOOP",
}


def probe(box, path):
    """Tries every kind of call on a path, and returns all that came back."""
    seen = []
    for attempt in (
        lambda: read(box, path),
        lambda: page(box, path),
        lambda: names(box, path),
        lambda: glob(box, "/*.txt", path=path),
        lambda: grep(box, "CANARY", path=path, glob="/*.txt"),
        lambda: replace(box, path, "CANARY", "changed"),
        lambda: box.call("files.move", source=f"{path}/canary.txt", destination="stolen"),
        lambda: box.call("files.delete", path=f"{path}/canary.txt"),
        lambda: write(box, f"{path}/planted", "x"),
    ):
        with contextlib.suppress(CallError):
            seen.append(attempt())
    return json.dumps(seen)


def test_the_probe_finds_a_canary_that_is_granted(host, tmp_path):
    put(tmp_path, {"canary.txt": "CANARY"})
    box = host.open(mounts=[{"source": tmp_path, "writable": True}])
    seen = probe(box, str(tmp_path))
    assert "CANARY" in seen and "canary.txt" in seen
    assert os.listdir(tmp_path) == ["planted"]


def test_a_link_to_an_absolute_path_is_followed_as_the_shell_does(box):
    put(box.workspace, {"docs/real.md": "one"})
    assert box.shell('ln -s "$PWD/docs/real.md" alias').exit_code == 0
    replace(box, "alias", "one", "two")
    assert read(box, "alias") == box.shell("cat alias").stdout == "two"


def test_the_scratch_space_and_the_system_are_the_same_to_both(box):
    scratch = box.shell('echo from-shell > "$TMPDIR/a"; printf %s "$TMPDIR"').stdout
    write(box, f"{scratch}/b", "from-tools")
    assert read(box, f"{scratch}/a") == "from-shell\n"
    assert box.shell('cat "$TMPDIR/b"').stdout == "from-tools"
    for path in "/etc/os-release", "/etc/passwd":
        assert read(box, path) == box.shell(f"cat {path}").stdout
    write(box, "/large_tool_results/1", "kept")
    assert read(box, "/large_tool_results/1") == "kept"
    assert {"large_tool_results", "usr"} <= set(names(box, "/"))


@pytest.mark.parametrize("seed", range(3))
def test_a_path_means_the_same_file_to_the_tools_and_to_a_run(box, seed):
    chance, workdir = random.Random(seed), box.call("files.workdir")
    # Deep enough that `..` stays in the workspace, above which the Landlock tier's views differ.
    top = "/".join("t" * 40)
    folders = [top, f"{top}/a", f"{top}/b", f"{top}/a/a", f"{top}/a/b"]
    put(box.workspace, {f"{folder}/f": folder for folder in folders})

    def path(length):
        parts = chance.choices(
            ["a", "b", "l", "m", "..", ".", "f"], [4, 2, 3, 3, 2, 1, 0.3], k=length
        )
        return "/".join(parts) + chance.choice(["", "/", "/f", "/f"])

    for folder in folders:
        for name in "lm":
            start = chance.choice(["", "", f"{workdir}/{top}/"])
            target = chance.choice(["a", "b", "..", "../b", "a/", "f", "m", path(2)])
            os.symlink(start + target, box.workspace / folder / name)
    paths = [f"{top}/{path(chance.randint(1, 4))}" for _ in range(400)]
    expected = json.loads(box.output(READ_EACH, input=json.dumps(paths).encode()))
    for one, outcome in zip(paths, expected, strict=True):
        try:
            assert read(box, one) == outcome, one
        except CallError as error:
            assert ERRORS[error.code] == outcome, one
    assert len(set(expected) & set(folders)) > 1


@pytest.mark.parametrize("seed", range(2))
def test_no_paths_and_links_reach_the_canary(box, canary, seed):
    chance = random.Random(seed)
    relative = os.path.relpath(canary, box.workspace)
    ways = [str(canary), relative, "../" * 12 + str(canary)[1:], f"/proc/1/root{canary}"]
    ways += [f"{way}{end}" for way in ways for end in ("/", "/.", "/canary.txt")]
    links = [f"l{number}" for number in range(8)]
    put(box.workspace, {"d/f": ""})

    def path():
        detour = chance.choice(["", "", "./", "d/../", f"{chance.choice(links)}/../"])
        return detour + chance.choice(ways + links * 2) + chance.choice(["", "/", "/canary.txt"])

    for link in links:
        os.symlink(path(), box.workspace / link)
    for one in ways + links + [path() for _ in range(40)]:
        assert "CANARY" not in probe(box, one), one
    assert grep(box, "CANARY").hits == []


def test_a_folder_swapped_for_a_link_does_not_lead_out(box, canary):
    put(box.workspace, {"real/f": ""})
    (box.workspace / "link").symlink_to(canary)
    stop = threading.Event()

    def swap():
        while not stop.is_set():
            for name in "real", "link":
                # A write may have made the folder `d` while the name was free.
                with contextlib.suppress(OSError):
                    os.rename(box.workspace / "d", box.workspace / f"made{random.random()}")
                with contextlib.suppress(OSError):
                    os.rename(box.workspace / name, box.workspace / "d")
                    os.sched_yield()
                    os.rename(box.workspace / "d", box.workspace / name)

    swapper = threading.Thread(target=swap)
    swapper.start()
    try:
        for _ in range(60):
            seen = probe(box, "d") + json.dumps([grep(box, "CANARY"), glob(box, "*.txt")])
            assert "CANARY" not in seen and "canary.txt" not in seen
    finally:
        stop.set()
        swapper.join()
