"""Searches that leave out what ignore files name."""

import os
import subprocess

import pytest

RULES = {
    ".gitignore": "\ufeff*.log\r\n!keep.log\r\n/build/\r\ndocs/**/draft*\r\n[broken\r\n# a.py\r\n",
    "src/.gitignore": "!debug.log\n/local.py\ncache/\n",
    ".git/info/exclude": "notes\n",
}
FILES = [
    *("a.py", "a.log", "keep.log", "notes", "build/a.py", "docs/x/draft.md", "docs/x/final.md"),
    *("src/debug.log", "src/other.log", "src/local.py", "src/build/a.py", "src/cache/a.py"),
    *("src/deep/local.py", "src/deep/cache", "src/deep/a.log", "src/deep/notes"),
]


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())


def listed(box, **options):
    return box.call("files.find", pattern="", options={"skip_ignored": True, **options}).paths


@pytest.mark.parametrize("start", [None, "src/deep"])
def test_the_same_files_are_left_out_as_by_git(host, start):
    def git(*args):
        command = ["git", "-c", "core.excludesFile=", *args]
        return subprocess.check_output(command, cwd=host.workspace, text=True).split()

    git("init", "-q")
    write(host.workspace, {**dict.fromkeys(FILES, "needle"), **RULES})
    expected, box = git("ls-files", "--others", "--exclude-standard", start or "."), host.open()
    assert listed(box, path=start) == sorted(expected)
    hits = box.call("files.grep", pattern="needle", options={"skip_ignored": True, "path": start})
    assert [hit.path for hit in hits.hits] == sorted(set(expected) - set(RULES))
    assert set(listed(box, skip_ignored=False)) > set(FILES)


@pytest.mark.parametrize("kind", ["plain", "link", "fifo", "huge"])
def test_an_ignore_file_is_read_only_if_that_is_safe(host, kind):
    write(host.folder, {"outside": "a.py\n"})
    write(host.workspace, {"a.py": ""})
    rules = host.workspace / ".ignore"
    if kind == "link":
        rules.symlink_to(host.folder / "outside")
    elif kind == "fifo":
        os.mkfifo(rules)
    else:
        rules.write_text("a.py\n" * (100_000 if kind == "huge" else 1))
    assert ("a.py" in listed(host.open())) == (kind != "plain")
