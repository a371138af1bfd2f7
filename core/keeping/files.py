"""A project as a JSON file, and back, with every weight bit for bit."""

import math
import re
from dataclasses import fields, replace
from typing import Any

import numpy as np
from pydantic import ValidationError

from .. import limits
from ..challenges.challenge import Challenge
from ..errors import InputError
from ..expressions.curves import Constant, Curve
from ..expressions.tree import OPERATIONS, Call, Category, Expression, Number, Variable
from ..models.formula import FormulaModel
from ..models.graph import Graph
from ..models.model import Model
from ..models.network import Network
from ..models.power_sum import PowerSum
from ..project import Growth, Project
from ..shared_types import Array
from ..tables.encoding import Encoder
from ..tables.table import Column, Table
from .schema import (
    VERSION,
    SavedChallenge,
    SavedColumn,
    SavedCurve,
    SavedGrowth,
    SavedModel,
    SavedProject,
    SavedTable,
)

_CONVERTED = ("table", "center", "model", "curves", "challenge", "growth", "handout")
_AS_THEY_ARE = [field.name for field in fields(Project) if field.name not in _CONVERTED]
_ARITY = {"divide": 2, "power": 2, "max": 2, "min": 2, "fill": 2}
_DEEPEST = 64


def write_project(project: Project) -> bytes:
    return SavedProject.__pydantic_serializer__.to_json(_write_parts(project))


def _write_parts(project: Project) -> SavedProject:
    table, challenge, growth = project.table, project.challenge, project.growth
    return SavedProject.model_construct(
        format="boxscan",
        version=VERSION,
        table=SavedTable.model_construct(
            columns=list(map(_write_column, table.columns)),
            lines=table.lines.tolist(),
            forcing=_list_true(table.forcing),
        ),
        center=list(project.center.values()),
        model=_write_model(project.model),
        growth=growth and _write_growth(growth),
        curves=list(map(_write_curve, project.curves)),
        challenge=challenge and SavedChallenge(**{**vars(challenge), "curve": _write_curve(challenge.curve)}),
        handout=_write_parts(project.handout) if challenge and project.handout else None,
        **{name: getattr(project, name) for name in _AS_THEY_ARE},
    )


def require_savable(project: Project) -> None:
    """Refuse a project whose file couldn't be opened again. Only a very large table needs the real test."""
    table = project.table
    sizes = (
        26 * len(table) if c.is_numeric else 3 * len(table) + 6 * sum(map(len, c.values))
        for c in table.columns
    )
    if sum(sizes) > limits.CELLS:
        _require_modest(write_project(project), spare=2**20)


def read_project(data: bytes) -> Project:
    """Raises `InputError`, with the reason, for a file that is damaged, too new or past a limit."""
    _require_modest(data)
    try:
        saved = SavedProject.model_validate_json(data.removeprefix(b"\xef\xbb\xbf"))
        return _build_project(saved)
    except ValidationError as error:
        raise InputError(_explain(error)) from None
    except InputError as error:
        raise InputError(f"The project file is damaged. {error}") from None


