"""A message names an option as the user's own front end spells it."""

import os
import re
import subprocess
import sys

import pytest
from support.host import REPOSITORY
from support.python_box import PACKAGE

FETCH = "curl -s http://refused.test"
PYTHON = f"""
from runyard import Sandbox
with Sandbox(max_disk=1 << 20) as box:
    print(box.shell({FETCH!r}).notices)
    for call in (lambda: box.files.write("a", "x" * (2 << 20)), lambda: box.model.chat([])):
        try:
            call()
        except Exception as error:
            print(error)
"""


def python(host, *args):
    env = {k: v for k, v in host.env.items() if not k.endswith("_MODEL")}
    env["PYTHONPATH"] = os.fspath(PACKAGE.parent)
    run = {"capture_output": True, "text": True, "stdin": subprocess.DEVNULL}
    return subprocess.run([sys.executable, *args], env=env, cwd=host.workspace, **run)


def test_the_command_names_flags(host):
    assert "use --allow refused.test" in host.cli("exec", "--", "sh", "-c", FETCH).stderr
    from_the_wheel = python(host, "-m", "runyard", "exec", "--", "sh", "-c", FETCH)
    assert "use --allow refused.test" in from_the_wheel.stderr


def test_python_names_keywords(host):
    done = python(host, "-c", PYTHON)
    for spelled in ('`allow=["refused.test"]`', "`max_disk`", "`model`"):
        assert spelled in done.stdout, done
    assert "--" not in done.stdout


@pytest.mark.parametrize("crate", ["exec", "fs", "model", "net", "sandbox", "snapshots", "wasm"])
def test_no_crate_below_the_front_ends_spells_a_flag(host, crate):
    flags = set(re.findall(r"--[a-z][a-z-]+", host.cli("run", "--help").stdout))
    assert {"--allow", "--call-budget"} <= flags
    for file in (REPOSITORY / "host" / crate / "src").rglob("*.rs"):
        code = re.sub(r"//.*", "", file.read_text())
        assert not flags & set(re.findall(r"--[a-z][a-z-]+", code)), file
