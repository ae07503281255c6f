"""Tiny packages for tests: wheels with scripts, and source projects that need no build tool."""

import io
import tarfile

from support.servers import wheel

PYPROJECT = """\
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
"""

BACKEND = """\
import os, shutil, zipfile

{on_build}

def build_wheel(folder, config_settings=None, metadata_directory=None):
    return os.path.basename(shutil.copy({filename!r}, folder))

def build_editable(folder, config_settings=None, metadata_directory=None):
    filename = build_wheel(folder)
    with zipfile.ZipFile(os.path.join(folder, filename), "a") as archive:
        archive.writestr("editable.pth", os.path.abspath("src"))
    return filename
"""


def tool_files(name, version="1.0"):
    """The files of a package with a command of its own name, which prints its version."""
    return {
        f"{name}/__init__.py": f"VERSION = {version!r}\ndef main(): print(VERSION)\n",
        f"{name}/only_in_{version.replace('.', '_')}.py": "",
        f"{name}-{version}.dist-info/entry_points.txt": f"[console_scripts]\n{name}={name}:main\n",
    }


def project(name, version="1.0", *, on_build="", **options):
    """The files of a source project that builds a `wheel`, after running the code `on_build`."""
    filename, content = wheel(name, version, **options)
    return {
        "pyproject.toml": PYPROJECT.encode(),
        "backend.py": BACKEND.format(on_build=on_build, filename=filename).encode(),
        filename: content,
    }


def write_project(folder, name, version="1.0", **options):
    """Writes a `project` into a new folder."""
    folder.mkdir()
    for path, content in project(name, version, **options).items():
        (folder / path).write_bytes(content)


def sdist(name, version="1.0", *, files=None, **options):
    """The file name and content of a source archive of `files`, by default of a `project`."""
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for path, data in (files or project(name, version, **options)).items():
            entry = tarfile.TarInfo(f"{name}-{version}/{path}")
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return f"{name}-{version}.tar.gz", content.getvalue()
