"""A data analysis with real packages, from the first cell to an undone mistake."""

import base64
import shutil
import struct

import pytest
from support.host import REPOSITORY

LOAD = "import pandas as pd\nbirds = pd.read_csv('penguins.csv').dropna()\nbirds.head(3)"
PLOT = """\
import matplotlib.pyplot as plt
figure, axes = plt.subplots()
for species, group in birds.groupby('species'):
    axes.scatter(group.flipper_length_mm, group.body_mass_g, label=species)
"""
LABEL = "axes.set(title='Penguins', xlabel='flipper (mm)', ylabel='mass (g)'); axes.legend();"


def images(result):
    assert all(block.mime_type == "image/png" for block in result.content[1:])
    return [base64.b64decode(block.data) for block in result.content[1:]]


@pytest.mark.slow
def test_plot_break_restore_and_plot_again(each_tier, connect, tmp_path):
    shutil.copy(REPOSITORY / "examples/penguins/penguins.csv", each_tier.workspace)
    mcp, updates = connect(each_tier), []

    def draw(code):
        return images(mcp.right("python", code=code))

    def analyse():
        table = mcp.text("python", code=LOAD)
        assert "Adelie" in table and "body_mass_g" in table and "..." not in table
        (bare,), (labelled,) = draw(PLOT), draw(LABEL)
        assert bare != labelled and draw("1") == []
        return labelled

    assert "ModuleNotFoundError" in mcp.wrong("python", code=LOAD)
    mcp.right("packages", on_progress=updates.append, add=["pandas", "matplotlib"])
    assert any(message for _, message in updates)
    plot = analyse()
    (tmp_path / "plot.png").write_bytes(plot)
    (saved,) = mcp.right("snapshot", action="take", label="works").structured_content["snapshots"]

    mcp.right("shell", command="rm penguins.csv")
    mcp.right("packages", remove=["pandas"])
    assert "ModuleNotFoundError" in mcp.wrong("python", code=LOAD, restart=True)
    changes = mcp.text("snapshot", action="diff", id=saved["id"])
    assert "Removed file penguins.csv" in changes and "Removed package pandas" in changes

    mcp.right("restore", id=saved["id"])
    assert "restarted before this cell" in mcp.text("python", code="1")
    assert analyse() == plot

    assert len(draw("plt.plot([1]); plt.show(); plt.plot([2]); plt.show(); plt.close()")) == 2
    assert len(draw("figure")) == 1 and draw("plt.figure();") == []
    assert "ValueError" in mcp.wrong("python", code=r"plt.title(r'$\nonsense$');")
    (picture,) = draw("from PIL import Image\ndot = Image.new('CMYK', (3, 2))\ndot")
    assert struct.unpack(">II", picture[16:24]) == (3, 2)
    many = mcp.right("python", code="dot.show(); display(*[dot] * 30)")
    assert len(images(many)) == 20 and many.structured_content["truncated"]
    draw("dot.convert('RGBA').save('dot.png')")
    assert images(mcp.right("read_file", path="dot.png")) == [picture]
