"""Opening sandboxes, running scripts and installing packages."""

import functools
import itertools
import os
import sys
import time
from pathlib import Path

import nono_py
import sandlock
from harness import US, Contender, Row, megabytes, race, run
from linerun.main import Code_Runner
from runyard import Sandbox

BARE = "bare Python"
PYTHON = os.path.realpath(sys.executable)
DATA_PACKAGES = ["numpy", "pandas"]
ENV = {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "PYTHONUNBUFFERED": "1"}
# Long enough for a Python that was started ahead to be ready.
SETTLE = 0.06

SCRIPTS = {
    "one.py": "print(1)",
    "frame.py": "import pandas\nprint(pandas.DataFrame({'a': [0, 1]}).a.sum())",
    "cpu.py": "print(min(1, sum(n * n for n in range(5_000_000))))",
    "files.py": """
import os
os.mkdir("many")
for n in range(3000):
    with open(f"many/{n}", "w") as file:
        file.write("x" * 100)
for _ in range(5):
    for name in os.listdir("many"):
        os.stat("many/" + name)
        open("many/" + name).read()
for name in os.listdir("many"):
    os.remove("many/" + name)
os.rmdir("many")
print(1)
""",
}


class Site:
    """A workspace with the scripts, and a plain venv for the peers."""

    def __init__(self, folder):
        self.folder, self.work = folder, folder / "scripts"
        self.work.mkdir()
        for name, source in SCRIPTS.items():
            (self.work / name).write_text(source)
        self._numbers = itertools.count()
        self.python = self.new_venv()

    def new_path(self):
        return self.folder / str(next(self._numbers))

    def new_venv(self):
        venv = self.new_path()
        run(PYTHON, "-m", "venv", "--without-pip", venv)
        return str(venv / "bin/python")

    @functools.cached_property
    def data_python(self):
        python = self.new_venv()
        pip_install(python)
        return python

    def sandbox(self, **options):
        return Sandbox(self.work, python=PYTHON, **options)

    def bare(self, script, python=None):
        return lambda: run(python or self.python, script, cwd=self.work, env=ENV)

    def confined_peers(self, script):
        command, work = [self.python, script], str(self.work)
        readable = ["/usr", "/lib", "/lib64", "/bin", "/etc", sys.base_prefix, str(self.folder)]
        readable = [path for path in readable if os.path.exists(path)]
        capabilities = nono_py.CapabilitySet()
        for path in readable:
            capabilities.allow_path(path, nono_py.AccessMode.READ)
        capabilities.allow_path(work, nono_py.AccessMode.READ_WRITE)
        capabilities.block_network()
        locked = sandlock.Sandbox(fs_readable=readable, fs_writable=[work], cwd=work)
        binds = [word for path in readable for word in ("--ro-bind", path, path)]
        bwrap = ["bwrap", "--unshare-all", *binds, "--bind", work, work, "--proc", "/proc"]
        bwrap += ["--dev", "/dev", "--chdir", work, *command]
        variables = list(ENV.items())
        return {
            "nono-py": lambda: (
                nono_py.sandboxed_exec(capabilities, command, work, env=variables).stdout
            ),
            "sandlock": lambda: locked.run(command).stdout,
            "bubblewrap": lambda: run(*bwrap, env=ENV),
        }


def pip_install(python):
    run(sys.executable, "-m", "pip", "--python", python, "install", *DATA_PACKAGES)


def ours(box, script):
    return lambda: box.run(script).stdout


def opening(site):
    def once(**options):
        with Sandbox(python=PYTHON, **options) as box:
            return box.run(source="print(1)").stdout

    def linerun():
        runner = Code_Runner(str(site.new_path()), str(site.new_path()))
        runner.Write_File("one.py", "print(1)")
        return runner.Run_Code("one.py")["stdout"]

    bare = site.bare("one.py")
    figures = race({US: once, BARE: bare}, 100, "1", SETTLE)
    figures |= race({"LineRun": linerun}, 2, "1")
    yield Row("open a new sandbox, run `print(1)`, close", figures, BARE, 2)
    figures = race({US: lambda: once(packages=DATA_PACKAGES), BARE: bare}, 100, "1", SETTLE)
    yield Row("the same with numpy and pandas present, seen before", figures, BARE, 2.5)


