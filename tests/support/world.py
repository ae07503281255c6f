"""A small internet of two network namespaces, from which no packet can leave.

The test's thread, and so all that it starts, is in the first, which plays the user's machine. The
second has the other machines.
"""

import contextlib
import ctypes
import os
import socket
import subprocess

from support.machine import check, libc
from support.servers import Server

CLONE_NEWNET = 0x40000000

OWN, PUBLIC, PRIVATE = "11.0.0.1", "11.0.0.2", "10.0.0.2"
NAMES = {
    "localhost": "127.0.0.1",
    "loopback.test": "127.0.0.1",
    "own.test": OWN,
    "ok.test": PUBLIC,
    "a.ok.test": PUBLIC,
    "no.test": PUBLIC,
    "ok.test.no.test": PUBLIC,
    "private.test": PRIVATE,
    "private.ok.test": PRIVATE,
}


def _current():
    return os.open("/proc/thread-self/ns/net", os.O_RDONLY)


def _enter(namespace):
    check(libc.setns(ctypes.c_int(namespace), CLONE_NEWNET))


def _ip(*commands, **run):
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands), text=True, check=True, **run)


class World(contextlib.ExitStack):
    def __init__(self, folder):
        super().__init__()
        self._folder = folder
        (folder / "hosts").write_text("".join(f"{ip} {name}\n" for name, ip in NAMES.items()))

    def __enter__(self):
        real = _current()
        self.callback(os.close, real)
        self.callback(_enter, real)
        self._outside, self._inside = self._new_namespace(), self._new_namespace()
        _ip(
            f"link add name near type veth peer name far netns /proc/self/fd/{self._outside}",
            f"address add {OWN}/24 dev near",
            "address add 10.0.0.1/24 dev near",
            "link set near up",
            "link set lo up",
            pass_fds=[self._outside],
        )
        with self._at(PUBLIC):
            _ip(*(f"address add {ip}/24 dev far" for ip in (PUBLIC, PRIVATE)), "link set far up")
        return self

    def serve(self, name, *args, kind=Server, **options):
        """Starts a mock server where `name` resolves to, until the world ends."""
        with self._at(NAMES[name]):
            return self.enter_context(kind(*args, address=NAMES[name], name=name, **options))

    def inbox(self, server):
        """A UDP socket at a server's address and port."""
        with self._at(server.server_address[0]):
            inbox = self.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        inbox.bind(server.server_address)
        inbox.settimeout(20)
        return inbox

    def wrap(self, command):
        """The command, run where `/etc/hosts` has this world's names."""
        script = 'mount --bind "$0" /etc/hosts && exec "$@"'
        return ["unshare", "--mount", "sh", "-c", script, str(self._folder / "hosts"), *command]

    def _new_namespace(self):
        check(libc.unshare(CLONE_NEWNET))
        namespace = _current()
        self.callback(os.close, namespace)
        return namespace

    @contextlib.contextmanager
    def _at(self, address):
        _enter(self._outside if address in (PUBLIC, PRIVATE) else self._inside)
        try:
            yield
        finally:
            _enter(self._inside)
