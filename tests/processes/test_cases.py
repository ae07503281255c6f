"""What a run does, through each front end."""

import base64
import os
import re
import time

import pytest
from support.box import CallError
from support.host import eventually

CAP = 500 * 1024

HEARTBEAT = "(while :; do echo >> {0}; sleep 0.02; done)"


def has_stopped(*files):
    """Whether files that were being written have stopped growing."""
    sizes = [file.stat().st_size for file in files]
    time.sleep(0.3)
    return sizes == [file.stat().st_size for file in files]


def test_each_kind_of_program_runs(box):
    (box.workspace / "-show.py").write_text(
        "import os, sys\nprint(sys.argv[1:], input(), os.environ['GIVEN'], os.listdir())"
    )
    (box.workspace / "sub").mkdir()
    options = {"args": ["a b", "$(x)"], "input": b"in\n", "env": [["GIVEN", "é"]]}
    assert box.run({"file": "-show.py"}, **options).stdout.startswith("['a b', '$(x)'] in é")
    assert box.run({"file": "../-show.py"}, cwd="sub", **options).stdout.endswith("é []\n")
    assert box.run({"module": "json.tool"}, input=b"[1]").stdout == "[\n    1\n]\n"
    assert box.python("import sys; print(sys.argv)", args=["-x"]).stdout == "['-c', '-x']\n"
    assert box.shell('echo "$1" | tr a-z A-Z', args=["a; b"]).stdout == "A; B\n"
    assert box.run({"exec": "printf"}, args=["%s|", "a b", "*"]).stdout == "a b|*|"


def test_code_longer_than_an_argument_runs(box):
    text = "x" * 300_000
    assert box.output(f"print(len('{text}'), __name__)") == "300000 __main__"
    assert box.shell(f"v={text}; echo ${{#v}}").stdout == "300000\n"


def test_failures_are_outcomes(box):
    (box.workspace / "plain").write_text("")
    missing = box.run({"exec": "no-such-program"})
    assert (missing.exit_code, missing.stderr) == (127, "no-such-program: not found\n")
    assert box.run({"exec": "./plain"}).exit_code == 126
    assert box.run({"file": "missing.py"}).exit_code == 2
    assert box.shell("kill -TERM $$").exit_code == -15
    assert "cannot work in" in box.shell("true", cwd="nowhere").stderr


@pytest.mark.parametrize(
    "program, options",
    [
        ({"shell": "a\0b"}, {}),
        ({"exec": ""}, {}),
        ({"shell": "true"}, {"args": ["\0"]}),
        ({"shell": "true"}, {"env": [["A=B", "c"]]}),
    ],
)
def test_malformed_commands_are_refused(box, program, options):
    with pytest.raises(CallError, match="^invalid-input"):
        box.run(program, **options)


def test_a_flood_keeps_its_head_and_tail(box):
    outcome = box.python("print('FIRST'); print('x' * 5_000_000); print('LAST'); exit(3)")
    assert outcome.stdout.startswith("FIRST\n") and outcome.stdout.endswith("\nLAST\n")
    assert (outcome.exit_code, outcome.truncated) == (3, True)
    assert outcome.dropped_bytes == len("FIRST\n\nLAST\n") + 5_000_000 - CAP
    assert f"[... {outcome.dropped_bytes} bytes dropped ...]" in outcome.stdout


def test_output_at_the_cap_is_whole(box):
    outcome = box.python(f"print('x' * {CAP}, end='')")
    assert (len(outcome.stdout), outcome.truncated) == (CAP, False)


def test_cuts_fall_between_characters(box):
    for cap in range(1, 14):
        outcome = box.shell("printf '語%.0s' $(seq 100)", max_output=cap)
        kept = re.sub(r"\n\[.*\]\n", "", outcome.stdout)
        assert set(kept) <= {"語"}
        assert 3 * len(kept) + outcome.dropped_bytes == 300


def test_merged_output_keeps_its_order(box):
    outcome = box.shell("echo 1; echo 2 >&2; echo 3", merge_output=True)
    assert (outcome.stdout, outcome.stderr) == ("1\n2\n3\n", "")


