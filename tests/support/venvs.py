"""A sandbox's packages and venv, as tests ask for them and as the host has them."""

import os
from pathlib import Path

import pytest

from support.box import CallError


def versions(packages):
    return {package.name: package.version for package in packages}


def add(box, *requirements, **options):
    return versions(box.call("packages.add", requirements=requirements, options=options))


def remove(box, *names):
    return versions(box.call("packages.remove", names=names))


def listed(box):
    return versions(box.call("packages.list"))


def refused(code, function, *args, **options):
    """The message of a call that must fail with `code`."""
    with pytest.raises(CallError) as caught:
        function(*args, **options)
    assert caught.value.code == code, caught.value
    return caught.value.message


def shell(box, command):
    """What a command prints. It must succeed."""
    outcome = box.shell(command)
    assert outcome.exit_code == 0, outcome
    return outcome.stdout.strip()


def state_of(host, box):
    return Path(host.env["RUNYARD_HOME"], "state", "box", box.info.id)


def site_of(host, box):
    series = box.info.python_version.rpartition(".")[0]
    return state_of(host, box) / "venv" / "lib" / f"python{series}" / "site-packages"


def contents(folder):
    """Every entry below a folder, with what it holds or leads to."""

    def content(path):
        return os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()

    return {str(path.relative_to(folder)): content(path) for path in folder.rglob("*")}
