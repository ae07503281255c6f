"""Fixtures for running Runyard. `cargo xtask test` builds the programs that they start."""

import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from support import machine
from support.front_ends import FRONT_ENDS
from support.host import BUILD, Host, require

OTHER_FRONT_ENDS = sorted(set(FRONT_ENDS) - {"serve"})
TIERS = {"namespaces": (), "landlock": ("no_userns",)}
MACHINES = {
    **TIERS,
    "landlock-abi4": ("no_userns", "abi4"),
    "namespaces-user": ("user",),
    "landlock-user": ("no_userns", "user"),
    "landlock-abi4-user": ("no_userns", "abi4", "user"),
}
PYTHONS = ["default", *(pytest.param(each, marks=pytest.mark.slow) for each in ("3.10", "3.14"))]


def pytest_addoption(parser):
    parser.addoption(
        "--quick", action="store_true", help="only what needs no wasmtime, on two machines"
    )


def pytest_collection_modifyitems(config, items):
    def is_quick(item):
        params = item.callspec.params if hasattr(item, "callspec") else {}
        front_end, _, name = params.get("case", "serve:namespaces").partition(":")
        on_quick_machine = {name, params.get("each_machine", name)} <= set(TIERS)
        return front_end == "serve" and on_quick_machine and not item.get_closest_marker("slow")

    if config.getoption("quick"):
        items[:] = filter(is_quick, items)


@pytest.fixture(scope="session")
def base():
    """A folder with a short path, which the ordinary user can enter."""
    folder = Path(tempfile.mkdtemp(prefix="ry"))
    folder.chmod(0o755)
    yield folder
    subprocess.run(["chmod", "-R", "u+rwX", folder], check=False)
    subprocess.run(["rm", "-rf", folder], check=True)


@pytest.fixture(scope="session")
def programs(base, pytestconfig):
    """Maps a program of the build to a copy that the ordinary user can run."""

    @functools.cache
    def program(name):
        require(name != "runyard" or not pytestconfig.getoption("quick"), "it needs the command")
        return shutil.copy(BUILD / name, base)

    return program


@pytest.fixture
def make_host(base, programs):
    """Makes a `Host` with the given traits. The hosts of one user share Runyard's cache."""
    hosts = []

    def make(*traits):
        needs_root = {"user", "no_id_map", "masked_proc"} & set(traits)
        require(os.geteuid() == 0 or not needs_root, "only root can imitate this machine")
        home = base / ("u" if "user" in traits else "h")
        home.mkdir(exist_ok=True)
        if "user" in traits:
            os.chown(home, machine.ORDINARY_USER, machine.ORDINARY_USER)
        hosts.append(Host(traits, Path(tempfile.mkdtemp(dir=base)), home, programs))
        return hosts[-1]

    yield make
    for host in hosts:
        host.close()


@pytest.fixture
def host(make_host):
    """This machine as it is."""
    return make_host()


@pytest.fixture(params=TIERS)
def each_tier(request, make_host):
    """A host for each tier. The second is reached by user namespaces being refused."""
    return make_host(*TIERS[request.param])


@pytest.fixture(params=MACHINES)
def each_machine(request, make_host):
    """A host for each tier, Landlock also at ABI 4, as this user and as an ordinary one."""
    return make_host(*MACHINES[request.param])


@pytest.fixture(params=PYTHONS)
def each_python(request):
    """The path of a base Python: this machine's, and the oldest and newest that are supported."""
    if request.param == "default":
        return shutil.which("python3")
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    python = cache / f"runyard-dev/python{request.param}/bin/python"
    require(python.exists(), "`cargo xtask test` installs this Python if micromamba is on PATH")
    return str(python)


@pytest.fixture(
    params=[f"serve:{name}" for name in MACHINES]
    + [f"{name}:namespaces" for name in OTHER_FRONT_ENDS]
)
def case(request):
    """A front end and a machine: JSON-RPC on every machine, and the others on this one."""
    return request.param.split(":")


@pytest.fixture
def case_host(case, make_host):
    return make_host(*MACHINES[case[1]])


@pytest.fixture
def open_box(case, case_host):
    """Opens a sandbox through the case's front end."""
    boxes = []

    def open_box(**options):
        boxes.append(FRONT_ENDS[case[0]](case_host, **options))
        return boxes[-1]

    yield open_box
    for box in boxes:
        box.close()


@pytest.fixture
def box(open_box):
    return open_box()
