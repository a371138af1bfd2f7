"""Remake the README's picture of `inspect`. Run as `python -m tests.benchmarks.inspect_picture`."""

import io
from pathlib import Path

import altair as alt
import numpy as np
import pandas as pd
from PIL import Image
from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

import boxscan

PICTURE = Path(__file__).parents[2] / "docs" / "inspect.png"


def main():
    rows = pd.DataFrame(np.random.default_rng(0).uniform(-5, 5, (300, 2)), columns=["x", "y"])
    labels = np.where(rows.x**2 + rows.y**2 < 9, "inside", "outside")
    models = (SVC(), RandomForestClassifier(random_state=0), MLPClassifier(max_iter=2000, random_state=0))
    panels = []
    for model in models:
        result = boxscan.inspect(model.fit(rows, labels), rows, labels)
        title = alt.Title(type(model).__name__, subtitle=result.formula.text, subtitleFontSize=13)
        panels.append(result.plot().properties(title=title, width=280, height=280))
    drawn = io.BytesIO()
    alt.hconcat(*panels).save(drawn, "png", scale_factor=1.2)
    Image.open(drawn).convert("RGB").quantize(128).save(PICTURE, optimize=True)


if __name__ == "__main__":
    main()
