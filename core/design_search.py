"""Settling what a project leaves open: its design, its aim and its penalty."""

from collections.abc import Sequence
from dataclasses import replace

from .fitting.selection.model_selection import choose, list_designs
from .fitting.selection.power_terms import choose_terms
from .models.model import Model
from .project import Project
from .shared_types import Progress, ignore_progress
from .tables.samples import Samples

_EXACT_BELOW = 30


def select_evidence(project: Project) -> Samples:
    """The rows that a search judges by: the training rows that weren't placed by clicks, if there are two."""
    training = project.split[0]
    measured = ~project.table.forcing[training.rows]
    return training if measured.all() or measured.sum() < 2 else training.take(measured)


def settle_design(project: Project, progress: Progress = ignore_progress) -> Project:
    """The project with its model and `choice` searched for, if that is still to do. Weights aren't fitted."""
    evidence, settings = select_evidence(project), project.settings
    if project.choice is not None or len(evidence) < 2:
        return project
    if project.design == "auto":
        return choose_among(list_designs(evidence, len(project.derived)), project, evidence, progress)
    if project.design == "power":
        terms = choose_terms(project.roles.inputs, evidence, replace(settings, optimizer="auto"), progress)
        project = replace(project, model=project.with_design(f"power:{terms}").model)
    if project.aim == "exact" or settings.optimizer != "auto":
        return project
    return choose_among([project.chosen_design], project, evidence, progress)


def choose_among(designs: Sequence[str], project: Project, samples: Samples, progress: Progress) -> Project:
    def build(design: str) -> Model:
        # A design that the person chose may have locks and links of its own.
        return project.with_design(design).model if project.design == "auto" else project.model

    line, aim = project.with_design("line").model, project.aim
    if aim == "auto":
        aim = "exact" if len(samples) < _EXACT_BELOW else "general"
    choice = choose(designs, build, line, samples, aim, project.settings, progress)
    progress(1.0, "Optimizing")
    return replace(project, model=build(choice.chosen.design), choice=choice)
