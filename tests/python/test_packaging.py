"""Installing the package as a user does, into a new venv outside the checkout.

The builds use the dev profile and the checkout's target folder, so that no dependency is compiled
again.
"""

import os
import shutil
import ssl
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support.host import BUILD, REPOSITORY
from support.servers import Authority, Server

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1500)]

HOST = "host.runyard.internal"


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def as_repository(folder):
    """A git repository of the checkout as it is now, committed or not."""
    listed = run("git", "ls-files", "-coz", "--exclude-standard", cwd=REPOSITORY).split("\0")
    for name in filter(lambda name: name and os.path.lexists(REPOSITORY / name), listed):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(REPOSITORY / name, folder / name, follow_symlinks=False)
    author = ["-c", "user.name=test", "-c", "user.email=test@runyard.test"]
    for arguments in (["init"], ["add", "-A"], [*author, "commit", "--no-gpg-sign", "-m", "test"]):
        run("git", *arguments, cwd=folder)
    return f"git+{folder.as_uri()}"


def as_wheel(folder, python):
    run(python, "-m", "pip", "wheel", "--no-deps", "-w", folder, REPOSITORY)
    [wheel] = folder.glob("runyard-*-cp310-abi3-*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert {"runyard/py.typed", "runyard/_native.pyi"} < set(names)
    assert [name for name in names if name.endswith((".so", ".pyc"))] == ["runyard/_native.abi3.so"]
    return wheel


@pytest.fixture
def site(tmp_path, monkeypatch):
    """An HTTPS server that the host, and so the sandbox, trusts beside what it trusted before."""
    authority = Authority(tmp_path)
    trusted = os.environ.get("REQUESTS_CA_BUNDLE") or ssl.get_default_verify_paths().cafile
    bundle = tmp_path / "bundle.crt"
    bundle.write_text(authority.path.read_text() + (Path(trusted).read_text() if trusted else ""))
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(bundle))
    with Server({"/": b"hello"}, name=HOST, tls=authority.tls(HOST)) as server:
        yield server


@pytest.mark.parametrize("form", ["wheel", "git"])
def test_an_install_runs_the_quick_start_and_an_agent(form, site, tmp_path, monkeypatch):
    monkeypatch.setenv("CARGO_TARGET_DIR", str(BUILD.parent))
    monkeypatch.setenv("MATURIN_PEP517_ARGS", "--profile dev")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    run(sys.executable, "-m", "venv", "venv")
    python, built = tmp_path / "venv/bin/python", tmp_path / "built"
    source = as_wheel(built, python) if form == "wheel" else as_repository(built)
    run(python, "-m", "pip", "install", source)

    example = shutil.copy(REPOSITORY / "examples/python/linerun_quick_start.py", tmp_path)
    assert run(python, example, site.url, f"{HOST}:{site.port}") == "Status: 200\n\n"
    assert [request.path for request in site.requests] == ["/"]

    (tmp_path / "my_sandbox/answer.py").write_text("print(6 * 7)")
    assert "42" in run(
        tmp_path / "venv/bin/runyard", "run", "runner", "answer.py", cwd="my_sandbox"
    )
    by_api = (
        "from runyard import Sandbox; print(Sandbox('my_sandbox').run_agent('runner', 'answer.py'))"
    )
    assert "42" in run(python, "-c", by_api)
