# /// script
# requires-python = ">=3.10"
# dependencies = ["matplotlib", "pandas"]
# ///
"""Compares the three species of the Palmer penguins, in a table and a picture."""

from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

HERE = Path(__file__).parent

penguins = pd.read_csv(HERE / "penguins.csv").dropna(subset=["body_mass_g"])
species = penguins.groupby("species")

means = species[["bill_length_mm", "flipper_length_mm", "body_mass_g"]].mean().round(1)
means.insert(0, "count", species.size())
print(means.reset_index().to_string(index=False))

figure, axes = plt.subplots(figsize=(7, 4.5), layout="constrained")
for (name, group), marker in zip(species, "o^s", strict=True):
    axes.scatter(
        group.flipper_length_mm, group.bill_length_mm, label=name, marker=marker, alpha=0.7
    )
axes.set(title="Palmer penguins", xlabel="Flipper length (mm)", ylabel="Bill length (mm)")
axes.legend()
figure.savefig(HERE / "penguins.png", dpi=120)
