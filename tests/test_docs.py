"""The docs name only things that exist, and their first examples work."""

import json
import re
import subprocess
import sys

import pytest
from support.host import REPOSITORY
from support.python_box import PACKAGE

DOCS = REPOSITORY / "docs"
README = REPOSITORY / "README.md"
PAGES = sorted(DOCS.rglob("*.md"))
OTHER_READMES = [
    *sorted(REPOSITORY.glob("examples/*/README.md")),
    *sorted(REPOSITORY.glob("guest-sdk/templates/*/README.md")),
    REPOSITORY / "host/node/README.md",
]


def outside_code_blocks(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def links(page):
    """The file and the anchor of each relative link."""
    prose = re.sub(r"`[^`\n]*`", "", outside_code_blocks(page))
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose)
    return [((page.parent / (file or page.name)).resolve(), anchor) for file, anchor in found]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", outside_code_blocks(page).lower(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def broken_links(page):
    return [
        (file, anchor)
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


def relative_name(page):
    return str(page.relative_to(REPOSITORY))


@pytest.mark.parametrize("page", [README, *PAGES, *OTHER_READMES], ids=relative_name)
def test_links_lead_somewhere(page):
    assert broken_links(page) == []


def test_a_missing_file_or_heading_is_found(tmp_path):
    page = tmp_path.resolve() / "a.md"
    page.write_text(
        "# The `top`\n```sh\n# comment\n```\n"
        "[a](#the-top) [b](a.md#the-top) [`c`](b.md) [d](a.md#comment) `[e](c.md)`\n"
    )
    assert broken_links(page) == [(page.with_name("b.md"), ""), (page, "comment")]


@pytest.mark.parametrize("index", [README, DOCS / "README.md"], ids=relative_name)
def test_every_page_is_listed(index):
    listed = {index.resolve(), *(file for file, _ in links(index))}
    assert [relative_name(page) for page in PAGES if page.resolve() not in listed] == []


@pytest.mark.parametrize("page", [README, *OTHER_READMES], ids=relative_name)
def test_pages_that_a_readme_names_exist(page):
    named = re.findall(r"\bdocs/[\w/-]+\.md", page.read_text())
    assert [name for name in named if not (REPOSITORY / name).exists()] == []


def test_plain_cargo_run_can_only_mean_the_command():
    command = ["cargo", "metadata", "--no-deps", "--format-version", "1"]
    found = json.loads(subprocess.check_output(command, cwd=REPOSITORY))
    chosen = [it for it in found["packages"] if it["id"] in found["workspace_default_members"]]
    targets = [target for package in chosen for target in package["targets"]]
    assert [target["name"] for target in targets if "bin" in target["kind"]] == ["runyard"]


def test_each_guarantee_names_a_real_test():
    sources = "".join(file.read_text() for file in REPOSITORY.glob("tests/*/test_*.py"))
    named = re.findall(r"`(test_\w+)`", (DOCS / "security.md").read_text())
    assert named and [name for name in named if f"def {name}(" not in sources] == []


def test_the_command_line_reference_has_every_command_and_shared_flag(host):
    page, usage = (DOCS / "reference/cli.md").read_text(), host.cli("--help").stdout
    commands = set(re.findall(r"^  ([a-z]+)  ", usage, re.MULTILINE)) - {"help"}
    flags = set(re.findall(r"^ +(?:-\w, )?(--[a-z-]+)", usage, re.MULTILINE))
    assert "exec" in commands and "--workspace" in flags
    assert [name for name in commands if f"\n## runyard {name}\n" not in page] == []
    assert [flag for flag in flags if f" {flag} " not in page] == []


@pytest.mark.slow
def test_the_readmes_python_prints_what_it_says(host):
    [example] = re.findall(r"```python\n(.*?)```", README.read_text(), re.DOTALL)
    env = {**host.env, "PYTHONPATH": str(PACKAGE.parent)}
    printed = subprocess.check_output(
        [sys.executable, "-c", example], cwd=host.folder, env=env, text=True
    )
    assert printed.split() == re.findall(r"  # (\w+)$", example, re.MULTILINE)
