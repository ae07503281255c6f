"""Python's objects as a plugin's arguments and results."""

import array
import collections
import dataclasses
import decimal
import enum
import gc
import pickle
import random
import types
from pathlib import Path

import pytest
import runyard
from support.plugins import built
from support.random_values import everything, exactly

SAMPLE = everything(random.Random(0))


@pytest.fixture
def values(box):
    return box.plugin(built("values"))


def test_random_values_of_every_type_come_back_the_same(values):
    for seed in range(300):
        value = everything(random.Random(seed))
        back, shown = values.call("echo", value=value)
        assert exactly(back) == exactly(value), seed
        # A mistake that is made both ways would cancel out, but the guest sees it.
        assert f"a-u64: {value['a_u64']}, a-s8: {value['a_s8']}," in shown
        assert f"bytes: {list(value['bytes'])}" in shown


@dataclasses.dataclass
class Point:
    x_axis: int
    label: str | None = None


Colour = enum.Enum("Colour", ["RED", "DARK_GREEN"])
Spelled = enum.Enum("Spelled", {"FIRST": "dark-green"})
Rights = enum.Flag("Rights", {"READ": 1, "WRITE_BACK": 2, "RUN": 4, "BOTH": 3})


@pytest.mark.parametrize(
    ("field", "given", "expected"),
    [
        ("bytes", bytearray(b"\0\xff"), b"\0\xff"),
        ("bytes", memoryview(b"abcd")[::2], b"ac"),
        ("bytes", [1, 2], b"\1\2"),
        ("triple", array.array("H", [1, 2, 65535]), [1, 2, 65535]),
        ("triple", range(3), [0, 1, 2]),
        ("pair", ("a", b"b"), ["a", b"b"]),
        ("grid", collections.deque([(1,), frozenset([2])]), [[1], [2]]),
        ("text", Path("a/b"), "a/b"),
        ("a_f64", 10**40, 1e40),
        ("a_u8", enum.IntEnum("Level", ["LOW"]).LOW, 1),
        ("colour", Colour.DARK_GREEN, "dark-green"),
        ("colour", Spelled.FIRST, "dark-green"),
        ("rights", Rights.BOTH, ["read", "write-back"]),
        ("rights", {"run", "write_back"}, ["write-back", "run"]),
        ("outcome", {"ok": Point(-1)}, {"ok": {"x_axis": -1, "label": None}}),
        ("shapes", ["empty"], [{"empty": None}]),
        ("table", {"b_": 2**64 - 1, "a": 1}, [["a", 1], ["b_", 2**64 - 1]]),
        ("table", types.MappingProxyType({"$int": 1}), [["$int", 1]]),
        ("table", {}, []),
    ],
)
def test_pythons_own_types_are_taken(values, field, given, expected):
    back, _ = values.call("echo", value={**SAMPLE, field: given})
    assert exactly(back[field]) == exactly(expected)


def circle():
    items = []
    items += [items, items]
    return items


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"a_u8": 256}, "echo: `value.a_u8` must be u8, not 256"),
        ({"a_u8": True}, "`value.a_u8` must be u8, not true"),
        ({"a_u64": 2**64}, "`value.a_u64` must be u64"),
        ({"a_u64": "1"}, "`value.a_u64` must be u64"),
        ({"a_f64": 10**400}, "`value.a_f64` is too large a number"),
        ({"bytes": "AA=="}, "`value.bytes` must be list<u8>"),
        ({"text": "\ud800"}, "`value.text` has a lone surrogate"),
        ({"grid": [[decimal.Decimal(1)]]}, "`value.grid[0][0]` has the type Decimal"),
        ({"grid": circle()}, "contains itself"),
        ({"table": {"a": -1}}, "`value.table.a` must be u64"),
        ({"table": {1: 1}}, "`value.table[0]` must be string"),
        ({"txt": ""}, "`value.txt` is unknown"),
    ],
)
def test_a_wrong_argument_is_a_type_error_that_keeps_the_instance(values, change, words):
    assert values.call("tally") == 1
    with pytest.raises(TypeError) as refusal:
        values.call("echo", value={**SAMPLE, **change})
    assert isinstance(refusal.value, runyard.Error) and words in str(refusal.value)
    assert (refusal.value.code, values.call("tally")) == ("invalid-argument", 2)


def test_any_name_can_be_an_argument(box):
    small = box.plugin(built("small"))
    assert small.call("join", from_="a", function="b", self="c", config="d") == "abcd"


def test_an_err_result_is_raised_with_its_value(values):
    assert values.call("divide", a=-(2**63), b=1) == -(2**63)
    with pytest.raises(runyard.Error, match="divide failed") as failure:
        values.call("divide", a=1, b=0)
    copy = pickle.loads(pickle.dumps(failure.value))
    assert (copy.code, copy.value) == ("plugin-failed", {"blob": b"\0\xff"})


def test_a_resource_has_methods_and_three_ways_to_be_dropped(values):
    first, second = values.call("counter", start=1), values.call("counter.zero")
    with values.call("counter", start=5) as third:
        assert (third.add(amount=1), third.call("add", amount=1)) == (6, 7)
        assert values.call("counter.add", self=third, amount=1) == 8
        assert values.call("alive") == 3
    assert values.call("alive") == 2
    first.close()
    first.close()
    assert values.call("alive") == 1
    del second
    gc.collect()
    assert values.call("alive") == 0
    with pytest.raises(TypeError, match="dropped"):
        first.add(amount=1)


def test_a_resource_is_lent_or_given_away(values):
    first, second = (values.call("counter", start=start) for start in (1, 2))
    [merged] = values.call("merge", first=first, second=second)
    assert (merged.add(amount=0), second.add(amount=0)) == (3, 2)
    with pytest.raises(TypeError, match="given away"):
        values.call("consume", counter=first)
    first.close()
    assert values.call("consume", counter=merged) == 3


def test_a_resource_is_refused_where_it_does_not_belong(box, values):
    counter, token = values.call("counter", start=1), values.call("token")
    other = box.plugin(built("values"), name="other")
    with other.call("counter", start=2), pytest.raises(TypeError, match="of another: values"):
        other.call("consume", counter=counter)
    with pytest.raises(TypeError, match="must be counter, not token"):
        values.call("consume", counter=token)
    with pytest.raises(runyard.Error, match="no method"):
        token.add(amount=1)
    assert not hasattr(counter, "subtract")
    with pytest.raises(runyard.Error, match="on purpose"):
        values.call("crash")
    with values.call("counter", start=3), pytest.raises(TypeError, match="lost in a crash"):
        counter.add(amount=1)
