"""From a table and a few choices to a project, in the same way for the command line and for Python."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import get_args

from .errors import InputError
from .expressions.tree import find_variables
from .fitting.selection.model_selection import AimSetting
from .fitting.settings import Settings
from .models.formula import FormulaModel
from .project import Project
from .table_warnings import list_table_warnings
from .tables.guessing import guess_roles, require_trainable
from .tables.roles import Kind
from .tables.table import Table


def start_project(
    table: Table,
    target: str | None,
    *,
    title: str = "My table",
    inputs: Sequence[str] | None = None,
    kind: Kind | None = None,
    positive: str | None = None,
    design: str = "auto",
    aim: AimSetting | None = None,
    center: Sequence[float] | None = None,
    derived: Sequence[str] = (),
    held_out: float = 0.0,
    threshold: float | None = None,
    start: Mapping[str, float] | None = None,
    keep_outliers: bool = False,
    **settings: object,
) -> tuple[Project, tuple[str, ...]]:
    """A project that is ready to be optimized, and notes on how its table is used. None is the default."""
    _require_choice("aim", aim, get_args(AimSetting))
    _require_choice("kind", kind, ("classes", "number"))
    for name in settings:
        _require_choice("setting", name, [field.name for field in fields(Settings)])
    roles, notes = guess_roles(
        table, target=target, inputs=inputs, kind=kind, positive=positive, keep_outliers=keep_outliers
    )
    require_trainable(table, roles)
    project = Project.start(table, roles, design, title=title, aim=aim, center=center)
    if isinstance(project.model, FormulaModel) and inputs is None and center is None:
        # A typed formula names its own inputs.
        named = tuple(name for name in roles.inputs if name in find_variables(project.model.formulas[0]))
        project = Project.start(
            table, replace(roles, inputs=named or roles.inputs), design, title=title, aim=aim
        )
    if start:
        project = project.with_starts(start)
    project = project.with_settings(**{name: value for name, value in settings.items() if value is not None})
    project = replace(project, centered_axes=center is not None).with_held_out(held_out)
    for text in derived:
        project = project.with_derived(text)
    if threshold is not None:
        project = project.with_threshold(threshold)
    return project, (*notes, *list_table_warnings(project))


def _require_choice(what: str, value: object, choices: Sequence[str]) -> None:
    if value is not None and value not in choices:
        raise InputError(f"There is no {what} {value!r}. Use one of: {', '.join(choices)}.")
