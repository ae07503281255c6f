"""`runyard.Sandbox`: each call, with Python's own types going in and coming out."""

import errno
import json
import logging
import math
import os
import pickle
import time
import urllib.request
from pathlib import Path

import pytest
import runyard
from runyard import Change, Edit, Message, Mount, Package, Sandbox, Tool, ToolCall
from support.host import REPOSITORY
from support.servers import Server


def test_files(box):
    files = box.files
    files.write(Path("d/a.txt"), "one\ntwo\none\n")
    files.write(b"b.bin", bytearray(range(256)))
    files.create("empty")
    files.make_directory("made")
    assert (box.info.workspace / "d/a.txt").read_text() == files.read("d/a.txt")
    assert files.workdir() == box.info.workdir
    assert files.read_bytes("b.bin") == files.read_page("b.bin").binary == bytes(range(256))
    assert files.read_range("b.bin", 254, 9) == b"\xfe\xff"
    assert files.read_page("d/a.txt", 1, 1).content == "two\n"
    assert [(entry.name, entry.kind) for entry in files.list("d")] == [("a.txt", "file")]
    assert files.stat("empty").modified == pytest.approx(time.time(), abs=60)

    assert files.replace("d/a.txt", "one", "1", start_line=2) == 1
    assert files.edit("d/a.txt", [Edit("o", "0", "all"), Edit("1", "three")]) == 3
    assert files.read("d/a.txt") == "0ne\ntw0\nthree\n"
    files.move("d", "e")
    assert files.glob("*.TXT", ignore_case=True) == files.find(r"\.txt$") == ["e/a.txt"]
    hits = files.grep("^t", "e", regex=True, context=1, max_results=1)
    assert (hits, hits.cut) == ([runyard.Hit("e/a.txt", 2, "tw0", ["0ne"], ["three"])], "results")
    files.delete("e", recursive=True)
    assert (files.exists("e"), files.exists("made")) == (False, True)


def test_text_names_its_encoding(box):
    box.files.write("a", b"caf\xe9\n")
    text = pickle.loads(pickle.dumps(box.files.read("a")))
    assert (text, text.encoding) == ("café\n", "windows-1252")


def test_a_batch_has_an_outcome_for_each_file(box):
    assert [each.error for each in box.files.upload({"a": "text", Path("b"): b"\0"})] == [None] * 2
    there, missing = box.files.download(["b", "c"])
    assert (there.content, missing.path, missing.error.code) == (b"\0", "c", "not-found")
    assert isinstance(missing.error, FileNotFoundError)


@pytest.mark.parametrize("raw", [b"caf\xe9", "日本".encode(), "\U0010ff80".encode() + b"\x80"])
def test_odd_names_are_spelled_as_os_spells_them(box, raw):
    name = os.fsdecode(raw)
    box.files.write(raw, "\U0010ff80")
    assert os.listdir(bytes(box.info.workspace)) == [raw]
    assert [entry.name for entry in box.files.list()] == box.files.glob(name) == [name]
    assert box.files.grep("\U0010ff80")[0].path == box.files.download([name])[0].path == name
    assert box.files.read(name) == box.run(exec="cat", args=[name]).stdout == "\U0010ff80"


def test_a_workspace_may_have_an_odd_name(tmp_path):
    workspace = tmp_path / os.fsdecode(b"caf\xe9")
    with Sandbox(workspace) as box:
        box.files.write("a", "")
        assert box.info.workspace == workspace
    assert (workspace / "a").exists()


