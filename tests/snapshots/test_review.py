"""`runyard run --review`."""

import re
import subprocess

import pytest
from support.files import describe, put
from support.snapshots import command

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
