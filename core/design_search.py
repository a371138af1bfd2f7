"""Settling what a project leaves open: its design, its aim and its penalty."""

import hashlib
from dataclasses import replace
from functools import cache

from .errors import InputError
from .expressions.tree import evaluate, find_variables
from .fitting.driver import fit
from .fitting.selection.model_selection import FoundFormula, Search
from .fitting.selection.power_terms import choose_terms
from .formulas.search.finding import find_formulas
from .models.formula import FormulaModel
from .models.model import Model
from .models.network import Network
from .project import Project
from .shared_types import Progress, ignore_progress
from .tables.samples import Samples

_SPARE_ROWS = 6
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
    if project.design == "formula" and not isinstance(project.model, FormulaModel):
        if evidence.classes > 2:
            raise InputError("A formula gives one score, so it takes a number or two classes.")
        found = find_formulas(evidence, line.inputs, line.encoder, progress=progress).recommended
        project = project.with_formula(
            FormulaModel.from_numbers(line.inputs, line.classes, [found.expression], line.encoder)
        )
        evidence = select_evidence(project)
    if project.design == "auto":
        find_formula = cache(lambda: _find_formula(line, evidence, progress))
        model, choice = Search(line, evidence, settings, progress).choose_design(aim, find_formula)
    elif settings.optimizer == "auto" and (aim != "exact" or project.table.lines.any()):
        search, model = Search(line, evidence, settings, progress), project.model
        choice = search.choose_penalty(project.chosen_design, _find_starts(project, evidence), aim).selection
    else:
        return replace(project, choice=None)
    progress(1.0, "Optimizing")
    model, choice = replace(model, threshold=threshold), replace(choice, structure=describe_structure(model))
    project = replace(project, model=model, choice=choice)
    # A formula may have no use for some rows with blanks.
    return replace(project, choice=replace(choice, digest=select_evidence(project).digest))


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


def _find_formula(line: Network, evidence: Samples, progress: Progress) -> FoundFormula | None:
    """The recommended formula for a number, unless it is a constant."""
    if evidence.classes or line.derived:
        return None
    findings = find_formulas(
        evidence, line.inputs, line.encoder, progress=lambda _, doing: progress(0, doing)
    )
    found, tested = findings.recommended, findings.tested
    if not find_variables(found.expression):
        return None
    model = FormulaModel.from_numbers(line.inputs, 0, [found.expression], line.encoder)
    is_relative = found.is_relative and bool((evidence.targets > 0).all() or (evidence.targets < 0).all())
    rows, constants = len(evidence), len(model.constants)
    if rows < min(2 * constants, constants + _SPARE_ROWS):
        return None  # Among so many forms, one is bound to pass through so few rows.
    if found.is_law:
        return FoundFormula(model, is_relative, 1 + constants / rows, found.is_complete)
    # A sum's terms were picked from many, on all the rows. Refitting its constants alone would flatter it.
    seen = tested.measure_losses(evaluate(found.expression, tested.columns)).mean()
    refitted = seen * (rows + constants) / (rows - constants)
    return FoundFormula(
        model, is_relative, max(1.0, findings.measure_losses(found).mean() / (refitted or 1.0))
    )
