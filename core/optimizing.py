"""Optimizing a whole project: choose a design and penalty if that is still to do, then fit."""

import math
from dataclasses import replace

from .design_search import choose_among, settle_design
from .errors import InputError
from .fitting.driver import Run, Watcher
from .fitting.metrics import find_wrong, measure_mse
from .fitting.sample_weights import find_ignored, fit_weighted
from .fitting.selection.cross_validation import USUAL_PENALTY
from .fitting.selection.model_selection import LAW, NETWORKS, list_designs
from .fitting.settings import Settings
from .fitting.stopping import explain
from .models.model import Model
from .models.network import Network
from .project import Outcome, Project
from .shared_types import Progress, ignore_progress
from .tables.samples import Samples

_MOST_DAMAGE = 0.1


def optimize(
    project: Project,
    *,
    fresh: bool = True,
    progress: Progress = ignore_progress,
    watch: Watcher | None = None,
) -> tuple[Project, Run]:
    """The project with optimized weights, and the run that made them.

    A search for the design or the penalty runs once; later calls reuse its choice, so a click stays quick.
    When new rows ask more than the chosen design can give, `auto` moves on to a larger one.
    """
    training = project.split[0]
    if not len(training):
        raise InputError("There are no complete rows to train on. Add some rows first.")
    if fresh:
        project = settle_design(project, progress)
    forcing = project.table.forcing[training.rows]
    insist = project.chosen_aim == "general" and project.settings.optimizer == "auto"
    while True:
        settings = settings_for(project)
        run = fit_weighted(
            project.model, training, forcing, settings, fresh=fresh, watch=watch, insist=insist
        )
        if not fresh or not (larger := _list_larger_designs(project, run)):
            return adopt(project, run), run
        project = choose_among(larger, project, training, progress)


def adopt(project: Project, run: Run) -> Project:
    """Take over a run's weights, with its reason for stopping."""
    explanation = explain(run.stop, run.settings, run.conflicts, lambda row: project.name_rows([row])[0])
    return replace(project, model=run.model, outcome=Outcome(run.stop, explanation, project.split[0].digest))


def settings_for(project: Project) -> Settings:
    """The project's settings, with the penalty that its aim calls for."""
    is_penalized = project.chosen_aim == "general" and project.settings.optimizer == "auto"
    if not is_penalized or not isinstance(project.model, Network):
        return replace(project.settings, penalty=0.0)
    return replace(
        project.settings, penalty=project.choice.chosen.penalty if project.choice else USUAL_PENALTY
    )


def _list_larger_designs(project: Project, run: Run) -> list[str]:
    """What to choose from, if `run` shows that the rows have outgrown the design that `auto` chose."""
    training, choice = project.split[0], project.choice
    can_grow = project.design == "auto" and project.settings.optimizer == "auto" and len(training) > 1
    if not can_grow or choice is None or run.stop == "stopped":
        return []
    designs, chosen = list_designs(training, len(project.derived)), choice.chosen.design
    designs = designs[designs.index(chosen) + 1 :] if chosen in designs else list(NETWORKS)
    forcing = project.table.forcing[training.rows]
    if project.chosen_aim == "exact":
        is_law = not (training.classes or forcing.any()) and run.mse < LAW * training.targets.var()
        return designs if run.stop in ("stalled", "converged") and not is_law else []
    if not forcing.any():
        return []
    is_outgrown = find_ignored(run, training, forcing).any()
    if not forcing.all():
        is_outgrown |= _measure_damage(run.model, training.take(~forcing), choice.chosen.error) > _MOST_DAMAGE
    # Every other size is skipped, since each try keeps a click waiting.
    return [design for design in designs if design in NETWORKS[1::2]][:1] if is_outgrown else []


def _measure_damage(model: Model, others: Samples, expected: float) -> float:
    """What meeting the forcing rows cost the `others`, as a share of those rows or of the target's spread."""
    if others.classes:
        return float(find_wrong(model, others).mean()) - expected
    return (math.sqrt(measure_mse(model, others)) - expected) / (float(others.targets.std()) or 1.0)
