"""Confidence bands around the curves of formulas with fitted constants, over a lone input."""

import numpy as np

from ..findings.constants import find_uncertainty
from ..fitting.uncertainty import CONFIDENCE
from ..models.activations import sigmoid
from ..project import Project
from .figure import Figure, Style
from .palette import NEGATIVE, line_color

_STOPS = 241


def add_bands(figure: Figure, project: Project, *, with_curves: bool) -> None:
    """The model's band, and that of each reference curve."""
    stops = np.linspace(*figure.view.x, _STOPS)[:, None]
    curves = [(curve, line_color(curve.color)) for curve in project.curves if with_curves]
    for curve, color in [(None, NEGATIVE), *curves]:
        if not (uncertainty := find_uncertainty(project, curve)) or uncertainty.model.classes > 2:
            continue
        model = uncertainty.model
        edges = model.scores(stops) + model.cutoff + np.outer(uncertainty.measure_band(stops), [-1, 1])
        rows = np.column_stack([stops, sigmoid(edges) if model.classes else edges])
        is_known = np.isfinite(edges).all(axis=1)
        for run in np.split(
            np.flatnonzero(is_known), np.flatnonzero(np.diff(np.flatnonzero(is_known)) > 1) + 1
        ):
            if len(run):
                outline = np.vstack([rows[run][:, [0, 1]], rows[run[::-1]][:, [0, 2]]])
                style = Style(color, 0, opacity=0.16, fill=color)
                figure.add_lines([outline], style, f"{CONFIDENCE:.0%} confidence")
