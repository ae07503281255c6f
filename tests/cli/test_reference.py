"""docs/reference/cli.md is the command's own help. `RUNYARD_REWRITE=1` writes it anew."""

import os
import re

from support.host import REPOSITORY

PAGE = REPOSITORY / "docs/reference/cli.md"
REWRITE = "RUNYARD_REWRITE=1 pytest tests/cli/test_reference.py"
HEAD = f"""\
<!-- Generated from the command's help by `{REWRITE}`. Do not edit. -->

# Command line reference

This is the help of every command. The flags under "Sandbox" go with any of them, and stand for the
[options of a sandbox](options.md).
"""


def sections(host, *words):
    usage = host.cli(*words, "-h").stdout
    if words:
        usage = re.sub(r"^Sandbox:\n(?:.+\n)+\n?", "", usage, flags=re.MULTILINE)
    text = "\n".join(line.rstrip() for line in usage.strip().splitlines())
    yield f"\n## {' '.join(['runyard', *words])}\n\n```text\n{text}\n```\n"
    commands = re.search(r"^Commands:\n((?:.+\n)+)", usage, re.MULTILINE)
    for name in re.findall(r"^  ([a-z-]+)", commands[1] if commands else "", re.MULTILINE):
        if name != "help":
            yield from sections(host, *words, name)


def test_the_reference_is_the_help_of_every_command(host):
    host.env["COLUMNS"] = "100"
    page = HEAD + "".join(sections(host))
    assert "## runyard files grep" in page and page.count("--max-processes") == 1
    if os.environ.get("RUNYARD_REWRITE"):
        PAGE.write_text(page)
    assert PAGE.read_text() == page, f"run `{REWRITE}`, and then `cargo xtask generate`"