@pytest.mark.parametrize(
    ("attempt", "kind", "code"),
    [
        (lambda box: box.files.read("missing"), FileNotFoundError, "not-found"),
        (lambda box: box.files.read("."), IsADirectoryError, "is-directory"),
        (lambda box: box.files.list("a"), NotADirectoryError, "not-directory"),
        (lambda box: box.files.create("a"), FileExistsError, "already-exists"),
        (lambda box: box.files.write("/usr/a", ""), PermissionError, "permission-denied"),
        (lambda box: box.files.replace("a", "z", "y"), ValueError, "no-match"),
        (lambda box: box.files.read_page("a", -1), ValueError, "invalid-input"),
        (lambda box: box.shell("true", timeout=-1), ValueError, "invalid-input"),
        (lambda box: box.shell("true", timeout=math.nan), ValueError, "invalid-input"),
        (lambda box: box.model.chat([]), PermissionError, "denied"),
        (lambda box: box.run_agent("missing.wasm"), FileNotFoundError, "not-found"),
        (lambda box: box.run_agent(b"not wasm"), ValueError, "invalid-agent"),
        (lambda box: Sandbox(network="all"), ValueError, "invalid-input"),
    ],
)
def test_errors_are_the_usual_exceptions_with_a_code(box, attempt, kind, code):
    box.files.write("a", "text")
    with pytest.raises(kind) as caught:
        attempt(box)
    assert isinstance(caught.value, runyard.Error)
    assert caught.value.code == code
    assert kind is not FileNotFoundError or caught.value.errno == errno.ENOENT


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda box: Sandbox(timeout_ms=5), "'timeout_ms'. The options are allow,"),
        (lambda box: Sandbox(packages="numpy"), "packages: expected a sequence"),
        (lambda box: Sandbox(read_only="src"), "read_only: expected a sequence"),
        (lambda box: box.run("a.py", args="-v"), "args: expected a list"),
        (lambda box: box.run("a.py", module="b"), "one program"),
        (lambda box: box.run(), "one program"),
        (lambda box: box.files.create("a", 3), "content: expected a string"),
        (lambda box: box.files.write("a", 3), "bytes-like"),
        (pickle.dumps, "belongs to one process"),
    ],
)
def test_a_wrong_argument_is_a_type_error_that_names_it(box, attempt, words):
    with pytest.raises(TypeError, match=words):
        attempt(box)


def test_each_kind_of_program(box):
    box.files.write("d/a.py", "import os, sys; print(sys.argv[1], os.environ['A'], input())")
    options = {"args": [Path("x")], "env": {"A": "y"}, "input": "z"}
    assert box.run("d/a.py", **options).stdout == "x y z\n"
    assert box.run(module="a", cwd="d", **options).stdout == "x y z\n"
    assert box.run(source=box.files.read("d/a.py"), **options).stdout == "x y z\n"
    outcome = box.shell("echo a; echo b >&2; exit 3", merge_output=True, timeout=math.inf)
    assert (outcome.stdout, outcome.exit_code) == ("a\nb\n", 3)


def test_times_are_seconds():
    with Sandbox(timeout=0.3) as box:
        outcome = box.shell("sleep 60")
        assert outcome.timed_out
        assert 0.3 <= outcome.duration < 30
        assert box.shell("sleep 60", timeout=1e-9).timed_out
        assert not box.shell("sleep 0.5", timeout=0).timed_out


def test_a_background_process_streams(box):
    with box.spawn(exec="cat") as process:
        assert process.poll() is None
        assert process.read(timeout=0).stdout == ""
        process.write(b"\xff")
        assert process.read_bytes().stdout == b"\xff"
        with pytest.raises(TimeoutError):
            process.wait(0.01)
        process.write("rest")
        process.close_input()
        assert "".join(output.stdout for output in process) == "rest"
        assert process.wait().exit_code == process.poll().exit_code == 0
    with box.spawn(shell="sleep 60") as process:
        pass
    assert process.poll().exit_code == -9


def test_grants(tmp_path):
    for name in ("shown", "shared"):
        (tmp_path / name).mkdir()
    mounts = [tmp_path / "shown", Mount(tmp_path / "shared", "/out", writable=True)]
    with Sandbox(mounts=mounts, env={"A": "b"}, deny=["packages"], expose=[8000]) as box:
        assert box.shell(f"echo $A > /out/a; touch {tmp_path}/shown/a").exit_code == 1
        assert (tmp_path / "shared/a").read_text() == "b\n"
        with pytest.raises(PermissionError):
            box.packages.list()
        server = box.spawn(module="http.server", args=["-b", "127.0.0.1", "-d", "/out"])
        assert "Serving" in server.read().stdout
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert opener.open(f"http://127.0.0.1:{box.info.exposed[8000]}/a").read() == b"b\n"