def _require_modest(data: bytes, spare: int = 0) -> None:
    """Parsing takes memory for each value, so values are counted before any is parsed."""
    limits.require_at_most(len(data) + spare, limits.PROJECT_BYTES, "bytes as a project file")
    values = data.count(b",") + 8 * (data.count(b"[") + data.count(b"{"))
    limits.require_at_most(values + spare // 4, limits.CELLS + 2**20, "values in a project file")


def _explain(error: ValidationError) -> str:
    problems = {problem["loc"]: problem for problem in error.errors(include_url=False)}
    if () in problems or ("format",) in problems:
        return "This is not a boxscan project file, or it has been cut short."
    if isinstance(version := problems.get(("version",), {"input": None})["input"], int) and version > VERSION:
        return (
            f"This project has format version {version}, and the newest known is {VERSION}. Upgrade boxscan."
        )
    place, problem = next(iter(problems.items()))
    reason = re.sub("^Value error, ", "", problem["msg"])
    return f"The project file is damaged at {'.'.join(map(str, place))[:100]}: {reason}"


def _list_true(mask: Array) -> list[int]:
    indices: list[int] = np.flatnonzero(mask).tolist()
    return indices


def _write_column(column: Column) -> SavedColumn:
    # A blank number is NaN, which is written as null.
    values = {"numbers" if column.is_numeric else "texts": column.values.tolist()}
    return SavedColumn.model_construct(
        name=column.name,
        spellings=list(column.spellings.items()),
        date_order=column.date_order,
        place=column.place,
        markers=column.markers,
        **values,
    )


def _write_model(model: Model) -> SavedModel:
    saved = SavedModel(kind="power", parameters=model.parameters.tolist(), locked=_list_true(model.locked))
    saved.encodings, saved.threshold = list(model.encoder.encodings), model.threshold
    if isinstance(model, Network):
        saved.kind, saved.nodes = "network", list(model.graph.nodes)
        saved.derived = list(map(_write_expression, model.derived))
    elif isinstance(model, FormulaModel):
        saved.kind, saved.formulas = "formula", list(map(_write_expression, model.formulas))
        saved.constants = dict(zip(model.constants, model.starts, strict=True))
    return saved


def _write_growth(growth: Growth) -> SavedGrowth:
    return SavedGrowth(
        bumps=list(map(_write_expression, growth.bumps)),
        base=_write_model(growth.base) if growth.base else None,
    )


def _write_curve(curve: Curve) -> SavedCurve:
    return SavedCurve(
        left=_write_expression(curve.left),
        right=_write_expression(curve.right),
        label=curve.label,
        form=tuple(map(_write_expression, curve.form)),
        constants=list(curve.constants),
        color=curve.color,
    )


def _write_expression(expression: Expression) -> Any:
    if isinstance(expression, Call):
        return [expression.operation, *map(_write_expression, expression.arguments)]
    if isinstance(expression, Category):
        return [expression.index, expression.label]
    return expression.name if isinstance(expression, Variable) else float(expression.value)


def _read_expression(saved: Any, names: tuple[str, ...]) -> Expression:
    count = 0

    def read(part: Any, depth: int) -> Expression:
        nonlocal count
        limits.require_at_most(count := count + 1, 4 * limits.CURVE_CHARACTERS, "parts in a formula")
        match part:
            case str() if part in names:
                return Variable(part)
            case int() | float() if abs(part) < 1e308 and math.isfinite(part):
                return Number(float(part))
            case ["is", str(name), *pairs] if name in names and pairs:
                return Call("is", (Variable(name), *map(_read_category, pairs)))
            case [str(operation), *rest] if (
                operation in OPERATIONS.keys() - {"is"} and rest and depth < _DEEPEST
            ):
                if len(rest) == _ARITY.get(operation, 1) or operation in ("add", "multiply"):
                    return Call(operation, tuple(read(argument, depth + 1) for argument in rest))
        raise InputError("One of its formulas can't be read.")

    return read(saved, 0)


def _read_category(saved: Any) -> Category:
    match saved:
        case [int(index), str(label)] if abs(index) < 2**31:
            return Category(index, label)
    raise InputError("One of its formulas can't be read.")


def _read_curve(saved: SavedCurve, names: tuple[str, ...], target: str) -> Curve:
    label = saved.label[: limits.CURVE_CHARACTERS]
    constants = tuple(Constant(*constant) for constant in saved.constants)
    _require(bool(constants) == bool(saved.form), "One of its curves doesn't match its constants.")
    form = tuple(
        _read_expression(side, (*names, target, *(c.name for c in constants))) for side in saved.form
    )
    return Curve(
        _read_expression(saved.left, names), _read_expression(saved.right, names), label, form, constants
    )


def _read_mask(indices: list[int], length: int) -> Array:
    _require(max(indices, default=-1) < length, "It marks a row or weight that it doesn't have.")
    return np.isin(np.arange(length), indices)


def _require(condition: bool, reason: str) -> None:
    if not condition:
        raise InputError(reason)


def _read_model(saved: SavedModel, project: Project) -> Model:
    """A model for the table, roles and center of `project`."""
    inputs, parameters = project.roles.inputs, np.array(saved.parameters, float)
    common = (inputs, project.model.classes, parameters, _read_mask(saved.locked, len(parameters)))
    encoder = Encoder.of(saved.encodings)
    is_sound = all(
        project.table[name].is_numeric != encoder[at].is_category for at, name in enumerate(inputs)
    )
    _require(is_sound, "Its encoder doesn't match its table.")
    _require(saved.threshold == 0.5 or project.model.classes == 2, "It has a threshold, but not two classes.")
    if saved.kind == "power":
        return PowerSum(*common, encoder=encoder)
    if saved.kind == "formula":
        formulas = tuple(_read_expression(part, (*inputs, *saved.constants)) for part in saved.formulas)
        starts = tuple(saved.constants.values())
        return FormulaModel(
            *common, formulas, tuple(saved.constants), starts, encoder=encoder, threshold=saved.threshold
        )
    derived = tuple(_read_expression(formula, inputs) for formula in saved.derived)
    center = tuple(project.center.values())
    return Network(
        *common, Graph(tuple(saved.nodes)), center, derived, encoder=encoder, threshold=saved.threshold
    )


def _build_project(saved: SavedProject) -> Project:
    columns = tuple(
        Column(
            c.name,
            np.array(c.numbers or [], float) if c.texts is None else np.array(c.texts, object),
            dict(c.spellings),
            c.date_order if c.texts is None else None,
            c.place,
            c.markers,
        )
        for c in saved.table.columns
    )
    lines = np.array(saved.table.lines, int)
    table = Table(columns, lines, _read_mask(saved.table.forcing, len(lines)))
    # Starting a project checks the roles, the center and the design against the table.
    blank = Project.start(table, saved.roles, saved.design, center=saved.center)
    roles, names, classes = blank.roles, blank.columns, blank.model.classes
    _require(roles == saved.roles, "Its classes don't match its table.")
    _require({*saved.axes, *saved.slice_at} <= set(roles.inputs), "It plots a column that is no input.")
    _require(len(set(saved.axes)) == len(saved.axes), "It plots one column against itself.")
    if choice := saved.choice:
        trials = (choice.chosen, choice.baseline, *choice.trials)
        is_sound = all(
            len(t.misses) == len(choice.counts) == classes and 0 <= t.penalty <= 1e6 for t in trials
        )
        is_sound &= list(map(len, choice.confusion)) in ([], [classes] * classes)
        is_sound &= not choice.scores or (classes == 2 and tuple(map(len, choice.scores)) == choice.counts)
        is_sound &= choice.rows > 0
        _require(is_sound, "Its cross-validation figures don't match its classes.")
    model, growth = _read_model(saved.model, blank), None
    if saved.growth:
        bumps = tuple(_read_expression(bump, roles.inputs) for bump in saved.growth.bumps)
        growth = Growth(bumps, _read_model(saved.growth.base, blank) if saved.growth.base else None)
    challenge = None
    if saved.challenge:
        view = saved.challenge.view
        is_sound = len(view.anchor) == len(names) and len({*view.axes} & {*range(len(roles.inputs))}) == 2
        _require(is_sound and classes == 2 and view.size.min() > 0, "Its challenge doesn't fit its table.")
        challenge = Challenge(
            **{**dict(saved.challenge), "curve": _read_curve(saved.challenge.curve, names, roles.target)}
        )
    curves = tuple(
        replace(_read_curve(curve, names, roles.target), color=place if curve.color is None else curve.color)
        for place, curve in enumerate(saved.curves)
    )
    if handout := saved.handout:
        is_sound = handout.challenge is not None and handout.handout is None
        _require(
            is_sound and len(handout.roles.inputs) == len(roles.inputs), "Its handout is another table's."
        )
    kept = {name: getattr(saved, name) for name in _AS_THEY_ARE}
    return Project(
        table=table,
        center=blank.center,
        model=model,
        curves=curves,
        challenge=challenge,
        growth=growth,
        handout=_build_project(handout) if handout else None,
        **kept,
    )
