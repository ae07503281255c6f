"""`runyard.deepagents`: what the standard suite leaves out, and a real agent."""

import asyncio
import base64
import runpy

import pytest
from deepagents import create_deep_agent
from deepagents.backends import FilesystemBackend
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from runyard import AsyncSandbox
from runyard.deepagents import MAX_OUTPUT_BYTES, TRUNCATION_MSG, RunyardSandbox
from support.host import REPOSITORY

TIERS = ["namespaces", "landlock"]


@pytest.fixture
def backend(box):
    return RunyardSandbox(box)


def test_write_overwrites(backend):
    assert backend.write("/a/b", "old").error is backend.write("/a/b", "new\r\n").error is None
    assert backend.download_files(["/a/b"])[0].content == b"new\r\n"


@pytest.mark.parametrize(
    "pattern", ["*.py", "/*.py", "**/*.py", ".*", "[t-u].py", "?.py", "*", "d", "*.{py,txt}"]
)
def test_glob_gives_what_deepagents_own_backend_gives(backend, tmp_path, pattern):
    root = tmp_path / "tree"
    reference = FilesystemBackend(tmp_path, virtual_mode=False)
    for name in ("t.py", "a.txt", ".env", "d/u.py", ".h/v.py"):
        backend.write(f"{root}/{name}", "")
        reference.write(f"{root}/{name}", "")
    ours, theirs = (each.glob(pattern, str(root)).matches for each in (backend, reference))
    assert ours == [{"path": p, "is_dir": False} for p in sorted(m["path"] for m in theirs)]


def test_searches_start_at_the_workspace_and_give_absolute_paths(backend):
    backend.write("d/a.py", "x\nx\n")
    assert backend.glob("*.py").matches == [{"path": "/workspace/d/a.py", "is_dir": False}]
    assert backend.grep("x", "d").matches[1] == {
        "path": "/workspace/d/a.py",
        "line": 2,
        "text": "x",
    }
    assert [backend.grep("x", max_count=n).truncated for n in (1, 2)] == [True, False]


@pytest.mark.parametrize(
    ("content", "window", "text", "paging"),
    [
        (b"a\nb\n", (), "a\nb", (1, 2, 2, None)),
        (b"a\n\n", (), "a\n", (1, 2, 2, None)),
        (b"a\r\nb\rc\x0c\0\nd", (1, 2), "b\nc\x0c\0", (2, 3, 4, 3)),
        (b"\xef\xbb\xbfa\nb", (-3, 1), "\ufeffa", (1, 1, 2, 1)),
        (b"caf\xe9\n", (), "café", (1, 1, 1, None)),
        (b"", (0, 0), "System reminder: File exists but has empty contents", (None,) * 4),
        (b"a", (0, -1), "", (None,) * 4),
    ],
)
def test_read_pages(backend, content, window, text, paging):
    backend.upload_files([("/f", content)])
    page = backend.read("/f", *window)
    assert page.file_data == {"content": text, "encoding": "utf-8"}
    assert (page.start_line, page.end_line, page.total_lines, page.next_offset) == paging
    assert page.no_lines_requested == (text == "")


@pytest.mark.parametrize(("line", "shown"), [("語" * 1000, 170), ("語" * 200_000, 1)])
def test_a_cut_page_fits_the_cap_and_advances(backend, line, shown):
    backend.write("/f", f"{line}\n" * (600_000 // len(line)))
    page = backend.read("/f")
    text = page.file_data["content"]
    assert text.endswith("語" + TRUNCATION_MSG)
    assert len(text.encode()) <= MAX_OUTPUT_BYTES
    assert page.end_line == page.next_offset == shown


def test_the_binary_cap_is_a_setting(backend, box, caplog):
    backend.upload_files([("/plot.PNG", b"x" * 600_000)])
    assert "512000 bytes" in backend.read("/plot.PNG").error
    assert "raise max_binary_bytes" in caplog.text
    assert (
        "raise max_binary_bytes" in RunyardSandbox(box, max_binary_bytes=9).read("/plot.PNG").error
    )
    roomy = RunyardSandbox(box, max_binary_bytes=1 << 20)
    assert base64.b64decode(roomy.read("/plot.PNG").file_data["content"]) == b"x" * 600_000


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (("read", "/no"), "File '/no': file_not_found"),
        (("read", "/tmp"), "File '/tmp': not_a_file"),
        (("read", "f", 2), "File 'f': Line offset 2 exceeds file length (2 lines)"),
        (("write", "/usr/a", ""), "Failed to write file '/usr/a': permission_denied"),
        (("edit", "/no", "a", "b"), "Error: File '/no' not found"),
        (("edit", "/tmp", "a", "b"), "Error: '/tmp' is not a regular file"),
        (("edit", "f", "{zzz}", "b"), "Error: String not found in file: '{zzz}'"),
        (("delete", "/no"), "Error: '/no' not found"),
        (("ls", "/no"), "Path '/no': path_not_found"),
        (("ls", "f"), "Path 'f': not_a_directory"),
        (("glob", "../*", "/tmp"), "Path '/tmp': invalid_pattern"),
        (("glob", "{a,b}" * 11, "/tmp"), "Path '/tmp': pattern_too_broad"),
        (("grep", "a", "/no"), "Path '/no': path_not_found"),
    ],
)
def test_failures_are_results_in_deepagents_words(backend, call, error):
    backend.write("f", "if a:\n    return total\n")
    assert getattr(backend, call[0])(*call[1:]).error == error


