"""How long the soak goes on. `RUNYARD_SOAK=full` chooses the full form."""

import os
from dataclasses import dataclass


@dataclass(frozen=True)
class Size:
    at_once: int
    """Sandboxes that are open together."""
    in_turn: int
    """Sandboxes that are opened and closed."""
    faults: int
    """Faults of each kind."""
    calls: int
    """Calls that a program makes while another competes with it."""
    seconds: int
    """The time limit of each test."""


FORMS = {
    "short": Size(at_once=20, in_turn=120, faults=2, calls=10, seconds=300),
    "full": Size(at_once=200, in_turn=10_000, faults=16, calls=100, seconds=1200),
}
FORM = os.environ.get("RUNYARD_SOAK", "short")
if FORM not in FORMS:
    raise ValueError(f"RUNYARD_SOAK is {FORM!r}. Use one of: {', '.join(FORMS)}")
SIZE = FORMS[FORM]
SEED = os.environ.get("RUNYARD_SOAK_SEED", "0")
