"""Optimizing a whole project: settle its design, fit, and grow if need be."""

from dataclasses import replace

from .design_search import settle_design
from .errors import InputError
from .fitting.driver import Run, Watcher
from .fitting.growth import finish_growth, fit_growing, keep_weights, meet_rows
from .fitting.sample_weights import find_ignored, fit_weighted
from .fitting.selection.contender import USUAL_PENALTY
from .fitting.settings import Settings
from .fitting.stopping import explain
from .models.network import Network
from .project import Growth, Outcome, Project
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
    Unless the design is pinned, the model grows a bump for each placed row that it can't otherwise meet.
    """
    training = project.split[0]
    if not len(training):
        raise InputError("There are no complete rows to train on. Add some rows first.")
    if fresh:
        project = project.ungrown if project.pretrained else settle_design(project.ungrown, progress)
    model, placed, settings = project.model, project.table.forcing[training.rows], settings_for(project)
    is_noisy = project.chosen_aim == "general" and settings.optimizer == "auto"
    if fresh and project.pretrained:
        run = keep_weights(model, training, settings)
        terms = meet_rows(model, training, placed, is_noisy=True) if project.can_grow else []
        run = finish_growth(run, terms or [], training, is_exact=False)
    elif fresh and project.can_grow and placed.any():
        run, terms = fit_growing(model, training, placed, settings, watch, is_noisy=is_noisy)
        model, run = run.model, finish_growth(run, terms, training, is_exact=not is_noisy)
    else:
        run = fit_weighted(model, training, placed, settings, fresh=fresh, watch=watch, insist=is_noisy)
        terms = []
    if terms:
        base = None if isinstance(model, Network) else model
        project = replace(project, growth=Growth(tuple(term.formula for term in terms), base))
    return adopt(project, run), run


def adopt(project: Project, run: Run) -> Project:
    """Take over a run's weights, with its reason for stopping."""
    # Repeated measurements differ, and that is no conflict to a fit of their trend.
    stop = "converged" if run.stop == "conflict" and project.chosen_aim == "general" else run.stop
    explanation = explain(stop, run.settings, run.conflicts, lambda row: project.name_rows([row])[0])
    if project.pretrained and run.stop == "converged":
        explanation = "The weights come from another model, and are kept as they are."
    return replace(project, model=run.model, outcome=Outcome(stop, explanation, project.split[0].digest))


def misses_placed_rows(project: Project) -> bool:
    training = project.split[0]
    placed = project.table.forcing[training.rows]
    return bool(placed.any() and find_ignored(project.model, training, placed).any())


def settings_for(project: Project) -> Settings:
    """The project's settings, with the penalty and the kind of error that its search came to."""
    is_penalized = project.chosen_aim == "general" and project.settings.optimizer == "auto"
    if not is_penalized or not isinstance(project.model, Network):
        is_found = bool(project.choice and project.choice.is_relative and project.split[0].targets.all())
        return replace(project.settings, penalty=0.0, relative=project.settings.relative or is_found)
    return replace(
        project.settings, penalty=project.choice.chosen.penalty if project.choice else USUAL_PENALTY
    )
