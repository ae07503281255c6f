"""Any tree, after any changes, restores byte for byte, also when the host is killed."""

import contextlib
import os
import random
import time

import pytest
from support.files import describe, put
from support.snapshots import command, restore, scramble, store, take

IS_ROOT = os.geteuid() == 0


@pytest.mark.parametrize("traits", [(), ("no_userns", "user")], ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_any_tree_restores_after_any_changes(make_host, traits, seed):
    host, chance = make_host(*traits), random.Random(seed)
    box, states = host.open(), {}
    for _ in range(8):
        scramble(host.workspace, chance, 40, closed_modes=IS_ROOT)
        host.hand_over()
        present = describe(host.workspace)
        if states and chance.random() < 0.6:
            target = chance.choice(list(states))
            states[restore(box, target)] = present
            assert describe(host.workspace) == states[target]
        else:
            states[take(box)] = present
            assert describe(host.workspace) == present
    for snapshot, state in states.items():
        restore(box, snapshot)
        assert describe(host.workspace) == state


@pytest.mark.parametrize("seed", range(3))
def test_any_tree_survives_a_fork_and_an_archive(make_host, seed):
    host, other = make_host(), make_host()
    scramble(host.workspace, random.Random(seed), 150, closed_modes=IS_ROOT)
    state, archive = describe(host.workspace), host.folder / "saved.tar"
    command(host, "fork", host.folder / "fork")
    assert describe(host.folder / "fork") == state
    command(host, "export", command(host, "take"), archive)
    command(other, "restore", command(other, "import", archive))
    assert describe(other.workspace) == state


def two_states(host, chance):
    """Two snapshots that differ in many files, with what each should restore."""
    box, states = host.open(), {}
    for version in range(2):
        scramble(host.workspace, chance, 120, closed_modes=IS_ROOT)
        put(host.workspace, {f"many{number}": f"{version} {number}" for number in range(200)})
        states[take(box)] = describe(host.workspace)
    box.close()
    return states


def kill_during_restore(host, target, delay, after_journal):
    """Returns whether the restore was cut off between its first change and its last."""
    box = host.open()
    journal = store(box, host) / "restoring.json"
    call = box.start("snapshots.restore", id=target)
    while after_journal and not (journal.exists() or call.done()):
        pass
    time.sleep(delay)
    box.host.kill()
    with contextlib.suppress(ConnectionError):
        call.result()
    box.close()
    return journal.exists()


@pytest.mark.parametrize("seed", range(2))
def test_a_killed_restore_is_done_or_not_begun_at_the_next_open(host, seed):
    chance = random.Random(seed)
    states, halfway = two_states(host, chance), 0
    for attempt in range(14):
        before = describe(host.workspace)
        target = next(id for id, state in states.items() if state != before)
        was_cut = kill_during_restore(host, target, chance.random() ** 2 / 25, attempt % 2)
        halfway += was_cut
        box = host.open()
        after = describe(host.workspace)
        # A kill can leave a mode that was opened in order to read a file.
        contents = {path: content for path, (_, content) in after.items()}
        not_begun = contents == {path: content for path, (_, content) in before.items()}
        assert after == states[target] or (not_begun and not was_cut)
        box.close()
    assert halfway > 0


def test_work_done_after_a_killed_restore_stays(host):
    states = two_states(host, random.Random(0))
    targets = list(states) * 10
    target = next(id for id in targets if kill_during_restore(host, id, 0, after_journal=True))
    put(host.workspace, {"notes": "written before the next open"})
    notes = describe(host.workspace)[b"notes"]
    host.open()
    assert describe(host.workspace) == {**states[target], b"notes": notes}
