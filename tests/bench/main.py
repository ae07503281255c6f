"""Measures Runyard beside its peers. Run it with `cargo xtask bench [GROUP...]`.

With no group named, it measures all and writes the results into docs/performance.md.
"""

import os
import sys
import tempfile
from pathlib import Path

import plugins
import report
import runs
import trees

GROUPS = [
    runs.opening,
    runs.running,
    runs.data_science,
    trees.small_calls,
    trees.large_calls,
    trees.from_a_component,
    plugins.plugins,
    runs.idling,
]


def main(names):
    known = [group.__name__ for group in [*GROUPS, trees.growth]]
    if unknown := set(names) - set(known):
        sys.exit(f"there is no group {min(unknown)}. Choose from: {', '.join(known)}")
    # The peers must write bytecode, as they do for users.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    # A closed sandbox's state is still being deleted in the background.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ.setdefault("RUNYARD_HOME", f"{folder}/home")
        Path(folder, "site").mkdir()
        site, rows = runs.Site(Path(folder, "site")), []
        for group in GROUPS:
            for row in group(site) if not names or group.__name__ in names else []:
                print(report.line(row), flush=True)
                rows.append(row)
        if not names or "growth" in names:
            growth = report.growth_table(trees.growth(site))
            print(growth)
    if not names:
        report.write(rows, growth)


if __name__ == "__main__":
    main(sys.argv[1:])