def test_packages(index, box):
    box.files.write("needs.txt", "tool")
    both = [Package("helper", "1.0"), Package("tool", "1.0")]
    assert box.packages.add(requirement_files=["needs.txt"], timeout=120) == both
    assert box.packages.remove("tool", "absent") == both[1:]
    assert box.packages.list() == both[:1]
    with pytest.raises(RuntimeError) as caught:
        box.packages.add("absent")
    assert caught.value.code == "install-failed"


def test_interpreter(box):
    box.interpreter.run("x = 20")
    assert box.interpreter.run("import time; time.sleep(60)", timeout=0.2).timed_out
    assert box.interpreter.run("x + 1").value == "21"
    box.interpreter.restart()
    assert "NameError" in box.interpreter.run("x").error


def test_snapshots_and_forks(box, tmp_path):
    box.files.write("a", "one\n")
    before = box.snapshots.take("first")
    assert (before.label, before.created) == ("first", pytest.approx(time.time(), abs=60))
    box.files.write("a", "two\n")
    difference = box.snapshots.diff(before)
    assert (difference.files, "+two" in difference.patch) == ([Change("a", "modified")], True)

    with box.fork(env={"A": "b"}) as now, box.fork(tmp_path / "then", snapshot=before) as then:
        assert now.shell("cat a; echo $A; rm a").stdout == "two\nb\n"
        assert (then.files.read("a"), then.info.workspace) == ("one\n", tmp_path / "then")
    replaced = box.snapshots.restore(before.id)
    assert box.files.read("a") == "one\n"

    box.export_snapshot(replaced, tmp_path / "saved.tar")
    box.snapshots.delete(replaced)
    assert box.snapshots.list() == [before]
    with Sandbox() as other:
        other.snapshots.restore(other.import_snapshot(tmp_path / "saved.tar"))
        assert other.files.read("a") == "two\n"


def test_model():
    call = {"id": "1", "type": "function", "function": {"name": "add", "arguments": "{}"}}
    message = {"role": "assistant", "content": "hi", "tool_calls": [call]}
    reply = json.dumps({"choices": [{"message": message, "finish_reason": "tool_calls"}]}).encode()
    with (
        Server({"/chat/completions": reply}) as server,
        Sandbox(model={"name": "m", "url": server.url, "api_key": "none"}) as box,
    ):
        tool = Tool("add", "Adds.", {"type": "object"})
        answer = box.model.chat([Message("user", "hello")], tools=[tool], temperature=0).message
        box.model.chat([answer, Message("tool", "3", tool_call_id="1")])
    assert answer == Message("assistant", "hi", (ToolCall("1", "add", "{}"),))
    first, second = (json.loads(request.body) for request in server.requests)
    assert first["tools"][0]["function"]["parameters"] == {"type": "object"}
    assert second["messages"][0]["tool_calls"] == [call]


def test_run_agent(box, tmp_path):
    box.files.write("a.py", "print(6 * 7)")
    runner = REPOSITORY / "host/wasm/agents/runner.wasm"
    for agent in ("runner", runner, runner.read_bytes()):
        assert "42" in box.run_agent(agent, "a.py", timeout=120, record=tmp_path / "trace")
    assert "a.py" in (tmp_path / "trace").read_text()
    with pytest.raises(RuntimeError, match="not granted") as caught:
        box.run_agent("runner", "a.py", deny=["process"])
    assert caught.value.code == "agent-failed"


def test_progress_is_logged_as_plain_text(box, caplog):
    with caplog.at_level(logging.INFO, "runyard"):
        box.log.info("100%s \x1b[2J\nmore")
    assert caplog.messages == [r"100%s \x1b[2J", "more"]


def test_the_command(python):
    assert python("-m", "runyard", "--version") == f"runyard {runyard.__version__}\n"
    assert python("-m", "runyard", "exec", "--", "echo", "hi") == "hi\n"
