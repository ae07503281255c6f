"""An operation that reaches the sandbox's files needs the grant for them."""

import pytest
from support.box import CallError
from support.servers import wheel
from support.venvs import add, refused

SECRET = "TOKEN=canary"


@pytest.fixture
def host_with_secret(each_tier):
    (each_tier.workspace / ".env").write_text(SECRET + " and more\n")
    return each_tier


@pytest.mark.parametrize("deny", [["process"], ["files"], ["files", "process"]])
def test_a_requirements_file_is_read_only_with_the_grant(host_with_secret, deny):
    with pytest.raises(CallError) as caught:
        add(host_with_secret.open(deny=deny), requirement_files=[".env"])
    assert (SECRET in caught.value.message) == (len(deny) == 1)


def test_a_local_wheel_is_read_only_with_the_grant(each_tier):
    filename, content = wheel("plain")
    (each_tier.workspace / filename).write_bytes(content)
    box = each_tier.open(deny=["files", "process"])
    assert "`files` is not granted" in refused("denied", add, box, filename)
    assert add(box, "helper") == {"helper": "1.0"}
    assert add(each_tier.open(deny=["process"]), filename) == {"plain": "1.0"}


def test_the_hosts_own_requirements_need_no_grant(host):
    filename, content = wheel("plain")
    (host.workspace / filename).write_bytes(content)
    box = host.open(deny=["files", "process"], packages=[filename])
    assert [package.name for package in box.call("packages.list")] == ["plain"]


def test_snapshots_show_and_change_files_only_with_the_grant(host_with_secret):
    box = host_with_secret.open(deny=["files", "process"])
    first = box.call("snapshots.take").id
    (box.workspace / ".env").write_text("changed\n")
    for method in ("snapshots.diff", "snapshots.restore"):
        refused("denied", box.call, method, id=first)
    assert (box.workspace / ".env").read_text() == "changed\n"
    assert SECRET in host_with_secret.open(deny=["process"]).call("snapshots.diff", id=first).patch
