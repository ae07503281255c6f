"""`runyard exec`, and what all commands share."""

import contextlib
import json
import os
import pty
import signal
import subprocess
import time

import pytest
from support.host import eventually


def start(host, *args, **popen):
    return subprocess.Popen(
        host.command("runyard", *args), env=host.env, cwd=host.workspace, **popen
    )


def test_streams_and_exit_code_pass_through(each_tier):
    data = os.urandom(3_000_000)
    result = each_tier.cli(
        "exec", "--", "sh", "-c", "cat; echo err >&2; exit 9", input=data, text=False
    )
    assert (result.stdout == data, result.returncode) == (True, 9)
    assert result.stderr.endswith(b"err\n")


def test_the_commands_own_flags_are_left_to_it(host):
    assert host.cli("exec", "echo", "--json", "--help").stdout == "--json --help\n"


def test_exit_codes_follow_the_shell(host):
    assert host.cli("exec", "sh", "-c", "kill -TERM $$").returncode == 143
    assert host.cli("exec", "no-such-program").returncode == 127
    timed_out = host.cli("exec", "--timeout", "0.2", "sleep", "60")
    assert timed_out.returncode == 124 and "timed out after 0.2 s" in timed_out.stderr


def test_output_comes_while_the_command_runs(host):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with start(host, "exec", "python", "-c", "print('name?'); print(input())", **pipes) as process:
        assert process.stdout.readline() == b"name?\n"
        assert process.communicate(b"Ada\n")[0] == b"Ada\n"


def test_a_closed_pipe_ends_the_command(host):
    with start(host, "exec", "yes", stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
    assert process.returncode == 141


def test_ctrl_c_cleans_up(each_tier):
    beat = each_tier.workspace / "beat"
    command = "setsid -f sh -c 'while :; do echo >> beat; sleep 0.02; done'; sleep 600"
    with start(each_tier, "exec", "sh", "-c", command, stdin=subprocess.DEVNULL) as process:
        eventually(beat.exists)
        process.send_signal(signal.SIGINT)
    beats = beat.read_text()
    time.sleep(0.2)
    assert (process.returncode, beat.read_text()) == (130, beats)


def test_a_run_neither_holds_nor_drives_the_terminal(each_tier):
    def shown(*command):
        master, terminal = pty.openpty()
        streams = {"stdin": terminal, "stdout": terminal, "stderr": subprocess.DEVNULL}
        subprocess.run(
            ["setsid", "-wc", *command], env=each_tier.env, cwd=each_tier.workspace, **streams
        )
        os.close(terminal)
        text = b""
        # A read fails once all has come and the other end is closed.
        with contextlib.suppress(OSError):
            while piece := os.read(master, 1000):
                text += piece
        os.close(master)
        return text

    script = (
        r"test -t 1 && echo held; echo opened > /dev/tty; printf '\033]52;c;eA==\a\033[31mred\n'"
    )
    assert shown("sh", "-c", script) == b"held\r\nopened\r\n\x1b]52;c;eA==\a\x1b[31mred\r\n"
    confined = shown(*each_tier.command("runyard", "exec", "sh", "-c", script))
    assert confined == b"\\u{1b}]52;c;eA==\\u{7}\x1b[31mred\r\n"


def test_json_gives_the_outcome_or_the_error(host):
    outcome = json.loads(host.cli("exec", "--json", "sh", "-c", "echo hi; exit 2").stdout)
    assert (outcome["stdout"], outcome["exit_code"]) == ("hi\n", 2)
    failure = host.cli("exec", "--json", "--mount", "/no/such", "true")
    assert (json.loads(failure.stdout)["error"]["code"], failure.returncode) == ("not-found", 125)


@pytest.mark.parametrize(
    "flag, value, advice",
    [
        ("--timeout", "soon", "number of seconds"),
        ("--timeout", "nan", "number of seconds"),
        ("--max-memory", "2X", "such as 4096, 512M or 2G"),
        ("--network", "all", "`none`, `packages`, `public`, `host`"),
        ("--env", "NOT_SET_ANYWHERE", "NOT_SET_ANYWHERE=VALUE"),
    ],
)
def test_a_bad_flag_says_what_to_give(host, flag, value, advice):
    result = host.cli("exec", flag, value, "true")
    assert result.returncode == 2 and advice in result.stderr


def test_flags_reach_the_sandbox(host):
    (host.folder / "data").mkdir()
    flags = ["--mount", "../data:/out:rw", "--env", "A=b=c", "--read-only", "."]
    result = host.cli("exec", *flags, "sh", "-c", "echo $A > /out/a; touch here")
    assert (host.folder / "data/a").read_text() == "b=c\n" and "Read-only" in result.stderr


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_completions_know_the_commands(host, shell):
    script = host.cli("completions", shell).stdout
    assert "packages" in script and "isolation" in script


def test_each_call_can_be_logged(host):
    assert host.cli("files", "list").stderr == ""
    host.env["RUNYARD_LOG"] = "debug"
    assert 'method="files.list"' in host.cli("files", "list").stderr
