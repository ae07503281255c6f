"""The npm package and the example, built from copies so that the checkout stays clean."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support.host import REPOSITORY, require


def npm(folder, *args):
    ran = subprocess.run(["npm", *args, "--no-audit"], cwd=folder, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


@pytest.fixture(scope="session")
def copy(tmp_path_factory):
    """A tree with both folders, in which the package is built."""
    require(shutil.which("npm"), "npm is not installed")
    root = tmp_path_factory.mktemp("node")
    for folder in "host/node", "examples/node":
        ignore = shutil.ignore_patterns("node_modules", "dist")
        shutil.copytree(REPOSITORY / folder, root / folder, ignore=ignore)
    npm(root / "host/node", "ci")
    return root


@pytest.fixture(scope="session")
def user(copy):
    """A project that has installed what `npm pack` made."""
    project = copy / "user"
    project.mkdir()
    (project / "package.json").write_text('{"type": "module"}')
    for pattern in "*.js", "*.ts":
        for file in Path(__file__).parent.glob(pattern):
            shutil.copy(file, project)
    archive = npm(copy / "host/node", "pack").split()[-1]
    npm(project, "install", copy / "host/node" / archive)
    return project


@pytest.fixture(scope="session")
def example(copy):
    npm(copy / "examples/node", "ci")
    return copy / "examples/node"


@pytest.fixture
def node(host, programs):
    """Runs Node with `runyard` on its PATH."""
    path = f"{Path(programs('runyard')).parent}{os.pathsep}{host.env['PATH']}"

    def node(folder, *args):
        command = ["node", *args]
        return subprocess.run(command, cwd=folder, env=node.env, capture_output=True, text=True)

    node.env = {**host.env, "PATH": path}
    return node
