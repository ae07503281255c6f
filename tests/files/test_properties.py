"""The tools against simple oracles, on seeded random text."""

import random
import re

import pytest
from support.files import hits, page, put, read, refused, replace

LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
ENCODINGS = {
    "utf-8": "",
    "utf-8-sig": "",
    "utf-16-le": "\ufeff",
    "utf-16-be": "\ufeff",
    "cp1252": "",
}


def random_text(chance, encoding, length, ends=("\n", "\r\n", "\r")):
    letters = ["a", "b", "ab", " ", "é", "\x0c"] + (
        [] if encoding == "cp1252" else ["語", "🙂", "\u2028"]
    )
    return "".join(chance.choices([*letters, *ends], k=length))


def encode(text, encoding):
    return (ENCODINGS[encoding] + text).encode(encoding)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_pages_joined_give_the_file(box, encoding):
    chance = random.Random(encoding)
    for length in 0, 1, 7, 300, 150_000:
        text = random_text(chance, encoding, length)
        put(box.workspace, {"f": encode(text, encoding)})
        lines, pages, offset = LINE.findall(text), [], 0
        while offset is not None:
            limit = chance.randint(1, 1 + len(lines) // 3)
            found = page(box, "f", offset=offset, limit=limit)
            assert found.content == "".join(lines[offset : offset + limit])
            assert found.total_lines == len(lines)
            pages.append(found.content)
            offset = found.next_offset
        assert "".join(pages) == read(box, "f") == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_nothing_is_split_where_a_large_file_is_read_in_pieces(box, encoding):
    for shift in range(6):
        text = "x" * shift + "🙂\r\n" * 45_000
        put(box.workspace, {"f": encode(text + "end", encoding)})
        assert page(box, "f", limit=50_000).content == text + "end"
        assert hits(box, "[^x🙂]", regex=True) == [("f", 45_001, "end")]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_replace_agrees_with_a_plain_replace(box, encoding):
    chance = random.Random(encoding)
    for _ in range(120):
        end = chance.choice(["\n", "\r\n", "\r"])
        text = "é\n" + random_text(chance, encoding, 60, ["\n"])
        old = random_text(chance, encoding, chance.randint(1, 2), ["\n"])
        new = random_text(chance, encoding, chance.randint(0, 3), ["\n"])
        put(box.workspace, {"f": encode(text.replace("\n", end), encoding)})
        occurrences, count = chance.choice(["only", "first", "all"]), text.count(old)
        if count == 0 or (count > 1 and occurrences == "only"):
            with refused("ambiguous" if count else "no-match"):
                replace(box, "f", old, new, occurrences=occurrences)
        else:
            count = count if occurrences == "all" else 1
            assert replace(box, "f", old, new, occurrences=occurrences) == count
            text = text.replace(old, new, count)
        assert (box.workspace / "f").read_bytes() == encode(text.replace("\n", end), encoding)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_read_grep_and_replace_agree_on_line_numbers(box, encoding):
    chance = random.Random(encoding)
    for length in 5, 40, 40, 40, 40_000:
        text = "MARK".join(random_text(chance, encoding, length) for _ in range(4))
        put(box.workspace, {"f": encode(text, encoding)})
        marked = [(at, line) for at, line in enumerate(LINE.findall(text), 1) if "MARK" in line]
        assert hits(box, "MARK") == [("f", at, line.rstrip("\r\n")) for at, line in marked]
        for at, line in marked:
            assert page(box, "f", offset=at - 1, limit=1).content == line
            only = {"start_line": at, "end_line": at, "occurrences": "all"}
            assert replace(box, "f", "MARK", "done", **only) == line.count("MARK")
        assert (box.workspace / "f").read_bytes() == encode(text.replace("MARK", "done"), encoding)
