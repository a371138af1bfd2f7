"""Optimizing a whole project: choose a design and penalty if that is still to do, then fit."""

from contextlib import suppress
from dataclasses import replace

from .errors import InputError
from .fitting.choosing import choose, list_designs
from .fitting.driver import Run, Watcher
from .fitting.forcing_rows import fit_forcing
from .fitting.power_terms import choose_terms
from .fitting.reasons import explain
from .fitting.settings import Settings
from .models.model import Model
from .models.network import Network
from .project import Outcome, Project
from .shared_types import Progress, ignore_progress


def optimize(
    project: Project,
    *,
    fresh: bool = True,
    progress: Progress = ignore_progress,
    watch: Watcher | None = None,
) -> tuple[Project, Run]:
    """The project with optimized weights, and the run that made them.

    A search for the design or the penalty runs once; later calls reuse its choice, so a click stays quick.
    """
    training = project.split[0]
    if not len(training):
        raise InputError("There are no complete rows to train on. Add some rows first.")
    is_searching = fresh and project.choice is None and len(training) > 1
    if is_searching:
        project = _search(project, progress)
    forcing = project.table.forcing[training.rows]
    run = fit_forcing(project.model, training, forcing, settings_for(project), fresh=fresh, watch=watch)
    has_outgrown = (
        project.design == "auto" and project.aim == "exact" and run.stop in ("stalled", "converged")
    )
    if (
        has_outgrown
        and fresh
        and not is_searching
        and project.choice
        and project.settings.optimizer == "auto"
    ):
        # New rows have made the chosen design too simple to fit them all.
        return optimize(replace(project, choice=None), progress=progress, watch=watch)
    return adopt(project, run), run


def adopt(project: Project, run: Run) -> Project:
    """Take over a run's weights, with its reason for stopping."""
    explanation = explain(run.stop, run.settings, run.conflicts, lambda row: project.name_rows([row])[0])
    return replace(project, model=run.model, outcome=Outcome(run.stop, explanation, project.split[0].digest))


def settings_for(project: Project) -> Settings:
    """The project's settings, with the penalty that its aim calls for."""
    is_penalized = project.aim == "general" and project.settings.optimizer == "auto"
    if not is_penalized or not isinstance(project.model, Network):
        return replace(project.settings, penalty=0.0)
    return replace(project.settings, penalty=(project.choice and project.choice.chosen.penalty) or 0.1)


def _search(project: Project, progress: Progress) -> Project:
    training, settings = project.split[0], project.settings
    if project.design == "power":
        terms = choose_terms(project.roles.inputs, training, replace(settings, optimizer="auto"), progress)
        project = replace(project, model=project.with_design(f"power:{terms}").model)
    models: dict[str, Model] = {project.design: project.model}
    if project.design == "auto":
        models = {}
        for design in list_designs(training):
            if not (project.derived and design.startswith("power")):
                with suppress(InputError):  # With many inputs and classes, a design can pass the limits.
                    models[design] = project.with_design(design).model
    elif project.aim == "exact" or settings.optimizer != "auto":
        return project
    baseline = project.with_design("line").model
    choice = choose(list(models.items()), baseline, training, project.aim, settings, progress)
    return replace(project, model=models[choice.chosen.design], choice=choice)
