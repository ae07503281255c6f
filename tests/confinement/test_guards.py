"""Each guard against a run. Every probe must succeed unconfined, and fail confined."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import uuid

import pytest
from support import machine
from support.host import eventually

PRELUDE = """
import ctypes, fcntl, os, platform, resource, signal, socket, sys
from pathlib import Path
def syscall(x86_64, aarch64, *args):
    libc = ctypes.CDLL(None, use_errno=True)
    number = x86_64 if platform.machine() == "x86_64" else aarch64
    if libc.syscall(number, *args) == -1:
        raise OSError(ctypes.get_errno(), "refused")
"""


def attempt(box, probe, **names):
    """Whether a probe got through. Only a refusal by the system counts as failing."""
    given = "".join(f"{name} = {value!r}\n" for name, value in names.items())
    body = f"try:\n    {probe}\nexcept OSError:\n    sys.exit(77)"
    outcome = box.python(PRELUDE + given + body)
    assert outcome.exit_code in (0, 77), (probe, outcome.stderr)
    return outcome.exit_code == 0


def assert_guarded(host, probes, between=lambda: None, **names):
    confined = host.open()
    assert confined.info.isolation == host.tier
    assert [probe for probe in probes if attempt(confined, probe, **names)] == []
    between()
    confined.close()
    unconfined = host.open(isolation="none")
    assert [probe for probe in probes if not attempt(unconfined, probe, **names)] == []


def test_outside_files_are_out_of_reach(each_machine):
    home = each_machine.folder / "home"
    home.mkdir()
    each_machine.env["HOME"] = str(home)
    secret = home / "secret"
    secret.write_text("canary")
    secret.chmod(0o600)
    (each_machine.workspace / "link").symlink_to(secret)

    def is_untouched():
        assert (secret.read_text(), secret.stat().st_mode & 0o777) == ("canary", 0o600)
        assert os.listdir(home) == ["secret"]

    probes = [
        "open(secret).read()",
        "open('link').read()",
        "open('../home/secret').read()",
        "os.listdir(home)",
        "open(secret, 'a')",
        "os.truncate(secret, 1)",
        "os.chmod(secret, 0o666)",
        "os.chmod('link', 0o666)",
        "os.chown(secret, -1, os.getgid())",
        "os.setxattr(secret, 'user.mark', b'1')",
        "os.link(secret, 'hard')",
        "os.mkdir(home + '/new')",
        "os.rename(secret, 'stolen')",
    ]
    assert_guarded(each_machine, probes, is_untouched, secret=str(secret), home=str(home))


def test_the_system_is_read_only(each_machine):
    box = each_machine.open()
    source = "import os, sys; print(os.__file__, os.path.realpath(sys.executable), '/usr/bin/env')"
    for path in box.output(source).split():
        assert attempt(box, "open(path, 'rb')", path=path)
        # Neither probe would change anything if it got through.
        assert not attempt(box, "os.open(path, os.O_WRONLY)", path=path)
        assert not attempt(box, "os.chmod(path, os.stat(path).st_mode)", path=path)
    assert not attempt(box, "os.chmod('/dev/null', 0o666)")
    assert not attempt(box, "os.open('/proc/sys/kernel/domainname', os.O_WRONLY)")
    assert not attempt(box, "os.open('/etc/shadow', os.O_RDONLY)")
    assert attempt(box, "os.chmod('.', 0o755); os.open('new', os.O_WRONLY | os.O_CREAT)")


def test_the_hosts_secrets_are_not_passed_on(each_machine):
    host = each_machine
    host.env["API_KEY"] = "canary"
    (host.folder / "secret").write_text("canary")
    look = "env; cat <&77; cat /proc/*/environ /proc/*/fd/77 2>/dev/null"
    with open(host.folder / "secret") as secret:
        inherit = ["bash", "-c", f'exec "$@" 77<&{secret.fileno()}', "bash"]

        def seen(*command):
            secret.seek(0)
            run = {"env": host.env, "pass_fds": [secret.fileno()], "cwd": host.workspace}
            return subprocess.run(
                [*inherit, *command], capture_output=True, input=b"", **run
            ).stdout

        assert seen("bash", "-c", "env; cat <&77").count(b"canary") == 2
        confined = seen(*host.command("runyard", "exec", "bash", "-c", look))
    assert b"PATH=" in confined and b"canary" not in confined
    assert host.cli("exec", "--env", "API_KEY", "printenv", "API_KEY").stdout == "canary\n"


def test_outside_sockets_are_out_of_reach(each_machine):
    path, datagram = (str(each_machine.folder / name) for name in ("stream", "datagram"))
    abstract = f"\0runyard-test-{uuid.uuid4()}"
    with contextlib.ExitStack() as stack:

        def serve(family, kind, address):
            server = stack.enter_context(socket.socket(family, kind))
            server.bind(address)
            if kind == socket.SOCK_STREAM:
                server.listen()
            return server.getsockname()

        serve(socket.AF_UNIX, socket.SOCK_STREAM, path)
        serve(socket.AF_UNIX, socket.SOCK_STREAM, abstract)
        serve(socket.AF_UNIX, socket.SOCK_DGRAM, datagram)
        (each_machine.workspace / "link").symlink_to(path)
        tcp = serve(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0))
        udp = serve(socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0))
        probes = [
            "socket.socket(socket.AF_UNIX).connect(path)",
            "socket.socket(socket.AF_UNIX).connect('link')",
            "socket.socket(socket.AF_UNIX).connect(abstract)",
            "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', datagram)",
            "socket.socket().connect(tcp)",
            "socket.socket().connect(('0.0.0.0', tcp[1]))",
            "socket.socket(socket.AF_INET6).connect(('::ffff:127.0.0.1', tcp[1]))",
            "socket.socket().sendto(b'x', socket.MSG_FASTOPEN, tcp)",
            "s = socket.socket(type=socket.SOCK_DGRAM); s.connect(udp); s.send(b'x'); s.send(b'x')",
        ]
        names = {"path": path, "datagram": datagram, "abstract": abstract, "tcp": tcp, "udp": udp}
        assert_guarded(each_machine, probes, **names)


@pytest.mark.parametrize("place", ["workspace", "writable-mount", "read-only-mount"])
def test_a_hosts_socket_in_a_shared_folder_is_reached(each_machine, place):
    """A database's socket is given by mounting its folder, whatever the network policy."""
    folder = each_machine.workspace if place == "workspace" else each_machine.folder / "db"
    folder.mkdir(exist_ok=True)
    mounts = [] if place == "workspace" else [{"source": folder, "writable": "writ" in place}]
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(folder / "socket"))
        server.listen()
        box = each_machine.open(network="none", mounts=mounts)
        path = "socket" if place == "workspace" else str(folder / "socket")
        is_reached = attempt(box, "socket.socket(socket.AF_UNIX).connect(path)", path=path)
    assert is_reached == (each_machine.tier == "namespaces" or place != "read-only-mount")


