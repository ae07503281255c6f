"""`runyard run --review`."""

import re
import signal
import subprocess
from pathlib import Path

import pytest
from support.faults import small_disk
from support.files import describe, put
from support.host import eventually
from support.snapshots import command, git

SCRIPT = r"""
import os
open("made", "w").write("\x1b[2J\u202ehidden\n")
open("edited", "w").write("agent\n")
os.remove("removed")
"""
REVIEW = ["run", "--review", "--quiet", "runner", "work.py"]


@pytest.fixture
def project(host):
    put(host.workspace, {"work.py": SCRIPT, "edited": "start\n", "removed": "x\n"})
    return host


def test_changes_are_shown_as_plain_text_and_applied_on_a_yes(project):
    before = describe(project.workspace)
    result = project.cli(*REVIEW, input="y\n")
    assert result.returncode == 0, result.stderr
    assert "-start\n+agent\n" in result.stderr and r"+\u{1b}[2J\u{202e}hidden" in result.stderr
    assert set(describe(project.workspace)) == {b"work.py", b"edited", b"made"}
    command(project, *re.search(r"`runyard snapshot (.*)` undoes", result.stderr)[1].split())
    assert describe(project.workspace) == before


@pytest.mark.parametrize("answer", ["n\n", "\n", ""])
def test_nothing_is_applied_without_a_yes_and_nothing_is_lost(project, answer):
    before = describe(project.workspace)
    result = project.cli(*REVIEW, input=answer)
    assert result.returncode == 0 and describe(project.workspace) == before
    command(project, *re.search(r"`runyard snapshot (.*)` applies", result.stderr)[1].split())
    assert (project.workspace / "edited").read_text() == "agent\n"


def test_what_the_user_changed_meanwhile_is_kept(project):
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    line = project.command("runyard", *REVIEW)
    with subprocess.Popen(line, cwd=project.workspace, env=project.env, **pipes) as review:
        assert any(line.startswith("removed") for line in review.stderr)
        put(project.workspace, {"edited": "user\n", "notes": "user\n"})
        assert "kept your version of edited" in review.communicate("y\n")[1]
    assert review.returncode == 1
    assert set(describe(project.workspace)) == {b"work.py", b"edited", b"made", b"notes"}
    assert (project.workspace / "edited").read_text() == "user\n"


def test_packages_come_with_the_changes(host, with_index):
    put(host.workspace, {"work.py": "import os; exit(os.system('pip install -q tool==2.0'))"})
    result = with_index(host).cli(*REVIEW, "--with", "other", input="y\n")
    assert "added    package tool" in result.stderr, result.stderr
    assert "2.0" in host.cli("exec", "--", "sh", "-c", "python -c 'import other' && tool").stdout


def kept_folder(text):
    return Path(re.search(r"(?:kept|work is) in (\S+/workspace)", text)[1])


def test_work_that_is_too_deep_to_save_is_kept_and_named(each_tier):
    host = each_tier
    put(host.workspace, {"edited": "start", "removed": ""})
    put(host.workspace, {"work.py": SCRIPT + "os.makedirs('d/' * 201)"})
    result = host.cli(*REVIEW, input="y\n")
    assert result.returncode == 1 and "200 levels" in result.stderr
    folder = kept_folder(result.stderr)
    host.cli("reset", check=True)
    assert (folder / "edited").read_text() == "agent\n"
    assert kept_folder(host.cli("exec", "true").stderr) == folder
    folder.rename(host.folder / "mine")
    assert "review" not in host.cli("exec", "true").stderr and not folder.parent.exists()


def test_work_that_fills_the_disk_is_kept_and_named(each_tier):
    script = "import os; open('made', 'w').write('agent'); os.system('cat /dev/urandom > junk')"
    with small_disk(each_tier) as disk:
        put(disk / "work", {"work.py": script})
        result = each_tier.cli(*REVIEW, input="y\n")
        assert result.returncode == 1 and "the disk is full" in result.stderr
        folder = disk / kept_folder(result.stderr).relative_to(each_tier.folder / "disk")
        assert (folder / "made").read_text() == "agent"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=lambda how: how.name)
def test_interrupted_work_is_kept_and_named(each_tier, how):
    host, home = each_tier, each_tier.folder / "home"
    host.env["RUNYARD_HOME"] = str(home)
    put(host.workspace, {"work.py": "import signal; open('made', 'w').close(); signal.pause()"})
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    line = host.command("runyard", *REVIEW)
    with subprocess.Popen(line, cwd=host.workspace, env=host.env, **pipes) as review:
        eventually(lambda: list(home.glob("state/box/*/workspace/made")), seconds=100)
        assert "review" not in host.cli("exec", "true").stderr
        review.send_signal(how)
        told = review.communicate()[1]
    host.cli("gc", check=True)
    if how == signal.SIGKILL:
        assert (kept_folder(host.cli("exec", "true").stderr) / "made").exists()
    else:
        command(host, *re.search(r"`runyard snapshot (.*)` applies", told)[1].split())
        assert review.returncode == 130 and (host.workspace / "made").exists()


def test_killed_work_is_named_and_kept_after_the_workspace_is_renamed(host):
    home = host.folder / "home"
    host.env["RUNYARD_HOME"] = str(home)
    put(host.workspace, {"work.py": "import signal; open('made', 'w').close(); signal.pause()"})
    line = host.command("runyard", *REVIEW)
    with subprocess.Popen(line, cwd=host.workspace, env=host.env) as review:
        eventually(lambda: list(home.glob("state/box/*/workspace/made")), seconds=100)
        review.kill()
    host.workspace = host.workspace.rename(host.folder / "moved")
    told = host.cli("gc", "--snapshots", check=True).stdout
    folder = Path(re.search(r"unfinished review in (\S+)\. ", told)[1])
    assert (folder / "made").exists()
    assert str(folder) in host.cli("snapshot", "list", "--all").stderr
    folder.rename(host.folder / "rescued")
    assert "review" not in host.cli("gc", "--snapshots", check=True).stdout
    assert command(host, "list", "--all") == ""


COMMITS = """
import os
os.system("git init -q; git -c user.name=a -c user.email=a@b commit -qm agent --allow-empty")
os.makedirs(".git/hooks", exist_ok=True)
open(".git/hooks/post-checkout", "w").write("planted")
"""


@pytest.mark.parametrize("more", ["", "open('made', 'w')"], ids=["alone", "with a file"])
def test_the_agents_repository_is_named_and_its_hooks_stay_out(each_tier, more):
    host = each_tier
    put(host.workspace, {"work.py": COMMITS + more})
    result = host.cli(*REVIEW, input="y\n")
    assert result.returncode == 0 and (host.workspace / "made").exists() == bool(more)
    later = re.search(r"fork FOLDER --from (\w+)`.* hooks", result.stderr)[1]
    command(host, "restore", later)
    assert not (host.workspace / ".git").exists()
    command(host, "fork", host.folder / "fork", "--from", later)
    assert git(host.folder / "fork", "log", "--format=%s") == "agent"


def test_with_writable_git_the_hooks_are_listed_before_they_arrive(host):
    put(host.workspace, {"work.py": COMMITS})
    result = host.cli(*REVIEW, "--writable-git", input="y\n")
    assert "path    .git/hooks/post-checkout" in result.stderr
    assert git(host.workspace, "log", "--format=%s") == "agent"
