"""The fixtures are in the formats that the first release really wrote, and its traces replay."""

import pytest
from release import facts, stored

FIRST = facts.FOLDER / "recorded/0.1.0"
TRACES = sorted(facts.FOLDER.glob("recorded/*/traces/*/*.jsonl"))


@pytest.mark.parametrize("name", ["state.tar", "snapshot.tar"])
def test_the_state_fixtures_match_what_the_first_release_wrote(name):
    written = stored.archive_format(FIRST / name)
    assert written and stored.archive_format(stored.STATE / "1" / name) == written


@pytest.mark.parametrize("name", ["conformance.jsonl", "probe.jsonl"])
def test_the_trace_fixtures_match_what_the_first_release_wrote(name):
    written = stored.trace_format(FIRST / "traces/1.0.0" / name)
    assert written and stored.trace_format(stored.GUESTS / "1.0.0" / name) == written


@pytest.mark.parametrize("trace", TRACES, ids=lambda it: f"{it.parts[-4]}-{it.stem}")
def test_a_released_guest_links_and_replays_the_trace_of_a_release(host, trace):
    guest = stored.GUESTS / trace.parent.name / f"{trace.stem}.wasm"
    # A guest that had been built again would show nothing about the old WIT.
    assert f"runyard:sandbox/log@{trace.parent.name}".encode() in guest.read_bytes()
    replayed = host.cli("replay", guest, trace)
    assert replayed.returncode == 0, replayed.stderr
