"""Random values of the record `everything`, which has every type of WIT."""

import base64
import math
import struct

INTEGERS = {
    f"a_{sign}{bits}": (-(1 << bits - 1), (1 << bits - 1) - 1) if sign == "s" else (0, 2**bits - 1)
    for sign in "us"
    for bits in (8, 16, 32, 64)
}
CHARACTERS = 'aZ \0\n"\\$é\u200b表\U0001f600\ud7ff\U0010ffff'


def everything(random):
    """The value as Python spells it."""

    def integer(kind):
        least, most = INTEGERS[kind]
        return random.choice([least, most, 0, min(most, 2**53 + 1), random.randint(least, most)])

    def real(form, size):
        special = [0.0, -0.0, 1.0, math.inf, -math.inf, math.nan]
        return random.choice([*struct.unpack(form * 6, random.randbytes(size * 6)), *special])

    def some(make):
        return [make() for _ in range(random.choice([0, 1, 5]))]

    def text():
        return "".join(some(lambda: random.choice(CHARACTERS)))

    def data():
        return random.randbytes(random.choice([0, 1, 2, 300]))

    def point():
        return {"x_axis": integer("a_s32"), "label": random.choice([None, text()])}

    def colour():
        return random.choice(["red", "dark-green"])

    def shape():
        cases = {"empty": None, "dot": point(), "poly_line": some(point), "blob": data()}
        return dict([random.choice(list(cases.items()))])

    return {
        "flag": random.random() < 0.5,
        **{kind: integer(kind) for kind in INTEGERS},
        "a_f32": real("f", 4),
        "a_f64": real("d", 8),
        "letter": random.choice(CHARACTERS),
        "text": text(),
        "bytes": data(),
        "grid": some(lambda: some(lambda: integer("a_s64"))),
        "triple": [integer("a_u16") for _ in range(3)],
        "table": [[key, integer("a_u64")] for key in sorted(set(some(text)))],
        "pair": [text(), data()],
        "maybe": random.choice([None, integer("a_u64")]),
        "maybe_maybe": random.choice([None, {"some": None}, {"some": text()}]),
        "outcome": random.choice([{"ok": point()}, {"err": colour()}]),
        "bare_outcome": random.choice([{"ok": None}, {"err": None}]),
        "colour": colour(),
        "rights": [name for name in ("read", "write-back", "run") if random.random() < 0.5],
        "shapes": some(shape),
    }


def as_json(value):
    """The same value as plain JSON has it."""
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_json(item) for item in value]
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, float) and not math.isfinite(value):
        return "NaN" if math.isnan(value) else str(value)
    return str(value) if isinstance(value, int) and abs(value) >= 2**53 else value


def exactly(value):
    """A form in which NaN equals itself, and 0.0 differs from -0.0 and from 0."""
    if isinstance(value, dict):
        return {key: exactly(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [exactly(item) for item in value]
    return repr(value)
