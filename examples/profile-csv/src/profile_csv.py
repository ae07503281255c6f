"""Prints the profile of the CSV file that its argument names, as JSON."""

import json
import sys

import numpy as np
import pandas as pd


def describe(name: str, cells: pd.Series) -> dict[str, object]:
    present = cells.dropna()
    column: dict[str, object] = {
        "name": name,
        "missing": len(cells) - len(present),
        "distinct": present.nunique(),
    }
    if not pd.api.types.is_any_real_numeric_dtype(cells):
        column["top"] = str(present.value_counts().idxmax()) if len(present) else None
    elif len(finite := present[np.isfinite(present)].astype(float)):
        # Dividing first keeps the sum of very large numbers finite.
        mean = (finite / len(finite)).sum()
        column["numbers"] = {
            "min": finite.min(),
            "mean": float(f"{mean:.12g}"),
            "max": finite.max(),
        }
    return column


def main(path: str) -> None:
    try:
        # Given a name, pandas would also fetch a URL or expand `~`.
        with open(path, "rb") as file:
            table = pd.read_csv(file, encoding_errors="replace", low_memory=False)
    except OSError as error:
        sys.exit(f"{path}: {error.strerror}")
    except ValueError as error:
        sys.exit(f"{path} is not a CSV file: {error}")
    columns = [describe(str(name), cells) for name, cells in table.items()]
    print(json.dumps({"rows": len(table), "columns": columns}))


main(sys.argv[1])
