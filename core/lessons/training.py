"""Short ways for a lesson to set weights, train, and spell what it measures."""

from dataclasses import replace

import numpy as np

from ..caching import remember
from ..fitting.driver import Run
from ..fitting.stopping import format_mse
from ..models.model import Model
from ..models.network import Network
from ..optimizing import adopt, optimize
from ..project import Project
from ..results import measure_fit


def get_network(project: Project) -> Network:
    assert isinstance(project.model, Network)
    return project.model


def set_weights(project: Project, weights: dict[str, float]) -> Project:
    """The project with these weights set by hand, and all the others 0."""
    return project.with_hand_set(get_network(project).with_weights(weights, others=0.0))


def train(project: Project, *, fresh: bool = True) -> tuple[Project, Run]:
    """`optimize`, remembered, for a design that needs no search and the aim of fitting every row."""
    project = replace(project, aim="exact", refits=True, pinned=True)
    key = ("lesson fit", project.model.digest, project.split[0].digest, project.settings, fresh)
    run = remember(key, lambda: optimize(project, fresh=fresh)[1])
    return adopt(project, run), run


def descend(project: Project, rate: float, steps: int) -> tuple[Project, list[Model]]:
    """Where a few steps of plain descent end, even if that is uphill, and the models on the way there."""
    project = project.with_settings(optimizer="descent", rate=rate, standardize=False)
    # A run's last frame is its best one, so take one step more and leave that frame out.
    frames = train(project.with_settings(budget=steps + 1, goal=0.0), fresh=False)[1].frames
    *path, last = (frame.step.model() for frame in frames[:-1] or frames)
    return project.with_hand_set(last), path


def measure_unexplained(project: Project) -> float:
    """The MSE as a share of the numeric target's variance: 1 for a flat line through the mean."""
    return measure_fit(project)[0] / (float(project.split[0].targets.var()) or 1.0)


def read_fit(project: Project) -> dict[str, str]:
    """The usual readings: the MSE, and for classes the rows wrong."""
    mse, wrong = measure_fit(project)
    readings = {"MSE": format_mse(mse)}
    return readings if wrong is None else readings | {"Rows wrong": f"{wrong} of {len(project.split[0])}"}


def spell(number: float, digits: int = 4) -> str:
    """For reading aloud: a few digits, a real minus sign, and no rounding dust."""
    rounded = round(float(number), 9) + 0.0
    return np.format_float_positional(rounded, digits, fractional=False, trim="-").replace("-", "−")
