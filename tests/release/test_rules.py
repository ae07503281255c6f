"""The guard tells a break from an addition."""

import shutil

import pytest
from release import facts, introspect, typescript
from release.surfaces import cli, mcp

PYTHON = """
from dataclasses import dataclass
@dataclass(frozen=True)
class Outcome:
    stdout: str
    code: int
    def show(self, width, height=1, *, colour=False): ...
class Failure(ValueError): ...
"""


def passes(observe, released, old, new):
    assert old in released
    return not facts.breaks(observe(released), observe(released.replace(old, new)))


def python_facts(source):
    module = {"__name__": "runyard_example"}
    exec(source, module)
    names = module.keys() & {"Outcome", "Failure"}
    return {fact for name in names for fact in introspect.describe(name, module[name])}


@pytest.mark.parametrize(
    "old, new, is_addition",
    [
        ("code: int", "code: int\n    signal: int = 0", True),
        ("colour=False", "colour=False, bold=False", True),
        ("width,", "width=80,", True),
        ("*, ", "", True),
        ("code: int", "code: int\n    signal: int", False),
        ("stdout: str\n    code: int", "code: int\n    stdout: str", False),
        (", *, colour=False", "", False),
        ("colour=False", "colour=False, bold", False),
        ("height=1, *", "*, height=1", False),
        ("width,", "width, /,", False),
        ("height=1", "height=2", False),
        ("def show", "async def display", False),
        ("(ValueError)", "(OSError)", False),
    ],
)
def test_python(old, new, is_addition):
    assert passes(python_facts, PYTHON, old, new) == is_addition


@pytest.mark.parametrize(
    "old, new, is_addition",
    [
        ("[TASK]", "[TASK] [MORE]", True),
        ("<AGENT>", "[FILE]", True),
        ("[TASK]", "<TASK>", False),
        (" [TASK]", "", False),
        ("[OPTIONS]", "[OPTIONS] --output <OUT>", False),
    ],
)
def test_usage(old, new, is_addition):
    def observe(usage):
        return facts.about("run", cli.arguments(usage))

    assert passes(observe, "Usage: runyard run [OPTIONS] <AGENT> [TASK]", old, new) == is_addition


@pytest.mark.parametrize(
    "changed, is_addition",
    [
        ({"properties": {"a": {"type": "string"}, "b": {"type": "integer", "minimum": 1}}}, True),
        ({"properties": {"a": {"type": "string", "description": "new words"}}}, True),
        ({"properties": {}}, False),
        ({"properties": {"a": {"type": "integer"}}}, False),
        ({"properties": {"a": {"type": "string", "enum": ["x"]}}}, False),
        ({"required": ["a"]}, False),
    ],
)
def test_mcp(changed, is_addition):
    schema = {"type": "object", "properties": {"a": {"type": "string"}}}
    old, new = (mcp.describe({"name": "t", "inputSchema": it}) for it in (schema, schema | changed))
    assert (not facts.breaks(old, new)) == is_addition


@pytest.mark.slow
@pytest.mark.parametrize(
    "old, new, is_addition",
    [
        ("exitCode: number;", "exitCode: number; signal: number;", True),
        ("cwd?: string;", "cwd?: string; terminal?: boolean;", True),
        ("restart(): void;", "restart(hard?: boolean): void; stop(): void;", True),
        ("exitCode: number;", "", False),
        ("cwd?: string;", "", False),
        ("cwd?: string;", "cwd?: string; terminal: boolean;", False),
        ("restart(): void;", "restart(hard: boolean): void;", False),
        ("info(message: string)", "info()", False),
    ],
)
def test_typescript(host, old, new, is_addition):
    """The first release's own declarations, changed, stand in for today's package."""
    released = facts.RELEASES[0] / "node"
    package = shutil.copytree(released, host.folder / "node_modules/runyard")
    (host.folder / "package.json").write_text('{"type": "module"}')
    (package / "package.json").write_text('{"type": "module", "exports": "./index.js"}')
    contract = package / "contract.d.ts"
    assert old in contract.read_text()
    contract.write_text(contract.read_text().replace(old, new))
    if is_addition:
        typescript.check(host, host.folder, released)
    else:
        with pytest.raises(AssertionError, match="does not satisfy the constraint"):
            typescript.check(host, host.folder, released)
