"""Finding files by glob, by regular expression and by their text."""

import os

import pytest
from support.files import find, glob, grep, hits, names, put, read, refused, replace, write

TREE = ["t.py", "d/u.py", ".h/v.py", ".dot.py", "d/e/w.txt", "d/語.txt", "a[1].c"]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*.py", [".h/v.py", "d/u.py", "t.py"]),
        ("/*.py", ["t.py"]),
        ("./*.py", ["t.py"]),
        ("**/*.py", ["d/u.py", "t.py"]),
        (".*", [".dot.py"]),
        (".h/*", [".h/v.py"]),
        ("*/*.py", ["d/u.py"]),
        ("d/**", ["d/e/w.txt", "d/u.py", "d/語.txt"]),
        ("d/**/", ["d/e/w.txt", "d/u.py", "d/語.txt"]),
        ("**/**/e/**/*", ["d/e/w.txt"]),
        ("d/*/", []),
        ("d", []),
        ("?.txt", ["d/e/w.txt", "d/語.txt"]),
        ("[t-u].py", ["d/u.py", "t.py"]),
        ("[!t].py", [".h/v.py", "d/u.py"]),
        ("[^w].txt", ["d/語.txt"]),
        ("{t,{u,x}}.{py,c}", ["d/u.py", "t.py"]),
        (r"a\[1\].c", ["a[1].c"]),
        ("a[*", ["a[1].c"]),
        ("T.PY", []),
    ],
)
def test_glob_and_the_filter_of_grep_agree(box, pattern, expected):
    put(box.workspace, dict.fromkeys(TREE, "x"))
    assert glob(box, pattern) == {"paths": expected, "cut": None}
    assert [hit[0] for hit in hits(box, "x", glob=pattern)] == expected


def test_results_begin_with_the_path_as_given(box):
    put(box.workspace, dict.fromkeys(TREE, "x"))
    workdir = box.call("files.workdir")
    for path, found in ("d", "d/u.py"), ("./d/", "./d/u.py"), (f"{workdir}/d", f"{workdir}/d/u.py"):
        assert glob(box, "U.*", path=path, ignore_case=True).paths == [found]
        assert find(box, r"^u\.py$", path=path).paths == [found]
        assert hits(box, "x", path=path, glob="*.py") == [(found, 1, "x")]
        assert hits(box, "x", path=found) == [(found, 1, "x")]
    assert glob(box, f"{workdir}/t.py", path="/").paths == [f"{workdir}/t.py"]
    assert find(box, "").paths == sorted(TREE)


def test_bad_patterns_and_roots(box):
    put(box.workspace, {"f": "x"})
    for code, attempt in [
        ("invalid-input", lambda: glob(box, "../*")),
        ("too-large", lambda: glob(box, "{a,b}" * 10)),
        ("invalid-input", lambda: find(box, "(")),
        ("invalid-input", lambda: grep(box, "(", regex=True)),
        ("invalid-input", lambda: grep(box, "a\nb")),
        ("invalid-input", lambda: grep(box, "a", context=101)),
        ("not-directory", lambda: glob(box, "*", path="f")),
        ("not-found", lambda: glob(box, "*", path="missing")),
        ("not-found", lambda: grep(box, "x", path="missing")),
    ]:
        with refused(code):
            attempt()


def test_walks_go_on_past_odd_entries(box, canary):
    put(box.workspace, {"d/f": "x", "z": "x"})
    os.mkfifo(box.workspace / "fifo")
    links = {"loop": "loop", "dangling": "no", "up": ".", "alias": "d/f", "d/out": "../z"}
    for name, target in {**links, "canary": canary / "canary.txt"}.items():
        (box.workspace / name).symlink_to(target)
    assert glob(box, "*") == {"paths": ["alias", "d/f", "d/out", "z"], "cut": None}
    assert glob(box, "*", path="d").paths == ["d/f"]
    assert hits(box, "x") == [("d/f", 1, "x"), ("z", 1, "x")]
    for attempt in lambda: grep(box, "x", path="fifo"), lambda: write(box, "fifo", "x"):
        with refused("not-a-file"):
            attempt()