def test_a_timeout_keeps_what_was_printed(box):
    source = "import sys, time; print('out'); print('err', file=sys.stderr); time.sleep(60)"
    outcome = box.python(source, timeout_ms=1500)
    assert (outcome.stdout, outcome.stderr) == ("out\n", "err\n")
    assert (outcome.timed_out, outcome.limit, outcome.exit_code) == (True, "time", 124)
    assert "timed out after 1.5 s" in outcome.notices[0]


def test_a_timeout_ends_an_endless_flood(box):
    assert box.shell("yes", timeout_ms=300).timed_out


def test_a_timeout_ends_daemonised_children(box):
    plain, daemon = HEARTBEAT.format("plain"), HEARTBEAT.format("daemon")
    assert box.shell(f"{plain} & setsid -f sh -c '{daemon}'; sleep 60", timeout_ms=1000).timed_out
    assert has_stopped(box.workspace / "plain", box.workspace / "daemon")


def test_a_background_child_lives_until_the_sandbox_closes(box):
    assert box.shell("mkfifo alive").exit_code == 0
    alive = os.open(box.workspace / "alive", os.O_RDONLY | os.O_NONBLOCK)
    # It begins once its call has returned, and prints more than a pipe holds.
    noisy = "until test -e go; do sleep 0.02; done; head -c 1000000 /dev/zero && touch printed"
    assert box.shell(f"exec 5> alive; ({noisy}; sleep 600) & echo ok").stdout == "ok\n"
    (box.workspace / "go").touch()
    eventually((box.workspace / "printed").exists)
    with pytest.raises(BlockingIOError):
        os.read(alive, 1)
    box.close()
    assert os.read(alive, 1) == b""
    os.close(alive)


def test_a_background_child_outlives_its_runs_time_limit(box):
    def start():
        outcome = box.shell("sleep 600 & echo $!", timeout_ms=500)
        return not outcome.timed_out and outcome.stdout.strip()

    pid = eventually(start)
    assert box.shell("sleep 600", timeout_ms=600).timed_out
    assert box.shell(f"kill -0 {pid}").exit_code == 0


def test_without_input_a_read_ends_at_once(box):
    assert box.shell("cat; echo done").stdout == "done\n"
    assert "EOFError" in box.python("input()").stderr


def test_input_that_is_never_read_blocks_nothing(box):
    assert box.shell("echo done", input=b"x" * 1_000_000).stdout == "done\n"


def test_a_server_started_in_one_call_answers_in_the_next(open_box):
    box = open_box(network="none")
    (box.workspace / "page").write_text("served")
    server = {"module": "http.server"}
    handle = box.call("process.spawn", program=server, options={"args": ["0", "-b", "127.0.0.1"]})
    banner = ""
    while not (port := re.search(r"port (\d+) ", banner)):
        banner += box.call("process.read_text", handle=handle, wait_ms=20_000).stdout
    url = f"http://localhost:{port[1]}/page"
    assert (
        box.output(f"from urllib.request import *; print(urlopen('{url}').read())") == "b'served'"
    )


def test_a_later_run_can_signal_an_earlier_one(box):
    pid = box.shell("sleep 60 & echo $!").stdout.strip()
    assert box.shell(f"kill {pid}").exit_code == 0
    eventually(lambda: box.shell(f"kill -0 {pid}").exit_code != 0)


def test_a_thread_wakes_the_event_loop_with_the_network_off(open_box):
    # The loop's wake-up is a socket pair. If that fails, only the long timer ends the wait.
    source = """
import asyncio, time
asyncio.run(asyncio.wait_for(asyncio.to_thread(time.sleep, 0.3), 600))
print("woke")
"""
    assert open_box(network="none").output(source, timeout_ms=30_000) == "woke"


def test_a_background_process_streams(box):
    def read(kind="text", wait_ms=20_000):
        return box.call(f"process.read_{kind}", handle=handle, wait_ms=wait_ms)

    handle = box.call("process.spawn", program={"shell": "cat; echo end >&2; exit 4"})
    assert read(wait_ms=0) == {"stdout": "", "stderr": "", "dropped_bytes": 0, "done": False}
    assert box.call("process.wait", handle=handle, wait_ms=10) is None
    box.call("process.write", handle=handle, data="a語".encode()[:-1])
    assert read().stdout == "a"
    box.call("process.write", handle=handle, data="語".encode()[-1:])
    assert read().stdout == "語"
    box.call("process.write", handle=handle, data=b"\xff\x00")
    assert base64.b64decode(read("bytes").stdout) == b"\xff\x00"
    box.call("process.close_input", handle=handle)
    outcome = box.call("process.wait", handle=handle, wait_ms=None)
    assert (outcome.stdout, outcome.stderr, outcome.exit_code) == ("", "end\n", 4)
    assert read().done
    with pytest.raises(CallError, match="^closed"):
        box.call("process.write", handle=handle, data=b"x")
    with pytest.raises(CallError, match="^not-found"):
        box.call("process.kill", handle=handle + 1)


