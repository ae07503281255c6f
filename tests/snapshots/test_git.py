"""What snapshots do with the workspace's repository."""

import subprocess
import tarfile

import pytest
from support.files import put
from support.snapshots import changes, command, diff, git, restore, take


def commit(folder, message):
    git(folder, "init", "-q")
    put(folder, {"f": f"{message}\n"})
    git(folder, "add", "f")
    git(folder, "commit", "-qm", message)
    return git(folder, "rev-parse", "HEAD")


@pytest.fixture(params=["landlock", "made after the open"])
def exposed(request, make_host):
    """A host, and a sandbox whose runs can change a repository though that was not granted."""
    if request.param == "landlock":
        host = make_host("no_userns")
        commit(host.workspace, "first")
        return host, host.open()
    host = make_host()
    box = host.open()
    commit(host.workspace, "first")
    return host, box


def test_a_repository_that_runs_can_delete_comes_back(exposed):
    host, box = exposed
    first = take(box)
    assert box.shell("rm -rf .git").exit_code == 0
    assert (".git/HEAD", "removed") in changes(diff(box, first).files)
    restore(box, first)
    assert git(host.workspace, "log", "--format=%s") == "first"
    assert diff(box, first).files == []


def test_what_runs_plant_in_it_is_told_and_goes(exposed):
    host, box = exposed
    first, planted = take(box), [".git/hooks/pre-commit", ".git/objects/info/alternates"]
    assert box.shell(f"mkdir -p .git/hooks; touch {' '.join(planted)}; echo x > f").exit_code == 0
    found = diff(box, first)
    assert [name for name, _ in changes(found.files)] == [*planted, "f"]
    restore(box, first)
    assert not any((host.workspace / path).exists() for path in planted)
    subprocess.run(["git", "apply"], input=found.patch.encode(), cwd=host.workspace, check=True)


def test_later_commits_are_not_lost_and_the_user_is_told(make_host):
    host = make_host("no_userns")
    commit(host.workspace, "first")
    first = command(host, "take")
    later = commit(host.workspace, "the user's")
    result = host.cli("snapshot", "restore", first, check=True)
    assert ".git was restored too" in result.stderr and "changed .git" in command(host, "list")
    assert git(host.workspace, "log", "--format=%s") == "first"
    assert later in git(host.workspace, "reflog", "--format=%H")
    git(host.workspace, "fsck")
    command(host, "restore", result.stdout.strip())
    assert git(host.workspace, "rev-parse", "HEAD") == later


@pytest.mark.parametrize("packed", ["never", "before", "after"])
def test_later_branches_and_worktrees_are_kept(make_host, packed):
    host = make_host("no_userns")
    work, side = host.workspace, host.folder / "side"
    commit(work, "first")
    if packed == "before":
        git(work, "pack-refs", "--all")
    first = command(host, "take")
    git(work, "worktree", "add", "-q", "-b", "topic/side", side)
    later = commit(side, "on the side")
    commit(work, "second")
    if packed == "after":
        git(work, "pack-refs", "--all")
    put(work / ".git", {"lfs/objects/ab": "large", "worktrees/side/config.worktree": ""})
    command(host, "restore", first)
    assert git(side, "rev-parse", "HEAD") == later and git(side, "status", "--short") == ""
    assert git(work, "log", "--format=%s") == "first" and (work / ".git/lfs/objects/ab").exists()
    assert not (work / ".git/worktrees/side/config.worktree").exists()
    git(work, "fsck")


def test_later_commits_of_a_submodule_are_kept(make_host):
    host = make_host("no_userns")
    inner = host.workspace / "inner"
    commit(host.workspace, "first")
    (host.workspace / ".git/modules/libs").mkdir(parents=True)
    git(host.workspace, "init", "-q", "--separate-git-dir=.git/modules/libs/inner", inner)
    commit(inner, "first")
    first = command(host, "take")
    later = commit(inner, "second")
    command(host, "restore", first)
    assert git(inner, "log", "--format=%s") == "first"
    assert later in git(inner, "reflog", "--format=%H")


@pytest.mark.parametrize("writable_git", [False, True])
def test_a_repository_that_the_snapshot_lacks_stays(each_tier, writable_git):
    box = each_tier.open(writable_git=writable_git)
    first = take(box)
    made = commit(each_tier.workspace, "first")
    restore(box, first)
    assert git(each_tier.workspace, "rev-parse", "HEAD") == made
    assert not (each_tier.workspace / "f").exists()


def test_it_leaves_in_an_archive_and_arrives_from_one_only_if_granted(each_tier, make_host):
    host, other, path = each_tier, make_host(*each_tier.traits), each_tier.folder / "saved.tar"
    commit(host.workspace, "first")
    for flags in [], ["--writable-git"]:
        command(host, "export", command(host, "take", *flags), path)
        with tarfile.open(path) as tar:
            assert ("workspace/.git/config" in tar.getnames()) == bool(flags)
    imported = command(other, "import", path)
    for flags in [], ["--writable-git"]:
        command(other, "restore", imported, *flags)
        assert (other.workspace / ".git").exists() == bool(flags)
