"""Writes what is derived from `wit/`, or with `--check` fails if that is stale. Needs ruff."""

import os
import sys
from pathlib import Path

import for_python
import for_typescript
import wit_reader


def main() -> None:
    os.chdir(Path(__file__).resolve().parents[2])
    interfaces = wit_reader.read(Path("wit"))
    error = wit_reader.read_interface(Path("wit/types.wit")).types[0]
    files = for_typescript.files(interfaces, error) | for_python.files(interfaces)
    for name, text in files.items():
        path = Path(name)
        if sys.argv[1:] != ["--check"]:
            path.write_text(text)
        elif not path.exists() or path.read_text() != text:
            sys.exit(f"{name} is stale. Run `python xtask/bindings/generate.py`")


if __name__ == "__main__":
    main()