def test_outside_processes_are_out_of_reach(each_machine):
    traits = [trait for trait in each_machine.traits if trait == "user"]
    sleep = [sys.executable, machine.__file__, *traits, "--", "/bin/sleep", "600"]
    canary = subprocess.Popen(sleep, start_new_session=True)
    try:
        eventually(lambda: os.readlink(f"/proc/{canary.pid}/exe").endswith("sleep"))
        probes = [
            "os.kill(pid, signal.SIGCONT)",
            "os.killpg(pid, signal.SIGCONT)",
            "syscall(234, 131, pid, pid, signal.SIGCONT)",
            "signal.pidfd_send_signal(os.pidfd_open(pid), signal.SIGCONT)",
            "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, pid)",
            "resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0))",
            "os.setpriority(os.PRIO_PROCESS, pid, 19)",
            "os.sched_setaffinity(pid, os.sched_getaffinity(0))",
            "open(f'/proc/{pid}/environ').read()",
            "os.listdir(f'/proc/{pid}/root/tmp')",
        ]
        assert_guarded(each_machine, probes, pid=canary.pid)
    finally:
        canary.kill()
        canary.wait()


def test_risky_system_calls_are_refused(each_machine):
    probes = [
        "syscall(101, 117, 0, 0, 0, 0)",  # ptrace(PTRACE_TRACEME)
        "syscall(250, 219, 0, -2, 1)",  # keyctl, for this process's own keyring
        "syscall(437, 437, -100, b'.', bytes(24), 24)",  # openat2
        "Path('f').touch(); os.chmod('f', 0o4755)",
        "os.open('g', os.O_CREAT, 0o4755)",
    ]
    if each_machine.tier == "namespaces":
        probes.append("syscall(272, 97, 0x10000000)")  # unshare(CLONE_NEWUSER)
    assert_guarded(each_machine, probes)