def test_a_cut_says_why(box):
    put(box.workspace, {f"many/{number:03}": "x\nx\n" for number in range(100)})
    put(box.workspace, {"deep/" * 140 + "f": "x", "part/shut/f": "x", "part/f": "x"})
    first = [f"many/{number:03}" for number in range(40)]
    assert glob(box, "*", path="many", max_results=40) == {"paths": first, "cut": "results"}
    assert glob(box, "*", path="many", max_results=100).cut is None
    capped = grep(box, "x", path="many", max_results=79)
    assert ([hit.path for hit in capped.hits], capped.cut) == (sorted(first * 2)[:79], "results")
    assert grep(box, "x", path="many", max_results=200).cut is None
    assert grep(box, "x", path="many", max_results=0) == {"hits": [], "cut": "results"}
    assert glob(box, "*", path="deep") == {"paths": [], "cut": "depth"}
    (box.workspace / "part/shut").chmod(0)
    assert glob(box, "*", path="part") == {"paths": ["part/f"], "cut": "unreadable"}
    assert grep(box, "x", path="part").cut == "unreadable"


def test_grep_is_literal_and_passes_over_binary_files_and_git(box):
    late_nul = b"a.c\n" * 100_000 + b"\0"
    put(box.workspace, {"f": "abc\r\na.c\r\nA.C", "nul": "a.c\0", "late": late_nul})
    put(box.workspace, {"sub/.git/x": "a.c", ".env": b"a.c caf\xe9", ".gitignore": "f\n"})
    options = {"max_results": 200_000}
    assert hits(box, "a.c", **options) == [(".env", 1, "a.c café"), ("f", 2, "a.c")]
    assert hits(box, "café") == [(".env", 1, "a.c café")]
    assert [hit[1] for hit in hits(box, "a.c$", path="f", regex=True)] == [1, 2]
    assert [hit[1] for hit in hits(box, "a.c", path="f", ignore_case=True)] == [2, 3]
    assert hits(box, "a.c", path="sub/.git") == [("sub/.git/x", 1, "a.c")]


def test_each_hit_has_its_own_context(box):
    put(box.workspace, {"f": "1\nx2\nx3\n4\n5\n6\n7\n8\nx9"})
    found = [(hit.before, hit.line, hit.after) for hit in grep(box, "x", context=2).hits]
    assert found == [(["1"], 2, ["x3", "4"]), (["1", "x2"], 3, ["4", "5"]), (["7", "8"], 9, [])]


def test_a_long_line_is_shown_around_its_match(box):
    put(box.workspace, {"long": "é" * 500_000 + "needle" + "é" * 500_000})
    put(box.workspace, {"too-long": "needle\n" + "x" * (17 << 20)})
    found = grep(box, "needle")
    assert ([hit.path for hit in found.hits], found.cut) == (["long", "too-long"], "unreadable")
    text = found.hits[0].text
    assert "éneedleé" in text and text[0] == text[-1] == "…" and len(text.encode()) < 4200


def test_odd_names_stay_names(box):
    odd = ["a b", "'\"", "$(touch made)", "line\nbreak", "-rf", "語", "*", "caf\U0010ffe9"]
    for name in odd:
        write(box, f"d/{name}", "old")
        replace(box, f"d/{name}", "old", "new")
        assert read(box, f"d/{name}") == "new"
    assert b"caf\xe9" in os.listdir(os.fsencode(box.workspace / "d"))
    assert (names(box), names(box, "d")) == (["d"], sorted(odd))
    paths = [f"d/{name}" for name in sorted(odd)]
    assert glob(box, "*").paths == [hit[0] for hit in hits(box, "new")] == paths