def test_a_lossless_process_waits_for_its_reader(box):
    options = {"lossless": True, "max_output": 1000}
    handle = box.call("process.spawn", program={"shell": "seq 100000"}, options=options)
    assert box.call("process.wait", handle=handle, wait_ms=200) is None
    text, done = "", False
    while not done:
        output = box.call("process.read_text", handle=handle, wait_ms=20_000)
        text, done = text + output.stdout, output.done
    assert text.split() == [str(n) for n in range(1, 100_001)]


def test_kill_ends_the_whole_tree(box):
    beat = box.workspace / "beat"
    command = f"setsid -f sh -c '{HEARTBEAT.format('beat')}'; sleep 60"
    handle = box.call("process.spawn", program={"shell": command})
    eventually(beat.exists)
    assert box.call("process.kill", handle=handle).exit_code == -9
    assert has_stopped(beat)


PLAIN_MACHINE = """
import asyncio, getpass, multiprocessing, os, pty, shutil, socket, sqlite3, subprocess, sys, venv
from multiprocessing.shared_memory import SharedMemory

def shell(command):
    return subprocess.run(command, shell=True, check=True, stdout=-1, text=True).stdout.strip()

async def echo():
    server = await asyncio.start_server(lambda _, writer: writer.write(b"hi"), "localhost")
    reader, _ = await asyncio.open_connection(*server.sockets[0].getsockname()[:2])
    return await reader.readexactly(2)

if __name__ == "__main__":
    for method in ("fork", "spawn", "forkserver"):
        with multiprocessing.get_context(method).Pool(2) as pool:
            assert pool.map(abs, [-1, -2]) == [1, 2]
    memory = SharedMemory(create=True, size=10)
    memory.buf[0] = 7
    other = SharedMemory(memory.name)
    assert other.buf[0] == 7
    memory.unlink()
    assert sqlite3.connect("a.db").execute("pragma journal_mode=wal").fetchone() == ("wal",)
    venv.create("inner")
    assert shell("inner/bin/python -c 'print(1)'") == "1"
    commit = "git -c user.name=a -c user.email=a@b.test commit -qm one --allow-empty"
    assert shell(f"git init -q repo && cd repo && {commit} && git log --format=%s") == "one"
    assert shell("echo 'int main() { return 7; }' | cc -xc - -o seven; ./seven; echo $?") == "7"
    shutil.copy2("seven", "copy")
    assert shell("tar cf t.tar copy && rm copy && tar xf t.tar && ./copy; echo $?") == "7"
    pid, terminal = pty.fork()
    if pid == 0:
        os.execvp("sh", ["sh", "-c", "test -t 0 && echo on a terminal > /dev/tty"])
    assert os.read(terminal, 100).startswith(b"on a terminal")
    assert asyncio.run(echo()) == b"hi"
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        free = probe.getsockname()
    with socket.socket() as server:
        server.bind(free)
    assert shell("echo piped > /dev/stdout") == "piped"
    print(getpass.getuser())
"""


def test_ordinary_tools_work_as_on_a_plain_machine(box):
    (box.workspace / "tools.py").write_text(PLAIN_MACHINE)
    outcome = box.run({"file": "tools.py"})
    assert (outcome.stderr, outcome.stdout) == ("", "agent\n")


def test_home_and_tmp_are_private_and_last(open_box, case_host):
    real_home = case_host.folder / "home"
    real_home.mkdir()
    case_host.env["HOME"] = str(real_home)
    box = open_box()
    assert box.shell("mkdir ~/.cache && echo a > ~/.cache/x && echo b > $TMPDIR/y").exit_code == 0
    box.close()
    assert open_box().shell("cat ~/.cache/x $TMPDIR/y").stdout == "a\nb\n"
    assert list(real_home.iterdir()) == list(box.workspace.iterdir()) == []
