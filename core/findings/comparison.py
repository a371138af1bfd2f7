"""The same rows fitted with another design, and how far the two models differ near them and beyond."""

from dataclasses import replace

import numpy as np

from ..caching import remember
from ..fitting.driver import watch_by
from ..fitting.stopping import format_mse
from ..optimizing import optimize
from ..project import Project
from ..results import measure_fit
from ..scanning.view import lay_grid
from ..shared_types import Array, Progress, ignore_progress

FAR = 5
"""How many times as wide as the rows' range the comparison looks."""
_TICKS = 150


def fit_rival(project: Project, design: str, progress: Progress = ignore_progress) -> Project:
    settings = replace(project.settings, optimizer="auto", budget=0)
    rival = replace(project.with_design(design), settings=settings, pinned=True)
    rows = (rival.split[0].digest, rival.table.forcing.tobytes())
    key = ("rival", design, rival.model.digest, rival.aim, settings, *rows)
    model = remember(key, lambda: optimize(rival, progress=progress, watch=watch_by(progress))[0].model)
    return replace(rival, model=model)


def measure_differences(project: Project, rival: Project) -> tuple[float, float]:
    """Within the rows' range, and around it: the share of the plot in which the two pick different classes,
    or the RMS difference of their numbers.
    """
    ticks, near = (np.arange(_TICKS) + 0.5) / _TICKS, project.view(0.0)
    shares, inputs = lay_grid(ticks, ticks), len(project.roles.inputs)
    is_beyond = (np.abs(shares[:, :inputs] - 0.5) > 0.5 / FAR).any(axis=1)

    def measure(points: Array) -> float:
        ours, theirs = (own.model.predict(points[:, :inputs]) for own in (project, rival))
        if project.model.classes:
            return float(np.mean(ours != theirs))
        gaps = (ours - theirs)[np.abs(ours - theirs) < 1e150]
        return float(np.sqrt(np.square(gaps).mean())) if len(gaps) else np.nan

    return measure(near.to_points(shares)), measure(near.zoomed_out(FAR).to_points(shares[is_beyond]))


def describe_fit_briefly(project: Project) -> str:
    mse, wrong = measure_fit(project)
    rows = "" if wrong is None else f"{wrong:,} of {len(project.split[0]):,} rows wrong, "
    return f"{rows}MSE {format_mse(mse)}"


def describe_differences(project: Project, rival: Project) -> str:
    near, far = measure_differences(project, rival)
    around = f"around it, out to {FAR} times as wide"
    if project.model.classes:
        within = f"{near:.1%} of the rows' range"
        return f"They pick different classes in {within}, and in {far:.1%} of the area {around}."
    if np.isnan([near, far]).any():
        return "One of them has no answers to compare."
    return f"Their answers differ by {near:.3g} (RMS) within the rows' range, and by {far:.3g} {around}."