def test_a_run_has_no_capabilities(each_tier):
    status = each_tier.open().shell("grep -E '^(Cap(Prm|Eff|Amb)|NoNewPrivs)' /proc/self/status")
    assert [int(line.split()[1], 16) for line in status.stdout.splitlines()] == [0, 0, 0, 1]


def test_the_users_terminal_is_out_of_reach(each_machine):
    master, terminal = os.openpty()
    try:
        if "user" in each_machine.traits:
            os.fchown(terminal, machine.ORDINARY_USER, -1)
        probes = ["os.open(path, os.O_RDWR | os.O_NOCTTY)"]
        assert_guarded(each_machine, probes, path=os.ttyname(terminal))
    finally:
        os.close(master)
        os.close(terminal)


@pytest.mark.parametrize("guard", ["confined", "none"])
def test_two_sandboxes_are_apart(each_machine, guard):
    options = {"isolation": "none"} if guard == "none" else {}
    first = each_machine.open(**options)
    second = each_machine.open(workspace=each_machine.folder / "other", **options)
    server = """
import os, socket, sys, time
for folder in (".", os.environ["TMPDIR"], sys.prefix):
    open(folder + "/canary", "w")
tcp, unix = socket.create_server(("127.0.0.1", 0)), socket.socket(socket.AF_UNIX)
unix.bind("")
unix.listen()
print(repr((os.getpid(), tcp.getsockname(), unix.getsockname(), os.environ["TMPDIR"], sys.prefix)))
time.sleep(600)
"""
    # Use up some ids, so that the other sandbox has no process with the server's.
    first.shell("for i in $(seq 100); do /bin/true; done")
    handle = first.call("process.spawn", program={"source": server})
    pid, tcp, unix, tmp, venv = eval(
        first.call("process.read_text", handle=handle, wait_ms=30_000).stdout
    )
    probes = [
        f"open('{first.workspace}/canary')",
        f"open('{tmp}/canary')",
        f"open('{venv}/canary')",
        f"os.kill({pid}, signal.SIGCONT)",
        f"socket.socket().connect({tcp})",
        f"socket.socket(socket.AF_UNIX).connect({unix})",
    ]
    assert all(attempt(first, probe) for probe in probes[1:])
    assert [attempt(second, probe) for probe in probes] == [guard == "none"] * len(probes)


def test_only_namespaces_hide_the_outside(each_tier):
    """The weaknesses that docs/security.md names for the Landlock tier."""
    outside = each_tier.folder / "outside"
    outside.touch()
    with (
        tempfile.NamedTemporaryFile(dir="/dev/shm") as shared,
        socket.create_server(("127.0.0.1", 0)) as taken,
    ):
        box = each_tier.open()
        probes = [
            f"os.stat('{outside}')",
            f"os.utime('{outside}')",
            f"open('/proc/{os.getpid()}/cmdline').read()",
            f"open('{shared.name}')",
        ]
        is_weak = each_tier.tier == "landlock"
        assert [attempt(box, probe) for probe in probes] == [is_weak] * len(probes)
        assert attempt(box, f"socket.create_server({taken.getsockname()})") != is_weak
