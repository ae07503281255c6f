"""The SDKs and the npm package as users get them, wherever their sources lie in the repository."""

import functools
import os
import shutil
import subprocess

from support.host import BUILD, REPOSITORY, require


def run(folder, *command, **env):
    """What a command prints. It must succeed."""
    options = {"cwd": folder, "env": {**os.environ, **env}, "capture_output": True, "text": True}
    ran = subprocess.run(command, **options)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def new_project(host, language):
    project = host.folder / language
    host.cli("new", project, "--lang", language, check=True)
    return project


def cargo_in(project, *arguments, **env):
    """Runs cargo on a guest project, keeping built dependencies so that a later run is quick."""
    folders = {"CARGO_TARGET_DIR": project / "target"}
    folders["CARGO_BUILD_BUILD_DIR"] = BUILD.parent / "templates"
    return run(project, "cargo", *arguments, **folders, **env)


@functools.cache
def node_project(base):
    """A project that has installed what `npm pack` makes, and the path of a `tsc`."""
    require(shutil.which("npm"), "npm is not installed")
    package, project = base / "npm-package", base / "npm-user"
    ignore = shutil.ignore_patterns("node_modules", "dist")
    shutil.copytree(REPOSITORY / "host/node", package, ignore=ignore)
    run(package, "npm", "ci", "--no-audit")
    archive = run(package, "npm", "pack", "--ignore-scripts").split()[-1]
    project.mkdir()
    (project / "package.json").write_text('{"type": "module"}')
    run(project, "npm", "install", "--no-audit", package / archive)
    return project, package / "node_modules/.bin/tsc"
