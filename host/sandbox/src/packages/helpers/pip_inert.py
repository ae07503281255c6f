"""Runs pip so that no package's code can run, which its own flags do not promise.

With --only-binary pip still builds a dependency that a wheel names by URL, and it imports
optional modules late, when the venv may hold a package of that name.
"""

import runpy
import sys


class Barren:
    """A finder that finds nothing."""

    def find_spec(self, name: str, target: object = None) -> None:
        return None


def refuse_programs(event: str, arguments: object) -> None:
    if event in ("subprocess.Popen", "os.exec", "os.posix_spawn", "os.system"):
        raise PermissionError("only wheels may be installed here, so nothing can be built")


for entry in sys.path:
    if entry.startswith(sys.prefix + "/"):
        sys.path_importer_cache[entry] = Barren()
sys.addaudithook(refuse_programs)
runpy.run_module("pip", run_name="__main__")