def test_a_near_miss_shows_the_nearest_text(backend):
    backend.write("f", "if a:\n    return total\n")
    assert "Nearest is line 2" in backend.edit("f", "\treturn total", "").error


@pytest.mark.parametrize("odd", ["\0", "\ud83d"])
def test_nothing_that_a_model_writes_raises(backend, odd):
    results = [backend.ls(odd), backend.read(odd), backend.write(odd, odd), backend.delete(odd)]
    results += [backend.edit(odd, odd, odd), backend.glob(odd, odd), backend.grep(odd, odd)]
    results += backend.download_files([f"/{odd}"]) + backend.upload_files([(f"/{odd}", b"")])
    assert all(result.error for result in results)
    assert backend.execute(odd).output.startswith("Error: ")


@pytest.mark.parametrize("tier", TIERS)
def test_permissions_hold(tier):
    with RunyardSandbox(isolation=tier) as backend:
        path = f"{backend.sandbox.info.workdir}/secret"
        backend.write(path, "text")
        assert backend.download_files([path])[0].content == b"text"
        assert backend.execute("chmod 0 secret").exit_code == 0
        assert backend.download_files([path])[0].error == "permission_denied"
        assert backend.upload_files([(path, b"")])[0].error == "permission_denied"
        assert backend.read(path).error == f"File '{path}': permission_denied"
        assert (
            backend.edit(path, "t", "").error == f"Error: Permission denied editing file '{path}'"
        )


def test_a_timeout_keeps_the_output_and_says_why(backend):
    result = backend.execute("echo out; echo err >&2; sleep 600", timeout=2)
    assert (result.output[:10], result.exit_code) == ("out\nerr\n\n[", 124)


async def test_cancelling_aexecute_ends_the_command():
    async with AsyncSandbox() as box:
        async with RunyardSandbox(box) as backend:
            task = asyncio.create_task(backend.aexecute("flock held sh -c 'touch go; sleep 600'"))
            while (await backend.aread("go")).error:
                await asyncio.sleep(0.01)
            task.cancel()
        assert (await box.shell("flock -w 30 held true")).exit_code == 0


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


SCRIPT = """\
import tool
open("dot.png", "wb").write(b"\\x89PNG\\r\\n\\x1a\\n")
print("tool", tool.VERSION)
"""
FLOOD = "python -c \"[print(f'{n:099}') for n in range(2000)]\""


@pytest.mark.parametrize(("tier", "entry"), [(TIERS[0], "invoke"), (TIERS[1], "ainvoke")])
def test_a_real_agent(index, tier, entry):
    with RunyardSandbox(isolation=tier) as backend:
        here = backend.sandbox.info.workdir
        script = f"{here}/main.py"
        steps = {
            "write": ("write_file", {"file_path": script, "content": SCRIPT}),
            "install": ("execute", {"command": "pip install tool"}),
            "run": ("execute", {"command": "python main.py", "timeout": 60}),
            "edit": ("edit_file", {"file_path": script, "old_string": '"tool"', "new_string": "7"}),
            "grep": ("grep", {"pattern": "print(7", "output_mode": "content"}),
            "image": ("read_file", {"file_path": f"{here}/dot.png"}),
            "flood": ("execute", {"command": FLOOD}),
            "back": ("read_file", {"file_path": "/large_tool_results/flood", "offset": 1990}),
        }
        calls = [{"id": key, "name": name, "args": args} for key, (name, args) in steps.items()]
        turns = [AIMessage("", tool_calls=[call]) for call in calls] + [AIMessage("done")]
        model = Scripted(messages=iter(turns), disable_streaming=True)
        agent = create_deep_agent(model, backend=backend, system_prompt=backend.instructions)
        state = getattr(agent, entry)({"messages": [("user", "go")]})
        messages = (asyncio.run(state) if entry == "ainvoke" else state)["messages"]
        offloaded = backend.download_files(["/large_tool_results/flood"])[0].content

    told = {each.tool_call_id: each.content for each in messages if isinstance(each, ToolMessage)}
    assert "Successfully installed" in told["install"]
    assert "tool 1.0" in told["run"]
    assert script in told["grep"]
    assert "print(7, tool.VERSION)" in told["grep"]
    assert base64.b64decode(told["image"][0]["base64"]).startswith(b"\x89PNG")
    assert "/large_tool_results/flood" in told["flood"]
    assert len(told["flood"]) < 10_000 < 200_000 <= len(offloaded)
    assert f"{1999:099}" in told["back"]
    assert messages[-1].content == "done"


def test_the_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    call = {"id": "1", "name": "execute", "args": {"command": "echo hi > made"}}
    model = Scripted(messages=iter([AIMessage("", tool_calls=[call]), AIMessage("done")]))
    solve = runpy.run_path(REPOSITORY / "examples/python/deep_agent.py")["solve"]
    assert solve(model, "go") == "done"
    assert (tmp_path / "work/made").read_text() == "hi\n"
