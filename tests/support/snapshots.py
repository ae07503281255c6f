"""Short forms of the snapshot calls and commands, and random trees to try them on."""

import os
import shutil
import subprocess

NAMES = [b"a", b"b", b"a b", b"-rf", b"$(x)", b"two\nlines", "語".encode(), b"\xff", b"n" * 255]
TARGETS = [b"a", b"../b", b"/nowhere", b"a//./b/", b".", b"\xff", b"./" * 90]


def take(box, label=None):
    return box.call("snapshots.take", label=label).id


def restore(box, snapshot):
    return box.call("snapshots.restore", id=snapshot).id


def diff(box, snapshot, later=None):
    return box.call("snapshots.diff", id=snapshot, later=later)


def listed(box):
    return [snapshot.id for snapshot in box.call("snapshots.list")]


def changes(found):
    return [(change.name, change.kind) for change in found]


def command(host, *args):
    """What `runyard snapshot` prints. It must succeed."""
    result = host.cli("snapshot", *args)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def git(folder, *args):
    """What git prints in a folder. It must succeed."""
    line = ["git", "-c", "user.name=user", "-c", "user.email=user@example.test", *args]
    return subprocess.check_output(line, cwd=folder, text=True).strip()


def store(box, host):
    """The folder of a sandbox's snapshots."""
    return host.folder.joinpath(host.env["RUNYARD_HOME"], "state/box", box.info.id, "snapshots")


def scramble(root, chance, steps, closed_modes=False):
    """Makes random changes to a tree. Only root can go on using one with `closed_modes`."""
    folder_modes = [0o755, 0o700, 0o1777] + [0o500, 0o000] * closed_modes
    file_modes = [0o644, 0o755, 0o600, 0o444] + [0o000, 0o200] * closed_modes
    for _ in range(steps):
        folder = chance.choice(sorted(folder for folder, _, _ in os.walk(os.fsencode(root))))
        path = os.path.join(folder, chance.choice(NAMES))
        is_folder = os.path.isdir(path) and not os.path.islink(path)
        is_file = os.path.isfile(path) and not os.path.islink(path)
        if (is_folder or is_file) and chance.random() < 0.6:
            os.chmod(path, chance.choice(folder_modes if is_folder else file_modes))
            continue
        if os.path.lexists(path):
            (shutil.rmtree if is_folder else os.unlink)(path)
        kind = chance.choices(["file", "folder", "link", "fifo", "nothing"], [10, 4, 2, 1, 2])[0]
        if kind == "file":
            with open(path, "wb") as file:
                file.write(chance.randbytes(chance.choice([0, 1, 100, 100, 300_000])))
                file.write(bytes(chance.choice([0, 0, 0, 1 << 19])))
            os.chmod(path, chance.choice(file_modes))
        elif kind == "folder" and len(path) < 3000:
            os.mkdir(path, chance.choice(folder_modes))
        elif kind == "link":
            os.symlink(chance.choice(TARGETS), path)
        elif kind == "fifo":
            os.mkfifo(path)
