"""Runs a command as it would run on another kind of machine.

Usage: machine.py [TRAIT...] -- COMMAND [ARG...]

Each trait is really enforced by the kernel, so Runyard finds it out as it would for a user.
"""

import ctypes
import errno
import os
import platform
import struct
import sys

ORDINARY_USER = 54321

CLONE_NEWNS, CLONE_NEWUSER = 0x20000, 0x10000000
CLONE, UNSHARE, IOCTL = {"x86_64": (56, 272, 16), "aarch64": (220, 97, 29)}[platform.machine()]
CLONE3, PIDFD_GETFD, MOUNT_SETATTR, LANDLOCK_CREATE_RULESET = 435, 438, 442, 444
EQUALS, HAS_BITS = 0x15, 0x45

libc = ctypes.CDLL(None, use_errno=True)


def check(result):
    if result != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def prctl(*args):
    check(libc.prctl(*(ctypes.c_ulong(arg) for arg in (*args, 0, 0, 0, 0)[:5])))


def refuse(syscall, error, when=None):
    """Has seccomp fail a syscall: always, or when (argument index, comparison, value) holds."""
    program = [(0x20, 0, 0, 0), (EQUALS, 0, 3 if when else 1, syscall)]
    if when:
        program += [(0x20, 0, 0, 16 + 8 * when[0]), (when[1], 0, 1, when[2])]
    program += [(0x06, 0, 0, 0x50000 | error), (0x06, 0, 0, 0x7FFF0000)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *op) for op in program))
    header = ctypes.create_string_buffer(struct.pack("HP", len(program), ctypes.addressof(code)))
    prctl(38, 1)  # PR_SET_NO_NEW_PRIVS
    prctl(22, 2, ctypes.addressof(header))  # PR_SET_SECCOMP


def no_userns():
    """What Docker's default seccomp profile refuses."""
    refuse(CLONE, errno.EPERM, (0, HAS_BITS, CLONE_NEWUSER))
    refuse(UNSHARE, errno.EPERM)
    refuse(CLONE3, errno.ENOSYS)
    refuse(PIDFD_GETFD, errno.EPERM)


def no_id_map():
    """Root may map itself only with CAP_SETFCAP."""
    prctl(24, 31)  # PR_CAPBSET_DROP


def no_loopback():
    refuse(IOCTL, errno.EPERM, (1, EQUALS, 0x8914))  # SIOCSIFFLAGS


def no_landlock():
    """Like gVisor, which also lacks the newer mount calls."""
    refuse(LANDLOCK_CREATE_RULESET, errno.ENOSYS)
    refuse(MOUNT_SETATTR, errno.ENOSYS)


def masked_proc():
    """The kernel mounts no new proc for a user namespace while part of the old one is covered."""
    check(libc.unshare(CLONE_NEWNS))
    check(libc.mount(None, b"/", None, ctypes.c_ulong(0x44000), None))  # MS_REC | MS_PRIVATE
    check(libc.mount(b"/dev/null", b"/proc/cmdline", None, ctypes.c_ulong(0x1000), None))


def abi4():
    os.environ["RUNYARD_MAX_LANDLOCK_ABI"] = "4"


def user():
    os.setgroups([])
    os.setgid(ORDINARY_USER)
    os.setuid(ORDINARY_USER)
    os.environ.update(PATH="/usr/local/bin:/usr/bin:/bin", HOME="/nonexistent")


if __name__ == "__main__":
    split = sys.argv.index("--")
    for trait in sys.argv[1:split]:
        globals()[trait]()
    os.execv(sys.argv[split + 1], sys.argv[split + 1 :])
