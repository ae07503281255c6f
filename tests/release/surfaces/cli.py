"""Commands, arguments and flags, from each command's help and from what its parser accepts."""

import re

from release.facts import about

# The help does not list these, so each is tried.
ALIASES = ["files ls", "files mv", "files rm", "snapshot ls", "snapshot rm"]
VALUES = {
    "--network": ["none", "packages", "public", "host"],
    "--isolation": ["namespaces", "landlock", "none"],
    "--installer": ["uv", "pip"],
    "--deny": ["files", "packages", "process", "interpreter", "snapshots", "model", "log"],
    "--env": ["A=1", "PATH"],
    "--mount": ["a", "a:rw", "a:ro", "a:/b", "a:/b:rw"],
    "--timeout": ["0", "0.5"],
    "--max-memory": ["4096", "512M", "1.5GiB"],
    "--lang": ["rust", "python", "js"],
}

FLAG = re.compile(r"^ {2,6}(?:(-\w), )?(--[\w-]+)( <)?", re.MULTILINE)


def observe(host):
    facts = about("runyard", [f"has alias {it}" for it in ALIASES if parses(host, *it.split())])
    return facts | describe(host, [], shared=set())


def parses(host, *words):
    """Whether the parser gets past `words`. The help then ends the command before it acts."""
    return host.cli(*words, "--help").returncode == 0


def describe(host, command, shared):
    """The facts of a command and those below it. The flags in `shared` have been tried already."""
    page = host.cli(*command, "--help", check=True).stdout
    flags = FLAG.findall(page)
    statements = {"exists", *arguments(page)}
    for short, flag, has_value in flags:
        statements.add(f"takes {flag}{' VALUE' if has_value else ''}")
        statements.update([f"takes {short} for {flag}"] if short else [])
        if has_value and flag not in shared:
            statements.update(values(host, command, flag))

    facts = about(" ".join(["runyard", *command]), statements)
    listed = page.partition("\nCommands:\n")[2].partition("\n\n")[0]
    for name in set(re.findall(r"^  ([\w-]+)", listed, re.MULTILINE)) - {"help"}:
        facts |= describe(host, [*command, name], shared or {flag for _, flag, _ in flags})
    return facts


def arguments(page):
    """What the usage line says. An argument's name is only a label, so it goes by its position."""
    usage = re.search(r"^Usage: (.*)", page, re.MULTILINE)[1].replace("[OPTIONS]", "")
    yield from (f"requires {flag}" for flag in re.findall(r" (--[\w-]+)", usage))
    usage = re.sub(r" --[\w-]+ <\w+>", "", usage)
    usage = re.sub(r"\[-- <(\w+)>(\.*)\]", r"[\1]\2", usage)
    for number, (opening, many) in enumerate(re.findall(r"([<\[])\w+[>\]](\.*)", usage)):
        yield f"takes argument {number + 1}"
        if many:
            yield f"takes more after argument {number + 1}"
        if opening == "<":
            yield f"requires argument {number + 1}"


def values(host, command, flag):
    samples = VALUES.get(flag, [])
    yield from (f"takes {flag}={it}" for it in samples if parses(host, *command, f"{flag}={it}"))
    if parses(host, *command, *[f"{flag}={(samples or ['1'])[0]}"] * 2):
        yield f"takes {flag} several times"
