"""What a front end needs comes as a field or an option, so that it never reads a message."""

import pytest
from support.files import page, put, refused

BOM = "\ufeff"


@pytest.mark.parametrize(
    ("most", "names", "cut"),
    [(None, "abc", None), (3, "abc", None), (2, "ab", "results"), (0, "", "results")],
)
def test_a_listing_says_whether_it_was_cut(box, most, names, cut):
    put(box.workspace / "d", dict.fromkeys("cab", ""))
    listing = box.call("files.list_entries", path="d", options={"max_results": most})
    assert ("".join(entry.name for entry in listing.entries), listing.cut) == (names, cut)
    with refused("not-directory"):
        box.call("files.list_entries", path="d/a")


def test_a_first_line_may_keep_its_byte_order_mark(box):
    put(box.workspace, {"marked": BOM + "a\nb\n", "plain": "a\n", "wide": "a\n".encode("utf-16")})
    assert page(box, "marked").content == "a\nb\n"
    assert page(box, "marked", keep_bom=True).content == BOM + "a\nb\n"
    assert page(box, "marked", keep_bom=True, offset=1).content == "b\n"
    assert page(box, "marked", keep_bom=True, limit=0).content == ""
    assert [page(box, name, keep_bom=True).content for name in ("plain", "wide")] == ["a\n"] * 2


def test_a_cut_page_may_come_without_its_notice(box):
    line = "x" * 999 + "\n"
    put(box.workspace, {"f": line * 600})
    noted, bare = page(box, "f"), page(box, "f", omit_notice=True)
    assert (bare.content, bare.truncated) == (line * bare.end_line, True)
    assert noted.content.startswith(bare.content + "\n\n[") and noted.end_line == bare.end_line
