"""Records the public surface of this checkout as a release. See docs/reference/compatibility.md.

Usage: PYTHONPATH=tests:host/python python -m release.record VERSION [PART...]
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from release import facts, rust, stored, typescript
from release.surfaces import SURFACES
from support.host import BUILD, REPOSITORY, Host


def listing(name):
    return lambda host, folder: facts.write(folder / f"{name}.txt", SURFACES[name](host))


PARTS = {
    **{name: listing(name) for name in SURFACES},
    "wit": lambda _, folder: shutil.copytree(REPOSITORY / "wit", folder / "wit"),
    "rust": rust.record_host,
    "rust-guest": rust.record_guest,
    "node-types": lambda host, folder: typescript.record_node(host, folder / "node"),
    "js-guest": lambda host, folder: typescript.record_guest(host, folder / "js-guest"),
    "state": stored.record_state,
    "traces": lambda host, folder: stored.record_traces(host, folder / "traces"),
}


def main(version, *parts):
    folder = facts.FOLDER / "recorded" / version
    if folder.exists() and not parts:
        sys.exit(f"{version} is recorded already, and its users depend on that record")
    folder.mkdir(parents=True, exist_ok=True)
    # The modes of what is stored must not depend on who records it.
    os.umask(0o022)
    with tempfile.TemporaryDirectory(prefix="ry") as base:
        for part in parts or PARTS:
            print(f"recording {part}", file=sys.stderr)
            own = Path(tempfile.mkdtemp(dir=base))
            host = Host((), own, Path(base, "home"), lambda program: BUILD / program)
            try:
                PARTS[part](host, folder)
            finally:
                host.close()


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
