"""The tables and the chart of docs/performance.md."""

import os
import platform
import re
from pathlib import Path

from harness import US

DOCS = Path(__file__).resolve().parents[2] / "docs"


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def line(row):
    others = [name for name in row.figures if name not in (US, row.peer)]
    target = f"{row.limit:.3g}" if row.limit else "none"
    cells = [
        row.name,
        f"{number(row.figures[US])} {row.unit}",
        f"{row.peer} {number(row.figures[row.peer])}",
        f"**{row.ratio:.3g}**",
        target + (", and ahead of " + ", ".join(row.must_beat) if row.must_beat else ""),
        ("yes" if row.is_met else "**no**") if row.limit else "",
        ", ".join(f"{name} {number(row.figures[name])}" for name in others),
    ]
    return f"| {' | '.join(cells)} |"


def growth_table(results):
    lines = [
        "| Work | Time | At ten times the size | Extra memory | At ten times the size |",
        "|---|---|---|---|---|",
    ]
    for name, [(time, memory), (more_time, more_memory)] in results.items():
        times = f"{number(time)} ms | {number(more_time)} ms ({more_time / time:.1f}×)"
        lines.append(f"| {name} | {times} | {memory:.1f} MB | {more_memory:.1f} MB |")
    return "\n".join(lines)


def machine():
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    kernel = re.match(r"\d+\.\d+", platform.release())[0]
    cores = f"{os.cpu_count()} cores of {model[1] if model else platform.machine()}"
    return f"Measured on {cores}, Linux {kernel}, Python {platform.python_version()}."


def write(rows, growth):
    head = ["| Work | Runyard | Compared with | Ratio | Target | Met | Others |", "|---" * 7 + "|"]
    tables = {"table": "\n".join([machine(), "", *head, *map(line, rows)]), "growth": growth}
    page = (DOCS / "performance.md").read_text()
    for name, table in tables.items():
        before, _, after = re.split(
            rf"(?<=<!-- {name} -->\n)(.*?)(?=<!-- end -->)", page, maxsplit=1, flags=re.DOTALL
        )
        page = f"{before}{table}\n{after}"
    (DOCS / "performance.md").write_text(page)
    chart([row for row in rows if row.unit == "ms"])


def chart(rows):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 0.34 * len(rows) + 1.2), layout="constrained")
    axes = figure.subplots()
    labels = [f"{row.name} ÷ {row.peer}".replace("`", "") for row in rows]
    colours = ["#2a6f97" if row.is_met else "#c8553d" for row in rows]
    axes.barh(labels, [row.ratio - 1 for row in rows], left=1, color=colours, height=0.6)
    targets = [(row.limit, place) for place, row in enumerate(rows) if row.limit]
    axes.scatter(
        *zip(*targets, strict=True), marker="|", s=160, color="black", label="target", zorder=3
    )
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.set(xscale="log", xlabel="Runyard's time ÷ the other's (left of 1 is faster)")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.tick_params(labelsize=8)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper left", frameon=False)
    figure.savefig(DOCS / "performance.png", dpi=110)
