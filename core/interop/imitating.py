"""Training one of our own models on another's answers."""

from dataclasses import replace

import numpy as np

from ..findings.formulas import FormulaChoice
from ..formulas.readout import format_agreement
from ..optimizing import optimize
from ..project import Project
from ..results import find_readout
from ..shared_types import Array
from ..starting import start_project
from ..tables.table import Table
from .black_box import draw_nearby

ROWS = 2_000
"""The size of an imitation's table: enough to pin a boundary down, and few enough for quick clicks."""
_TEST_POINTS = 5_000


def imitate(original: Project, design: str = "auto", seed: int = 0) -> tuple[Project, str]:
    """An ordinary project whose table holds the original's answers, and a sentence on how well they agree."""
    model, roles, rows = original.model, original.roles, original.samples.inputs
    kept = rows[np.sort(np.random.default_rng(seed).permutation(len(rows))[: ROWS // 2])]
    nearby = draw_nearby(rows, model.encoder, ROWS - len(kept) + _TEST_POINTS, seed + 1)
    table = _tabulate(original, np.vstack([kept, nearby[_TEST_POINTS:]]))
    project, _ = start_project(
        table,
        roles.target,
        inputs=roles.inputs,
        kind=roles.kind,
        positive=roles.classes[1] if len(roles.classes) == 2 else None,
        design="auto" if design == "formula" else design,
        seed=seed,
    )
    project = optimize(replace(project, axes=original.axes))[0]
    if design == "formula":
        project = optimize(FormulaChoice(project, find_readout(project)).adopt())[0]
    near, on = (
        format_agreement(
            _measure_agreement(project, _tabulate(original, points)), is_number=not model.classes
        )
        for points in (nearby[:_TEST_POINTS], rows)
    )
    return replace(project, title=f"Imitation of {original.title} (agreement {near})"), (
        f"This only imitates the {original.title}: it was trained on its answers at {len(table):,} points. "
        f"Agreement: {near} on new points near the table's rows, and {on} on the rows."
    )


def _tabulate(original: Project, points: Array) -> Table:
    """The `points` at which the model has an answer, with that answer."""
    model, roles = original.model, original.roles
    answers = model.predict(points)
    is_answered = answers >= 0 if model.classes else np.isfinite(answers)
    points, answers = points[is_answered], answers[is_answered]
    columns = []
    for at, name in enumerate(roles.inputs):
        like, encoding = original.table[name], model.encoder[at]
        values = like.convert(map(encoding.decode, points[:, at].tolist()))
        columns.append(replace(like, values=values))
    target = original.table[roles.target]
    values = target.convert(np.array(roles.classes)[answers].tolist()) if model.classes else answers
    return Table(
        (*columns, replace(target, values=values)), np.zeros(len(points), int), np.zeros(len(points), bool)
    )


def _measure_agreement(project: Project, table: Table) -> float:
    """The share of `table`'s classes that the project's model gives, or its R² on the numbers."""
    model, roles = project.model, project.roles
    answers, target = model.predict(model.encoder.encode(table, roles.inputs)), table[roles.target]
    if model.classes:
        return float((np.array([*roles.classes, ""], object)[answers] == target.labels).mean())
    misses = np.nan_to_num(answers, nan=target.values.mean()) - target.values
    return float(1 - np.mean(misses**2) / (target.values.var() or 1.0))
