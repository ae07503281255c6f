"""The docs name only things that exist, and their first examples work."""

import json
import re
import subprocess
import sys

import pytest
from support.host import REPOSITORY
from support.python_box import PACKAGE

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_plain_cargo_run_can_only_mean_the_command():
    command = ["cargo", "metadata", "--no-deps", "--format-version", "1"]
    found = json.loads(subprocess.check_output(command, cwd=REPOSITORY))
    chosen = [it for it in found["packages"] if it["id"] in found["workspace_default_members"]]
    targets = [target for package in chosen for target in package["targets"]]
    assert [target["name"] for target in targets if "bin" in target["kind"]] == ["runyard"]


def test_each_guarantee_names_a_real_test():
    sources = "".join(file.read_text() for file in REPOSITORY.glob("tests/*/test_*.py"))
    named = re.findall(r"`(test_\w+)`", (REPOSITORY / "docs/security.md").read_text())
    assert named and [name for name in named if f"def {name}(" not in sources] == []


def test_the_command_line_page_has_every_command_and_shared_flag(host):
    page, usage = (REPOSITORY / "docs/cli.md").read_text(), host.cli("--help").stdout
    commands = set(re.findall(r"^  ([a-z]+)  ", usage, re.MULTILINE)) - {"help"}
    flags = set(re.findall(r"^ +(?:-\w, )?(--[a-z-]+)", usage, re.MULTILINE))
    assert "exec" in commands and "--workspace" in flags
    assert [name for name in commands if f"`runyard {name}" not in page] == []
    assert [flag for flag in flags if f"`{flag}" not in page] == []


@pytest.mark.slow
def test_the_readmes_python_prints_what_it_says(host):
    [example] = re.findall(r"```python\n(.*?)```", PAGES[0].read_text(), re.DOTALL)
    env = {**host.env, "PYTHONPATH": str(PACKAGE.parent)}
    printed = subprocess.check_output(
        [sys.executable, "-c", example], cwd=host.folder, env=env, text=True
    )
    assert printed.split() == re.findall(r"  # (\w+)$", example, re.MULTILINE)