def running(site):
    bare = site.bare("one.py")
    with site.sandbox(warm_start=False) as cold, site.sandbox() as warm:
        peers = site.confined_peers("one.py")
        runner = Code_Runner(str(site.new_path()), str(site.new_path()))
        runner.Write_File("one.py", "print(1)")
        contenders = {US: ours(cold, "one.py"), BARE: bare, **peers}
        contenders["LineRun"] = lambda: runner.Run_Code("one.py")["stdout"]
        figures = race(contenders, 100, "1", 0.01)
        yield Row("a run with no warm interpreter ready", figures, BARE, 1.2, list(peers))

        figures = race({US: ours(warm, "one.py"), BARE: bare}, 100, "1", SETTLE)
        yield Row("a run with one ready", figures, BARE, 0.5)

        def fifty(work):
            return lambda: [work() for _ in range(50)]

        figures = race({US: fifty(ours(warm, "one.py")), BARE: fifty(bare)}, 6, "1", SETTLE)
        yield Row("runs back to back, each", {k: v / 50 for k, v in figures.items()}, BARE, None)

        cell = {US: lambda: warm.interpreter.run("0 + 1").value, BARE: bare}
        yield Row("an interpreter cell", race(cell, 100, "1"), BARE, 0.05)

        for name, script in (("a file-heavy script", "files.py"), ("a CPU-heavy script", "cpu.py")):
            figures = race({US: ours(warm, script), BARE: site.bare(script)}, 15, "1", SETTLE)
            yield Row(name, figures, BARE, 1.1)


def data_science(site):
    bare = site.bare("frame.py", site.data_python)
    options = {"packages": DATA_PACKAGES, "preload": ["pandas"], "venv": site.new_path()}
    with site.sandbox(**options) as box:
        figures = race({US: ours(box, "frame.py"), BARE: bare}, 15, "1", pause=0.8)
    yield Row("a pandas script, preloaded", figures, BARE, 0.1)

    opened = []

    def new_sandbox():
        opened.append(Sandbox(python=PYTHON))
        return opened[-1]

    def add(box):
        box.packages.add(*DATA_PACKAGES)
        return box.run(source=SCRIPTS["frame.py"]).stdout

    def pip(python):
        pip_install(python)
        return site.bare("frame.py", python)()

    figures = race({US: Contender(add, new_sandbox), "pip": Contender(pip, site.new_venv)}, 3, "1")
    for box in opened:
        box.close()
    yield Row("add numpy and pandas, cache warm, and import them", figures, "pip", 1 / 5)


def descendants(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [child for file in lists for child in file.read_text().split()]
    return [each for child in children for each in (child, *descendants(child))]


def idle_megabytes(count):
    """What this process and the supervisors together grow by, for `count` idle sandboxes."""

    def total():
        return sum(megabytes(pid, "Pss", "smaps_rollup") for pid in ["self", *descendants("self")])

    with Sandbox(python=PYTHON) as first:
        # The first run reads the library's code from the disk, which no later sandbox pays for.
        first.shell("true")
        time.sleep(0.2)
        before = total()
        boxes = [Sandbox(python=PYTHON) for _ in range(count)]
        for box in boxes:
            box.shell("true")
        time.sleep(0.2)
        grown = total() - before
        for box in boxes:
            box.close()
    return grown


def idling(_):
    figures = {US: idle_megabytes(20) / 20, "the target": 3}
    yield Row("an idle open sandbox, with no warm interpreter", figures, "the target", 1, unit="MB")
