"""The Python package and the Python guest SDK. Each is imported in a process of its own."""

import subprocess
import sys

import uv
from release.facts import FOLDER
from release.projects import new_project, run
from support.python_box import PACKAGE


def observe_package(host):
    return introspect(host, "package", PACKAGE.parent)


def observe_guest(host):
    """The SDK as `runyard new` gives it, over the bindings that the project's own tool makes."""
    project = new_project(host, "python")
    tools = host.folder / "tools"
    install = [uv.find_uv_bin(), "pip", "install", "--python", sys.executable, "--target", tools]
    run(project, *install, "--requirement", "requirements.txt")
    bindings = ["-d", "wit", "-w", "agent", "bindings", "bindings"]
    run(project, tools / "bin/componentize-py", *bindings, PYTHONPATH=str(tools))
    return introspect(host, "guest", project, project / "bindings")


def introspect(host, what, *folders):
    env = {**host.env, "PYTHONPATH": ":".join(map(str, folders))}
    command = [sys.executable, FOLDER / "introspect.py", what, FOLDER / "error_codes.txt"]
    return set(subprocess.check_output(command, cwd=host.folder, env=env, text=True).splitlines())
