"""A public surface as a set of lines, each `subject: statement`, and how two such sets compare.

A statement that begins with `requires` is a demand on the user. It may go, but a released subject
may not gain one. Every other statement is a promise, which must stay.
"""

from pathlib import Path

FOLDER = Path(__file__).parent
RELEASES = sorted(path for path in (FOLDER / "recorded").glob("*") if path.is_dir())

JSON_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", type(None): "null"}


def breaks(released, present):
    """How `present` breaks a user of `released`, a line for each difference."""

    def subject(fact):
        return fact.partition(": ")[0]

    def is_demand(fact):
        return fact.partition(": ")[2].startswith("requires ")

    subjects = set(map(subject, released))
    gone = [fact for fact in released - present if not is_demand(fact)]
    demands = [fact for fact in present - released if is_demand(fact) and subject(fact) in subjects]
    return sorted([f"gone: {fact}" for fact in gone] + [f"new: {fact}" for fact in demands])


def shape(value, path="$"):
    """The type of each part of a JSON value, such as `$.hits[].line is number`."""
    if isinstance(value, dict):
        parts = [shape(item, f"{path}.{name}") for name, item in value.items()]
        return {f"{path} is object"}.union(*parts)
    if isinstance(value, list):
        return {f"{path} is list"}.union(*(shape(item, f"{path}[]") for item in value))
    return {f"{path} is {JSON_TYPES[type(value)]}"}


def about(subject, statements):
    return {f"{subject}: {statement}" for statement in statements}


def read(path):
    return set(path.read_text().splitlines())


def write(path, facts):
    path.write_text("".join(f"{fact}\n" for fact in sorted(facts)))
