"""Edits, takes, restores, forks, reviews, `reset` and `gc`, mixed with interrupts and a full disk.

Whatever was in the workspace before one of Runyard's operations is afterwards still there, or in a
snapshot that the user was told of. Each content is unique, so it stands for one piece of work.
"""

import contextlib
import os
import random
import re
import shutil

import pytest
from support.faults import filled, interrupted, small_disk

SEEDS = range(int(os.environ.get("RUNYARD_SEEDS", 2)))
PATHS = [f"{folder}{name}" for folder in ("", "a/", "a/b/") for name in "wxyz"]
AGENT = "import sys; open('w', 'w').write(sys.argv[1]); print('agent', 'wrote')"
CALLS = {"renameat": 3, "linkat": 6, "unlinkat": 4, "rename": 3, "syncfs": 2, "unlink": 2}


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_text() for path in found}


class User:
    def __init__(self, host, disk, chance):
        self.host, self.disk, self.chance, self.work = host, disk, chance, disk / "work"
        self.taken, self.printed, self.count, self.was_killed = {}, "", 0, False
        (self.work / "agent.py").write_text(AGENT)

    def unique(self):
        self.count += 1
        return f"work-{self.count}-" + "x" * self.chance.choice([0, 9000])

    def cli(self, *args, **run):
        result = self.host.cli(*args, **run)
        self.printed += result.stdout + result.stderr
        self.was_killed |= result.returncode in (-9, 137)
        assert "panicked" not in result.stderr
        return result

    def edit(self):
        for path in (self.work / name for name in self.chance.sample(PATHS, 5)):
            path.parent.mkdir(parents=True, exist_ok=True)
            if self.chance.random() < 0.8:
                path.write_text(self.unique())
            else:
                path.unlink(missing_ok=True)

    def take(self):
        result = self.cli("snapshot", "take")
        if result.returncode == 0 and "partway" not in result.stderr:
            self.taken[result.stdout.strip()] = files(self.work)

    def restore(self):
        chosen = self.chance.choice(list(self.taken))
        if self.cli("snapshot", "restore", chosen).returncode == 0:
            assert files(self.work) == self.taken[chosen]

    def apply(self):
        self.cli("snapshot", "apply", *self.chance.choices(list(self.taken), k=2))

    def fork(self):
        self.count += 1
        name = f"fork-{self.count}"
        if self.cli("snapshot", "fork", self.host.workspace.with_name(name)).returncode == 0:
            assert files(self.disk / name) == files(self.work)

    def review(self):
        text, answer = self.unique()[:20], self.chance.choice(["y\n", "n\n"])
        result = self.cli("run", "--review", "-q", "runner", f"agent.py {text}", input=answer)
        return [text] if "agent wrote" in result.stdout else []

    def reset(self):
        self.cli("reset")

    def gc(self):
        self.cli("gc")

    @contextlib.contextmanager
    def fault(self):
        kind = self.chance.choice(["none", "KILL", "KILL", "INT", "full"])
        call = self.chance.choice(list(CALLS))
        number, spare = self.chance.randint(1, CALLS[call]), 4096 * self.chance.randrange(12)
        print(kind, call, number, spare)
        if kind == "none":
            yield
        else:
            with (
                filled(self.disk, spare)
                if kind == "full"
                else interrupted(self.host, call, number, kind)
            ):
                yield

    def saved(self, snapshot):
        """The files of a snapshot, as a fork of it has them."""
        folder = self.host.workspace.with_name("look")
        if self.host.cli("snapshot", "fork", folder, "--from", snapshot).returncode != 0:
            return {}
        found = files(self.disk / "look")
        shutil.rmtree(self.disk / "look")
        return found

    def check_kept(self, work):
        """Opens the sandbox, and looks for the work wherever the user was told to."""
        assert self.cli("exec", "true").returncode == 0
        missing = set(work) - set(files(self.work).values())
        for folder in re.findall(rf"{self.host.folder}/disk/(\S+/workspace)", self.printed):
            missing -= set(files(self.disk / folder).values())
        # A killed program can tell nothing more, and then the list does.
        if missing and self.was_killed:
            self.cli("snapshot", "list")
        for snapshot in dict.fromkeys(reversed(re.findall(r"\b[0-9a-f]{10}\b", self.printed))):
            if missing:
                missing -= set(self.saved(snapshot).values())
        assert not missing, self.printed


@pytest.mark.timeout(600)
@pytest.mark.parametrize("seed", SEEDS)
def test_no_work_is_lost(each_tier, seed):
    chance = random.Random(f"{seed} {each_tier.tier}")
    with small_disk(each_tier) as disk:
        user = User(each_tier, disk, chance)
        for step in [user.edit, user.take] * 2 + [user.review]:
            step()
        steps = [user.take, user.apply, user.fork, user.reset, user.gc]
        steps += [user.restore, user.restore, user.review] * 2
        for step in chance.sample(steps * 2, len(steps) * 2):
            user.edit()
            user.printed, user.was_killed, work = "", False, list(files(user.work).values())
            print(step.__name__, end=" ")
            with user.fault():
                work += step() or []
            if chance.random() < 0.5:
                # The user goes on working before the next open, and may overwrite what they like.
                before = set(files(user.work).values())
                user.edit()
                after = set(files(user.work).values())
                work = [*(set(work) - (before - after)), *(after - before)]
            user.check_kept(work)
        for snapshot, content in user.taken.items():
            assert user.saved(snapshot) == content
