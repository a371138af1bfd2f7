"""Settling what a project leaves open: its design, its aim and its penalty."""

import hashlib
from dataclasses import replace
from functools import cache

from .fitting.driver import fit
from .fitting.selection.model_selection import Search
from .fitting.selection.power_terms import choose_terms
from .models.formula import FormulaModel
from .models.model import Model
from .models.network import Network
from .project import Project
from .shared_types import Progress, ignore_progress
from .tables.samples import Samples

_OUTGROWN = 0.2  # the share by which the count of rows may change before a choice is made anew


def select_evidence(project: Project) -> Samples:
    """The rows that a search judges by: the training rows that weren't placed by clicks, if they differ."""
    training = project.split[0]
    measured = ~project.table.forcing[training.rows]
    targets = training.targets[measured]
    return training if measured.all() or (targets == targets[:1]).all() else training.take(measured)


def settle_design(project: Project, progress: Progress = ignore_progress) -> Project:
    """The project with its model and `choice` searched for, if that is still to do. Weights aren't fitted."""
    if not _needs_search(project):
        return project
    if project.design == "auto":
        project = project.with_design("auto")  # It reads rows with blanks, which a formula may have left out.
    evidence, settings = select_evidence(project), project.settings
    # Rows that were all placed by hand were meant, not measured.
    aim = "exact" if project.aim == "auto" and project.table.forcing[evidence.rows].any() else project.aim
    threshold = project.model.threshold  # The search goes by probabilities, which a threshold leaves alone.
    line = replace(project.with_design("line").model, threshold=0.5)
    assert isinstance(line, Network)
    if project.design == "power":
        terms = choose_terms(project.roles.inputs, evidence, replace(settings, optimizer="auto"), progress)
        project = replace(project, model=project.with_design(f"power:{terms}").model)
    if project.design == "auto":
        find_formulas = cache(lambda: _find_formulas(project, evidence, progress))
        model, choice = Search(line, evidence, settings, progress).choose_design(aim, find_formulas)
    elif settings.optimizer == "auto" and (aim != "exact" or project.table.lines.any()):
        search, model = Search(line, evidence, settings, progress), project.model
        choice = search.choose_penalty(project.chosen_design, _find_starts(project, evidence), aim).selection
    else:
        return replace(project, choice=None)
    progress(1.0, "Optimizing")
    model, choice = replace(model, threshold=threshold), replace(choice, structure=describe_structure(model))
    return replace(project, model=model, choice=choice)


def measure_afresh(project: Project) -> Project:
    """The project with a new search due, on the rows and the structure that it has now."""
    return replace(project, choice=None, outcome=None, refits=True)


def describe_structure(model: Model) -> str:
    """Equal for models that differ only in their free weights, or in the names of their columns."""
    form = model.graph.nodes if isinstance(model, Network) else ()
    parts = (repr(form).encode(), model.locked.tobytes(), model.parameters[model.locked].tobytes())
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


def _needs_search(project: Project) -> bool:
    evidence, choice = select_evidence(project), project.choice
    if len(evidence) < 2 or choice is None:
        return len(evidence) >= 2
    if choice.digest == evidence.digest or not choice.searched:
        return False
    # One new row can show that a table has noise after all, or lie outside a formula's domain.
    is_fragile = choice.aim == "exact" and "auto" in (project.aim, project.design)
    is_fragile |= project.design == "auto" and not isinstance(project.model, Network)
    return is_fragile or abs(len(evidence) - choice.searched) > _OUTGROWN * choice.searched


def _find_starts(project: Project, evidence: Samples) -> Model:
    """A typed formula's constants are searched for once, and each fold goes on from there."""
    model = replace(project.model, threshold=0.5)
    if not isinstance(model, FormulaModel) or None not in model.starts:
        return model
    found = fit(model, evidence, project.settings).model.parameters.tolist()
    return model.with_starts(dict(zip(model.constants, found, strict=True)))


def _find_formulas(project: Project, evidence: Samples, progress: Progress) -> list[Model]:
    inputs, encoder = project.roles.inputs, project.model.encoder
    if evidence.classes or len(inputs) > 3 or project.derived or not encoder.is_plain:
        return []
    terms = choose_terms(inputs, evidence, replace(project.settings, optimizer="auto"), lambda *_: None)
    sums = [fit(project.with_design(f"power:{count}").model, evidence).model for count in sorted({1, terms})]
    return [FormulaModel.from_numbers(inputs, 0, each.expressions()) for each in sums]
