"""Random work on a sandbox, with a record of what the sandbox has acknowledged."""

import base64
import hashlib
from dataclasses import dataclass, field, replace

from support import venvs

VERSIONS = [f"{major}.0" for major in range(1, 6)]
PATHS = [f"{folder}{name}.bin" for folder in ("", "a/", "a/b/") for name in "xyz"]


@dataclass(frozen=True)
class State:
    files: dict = field(default_factory=dict)
    """The digest of each file, by its path."""
    tool: str | None = None
    """The installed version of `tool`."""


def digest(content):
    return hashlib.sha256(content).hexdigest()[:12]


def observe(box):
    paths = box.call("files.glob", pattern="*.bin").paths
    files = {
        path: digest(base64.b64decode(box.call("files.read_bytes", path=path))) for path in paths
    }
    tool = venvs.listed(box).get("tool")
    assert box.shell("tool").stdout.strip() == (tool or ""), "the venv is half changed"
    return State(files, tool)


class Ledger:
    """Each step takes an open sandbox, and raises whatever its call does."""

    def __init__(self, chance):
        self.chance = chance
        self.acknowledged = self.attempted = State()
        self.snapshots = {}
        self.steps = 0

    def write(self, box):
        path = self.chance.choice(PATHS)
        content = self.chance.randbytes(self.chance.randrange(200_000))
        after = replace(self.acknowledged, files={**self.acknowledged.files, path: digest(content)})
        self._change(after, box, "files.write_bytes", path=path, content=content)

    def install(self, box):
        version = self.chance.choice([each for each in VERSIONS if each != self.acknowledged.tool])
        after = replace(self.acknowledged, tool=version)
        self._change(after, box, "packages.add", requirements=[f"tool=={version}"])

    def take(self, box):
        taken = self._change(self.acknowledged, box, "snapshots.take")
        self.snapshots[taken.id] = self.acknowledged

    def restore(self, box):
        chosen, before = self.chance.choice(list(self.snapshots)), self.acknowledged
        replaced = self._change(self.snapshots[chosen], box, "snapshots.restore", id=chosen)
        self.snapshots[replaced.id] = before

    def forget(self, box):
        if len(self.snapshots) > 1:
            chosen = self.chance.choice(list(self.snapshots))
            del self.snapshots[chosen]
            self._change(self.acknowledged, box, "snapshots.delete", id=chosen)

    def audit(self, box):
        """Checks that nothing acknowledged is lost, and that no step is half done."""
        found = observe(box)
        assert found in (self.acknowledged, self.attempted), (found, vars(self))
        self.acknowledged = self.attempted = found
        assert set(self.snapshots) <= {each.id for each in box.call("snapshots.list")}
        if self.snapshots:
            self.restore(box)
            assert observe(box) == self.acknowledged

    def _change(self, after, box, method, **params):
        self.attempted = after
        reply = box.call(method, **params)
        self.acknowledged = after
        self.steps += 1
        return reply


WORK = {
    "writes": [Ledger.write],
    "installs": [Ledger.install],
    "snapshots": [Ledger.write, Ledger.write, Ledger.take, Ledger.restore, Ledger.forget],
}


def begin(box, chance):
    """A ledger with a few files, and a snapshot each of two installs."""
    ledger = Ledger(chance)
    for step in [Ledger.write, Ledger.write, Ledger.install, Ledger.take] * 2:
        step(ledger, box)
    return ledger
