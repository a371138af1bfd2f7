"""What `import boxscan` offers: DataFrames in, and DataFrames and Altair charts out."""

import os
import textwrap
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from . import limits
from .charts.diagram import draw_diagram
from .charts.explanations import draw_effects, name_effect
from .charts.figure import Figure
from .charts.plot import draw_plot
from .errors import InputError
from .examples import EXAMPLES, load_example
from .findings.constants import list_constants
from .findings.explanations import find_effects, find_importance
from .findings.formulas import FormulaChoice
from .fitting.selection.model_selection import AimSetting
from .keeping.disk import read_bytes
from .keeping.paths import load_project, save_project
from .models.network import Network
from .optimizing import optimize
from .predicting import expect_inputs, predict_table
from .project import Project
from .reports import describe_fit
from .results import find_readout, find_scan
from .session.handover import show_project
from .starting import start_project
from .tables.dates import DateOrder
from .tables.frames import from_frame, name_column, read_frame, to_frame, to_series
from .tables.guessing import find_column
from .tables.reading import Reading, ReadOptions, read_table

if TYPE_CHECKING:
    import altair as alt

Rows: TypeAlias = pd.DataFrame | Mapping[Any, Any] | Sequence[Mapping[Any, Any]] | str | os.PathLike[str]
"""A DataFrame, the columns or records that make one, or the path of a table file."""

_TITLE_CHARACTERS = 95
_EFFECT_SIZE = (200, 140)
_DIAGRAM_SIZE = (720, 400)  # pixels


def fit(
    table: Rows,
    target: Hashable = None,
    *,
    inputs: Iterable[Hashable] | None = None,
    design: str = "auto",
    aim: AimSetting | None = None,
    seed: int = 0,
    held_out: float = 0.0,
    positive: object = None,
    date_order: DateOrder | None = None,
    **options: Any,
) -> "Result":
    """Learn the column `target` from `inputs`, by default every usable column.

    The other options are those of `boxscan fit`, such as `kind`, `center`, `derived`, `optimizer` and `rate`.
    """
    frame, reading = read_rows(table, ReadOptions(date_order=date_order))
    unit = "Line" if frame is None else "Row"
    notes = (*reading.notes, *(f"{unit} {line} is left out: {reason}." for line, reason in reading.skipped))
    if isinstance(table, str | os.PathLike):
        options.setdefault("title", Path(table).stem)
    project, guesses = start_project(
        reading.table,
        None if target is None else name_column(target),
        inputs=None if inputs is None else list(map(name_column, listed(inputs))),
        positive=None if positive is None else str(positive),
        design=design,
        aim=aim,
        seed=seed,
        held_out=held_out,
        **options,
    )
    return Result(optimize(project)[0], (*notes, *guesses), keep_labels(project, frame))


def example(name: str = "cubic") -> "Result":
    """One of the dashboard's examples, optimized."""
    if name not in EXAMPLES:
        raise InputError(f"There is no example {name!r}. Use one of: {', '.join(EXAMPLES)}.")
    return Result(optimize(load_example(name))[0])


def load(path: str | os.PathLike[str]) -> "Result":
    """A project file, as the dashboard, the command line or `Result.save` wrote it."""
    return Result(*load_project(os.fspath(path)))


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A fitted `project`, with `notes` on how its table was read. Nothing changes it."""

    project: Project
    notes: tuple[str, ...] = ()
    _labels: Mapping[str, object] = field(default_factory=dict)

    @property
    def table(self) -> pd.DataFrame:
        return to_frame(self.project.table)

    @property
    def formula(self) -> "Formula":
        """The recommended formula."""
        readout = find_readout(self.project)
        if not all(rule.formula for rule in readout.rules):
            raise InputError(readout.text)
        return Formula(self.project, readout, self._labels)

    @property
    def formulas(self) -> list["Formula"]:
        """The choice of formulas, shortest first."""
        return self.formula.list_all()

    @property
    def constants(self) -> pd.DataFrame:
        """If the model is a formula, the `value` and `standard_error` of each constant."""
        columns = ["value", "standard_error"]
        return pd.DataFrame.from_dict(list_constants(self.project), "index", float, columns)

    @property
    def importance(self) -> pd.Series:
        """By input, largest first: the mean change in the answer when a row takes it from another row."""
        return pd.Series(find_importance(self.project), name="importance")

    def with_threshold(self, threshold: float) -> "Result":
        """Predicting the second class wherever its probability is above `threshold`."""
        project = self.project.with_threshold(threshold)
        return replace(self, project=optimize(project)[0] if project.is_due else project)

    def predict(self, rows: Rows) -> pd.DataFrame:
        """The answers, on the index of `rows`. Inputs are matched by name, and other columns are ignored."""
        roles = self.project.roles
        frame, reading = read_rows(rows, expect_inputs(self.project))
        table, answered = reading.table, predict_table(self.project, reading)
        answers = {column.name: pd.Series(column.values) for column in answered.columns[len(table.columns) :]}
        if roles.classes:
            labels = {**keep_labels(self.project, None), **self._labels}
            answers["prediction"] = answers["prediction"].map(labels)
        return pd.DataFrame(answers).set_axis(range(len(table)) if frame is None else frame.index)

    def add_rows(self, rows: Rows) -> "Result":
        """Re-optimized with these rows, which are to be met, just as clicks on the plot are."""
        roles, reading = self.project.roles, read_rows(rows, expect_inputs(self.project))[1]
        given = reading.table
        for fault in reading.faults:
            raise InputError(f"Row {fault.row + 1} can't be added: {fault.reason}.")
        for name in (*roles.inputs, roles.target):
            find_column(given, name)
        cells = {
            find_column(self.project.table, column.name).name: column.values.tolist()
            for column in given.columns
        }
        added = [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]
        return replace(self, project=optimize(replace(self.project.with_rows(added), refits=True))[0])

    def boundary(self, x: Hashable = None, y: Hashable = None) -> pd.DataFrame:
        """The points at which the predicted class changes, in order along each `piece`."""
        project = self._plotting(x, y)
        if not project.has_boundary:
            raise InputError("A boundary needs classes and at least two inputs. Try plot() or formula.")
        pieces = find_scan(project, project.view(), levels=()).boundary
        points = pd.DataFrame(np.concatenate([np.empty((0, 2)), *pieces]), columns=list(project.plotted))
        numbers = np.repeat(np.arange(len(pieces)), [len(piece) for piece in pieces])
        points.insert(0, "piece", numbers, allow_duplicates=True)
        return points

    def plot(self, x: Hashable = None, y: Hashable = None, curves: Iterable[str] = ()) -> "alt.LayerChart":
        """The rows and the model over two inputs, with reference `curves` such as "y = x + 1"."""
        project = self._plotting(x, y)
        for text in listed(curves):
            project = project.with_curve(text)
        return _to_chart(draw_plot(project))

    def plot_effects(self, most: int = 12) -> "alt.ConcatChart":
        """A small plot of the mean answer along each of the `most` important inputs."""
        import altair as alt

        figures = draw_effects(self.project, find_effects(self.project, max(1, most)))
        charts = (_to_chart(figure, *_EFFECT_SIZE) for figure in figures)
        return alt.concat(*charts, columns=3, title=f"Effect on the {name_effect(self.project)}")

    def plot_network(self) -> "alt.LayerChart":
        model = self.project.model
        if not isinstance(model, Network):
            raise InputError("This model has no layers to draw. See its formula.")
        return _to_chart(draw_diagram(model, _DIAGRAM_SIZE[1]), *_DIAGRAM_SIZE)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a project file. It replaces a project file, and no other kind."""
        save_project(self.project, os.fspath(path))

    def show(self) -> str:
        """Go on in the dashboard, which runs apart from this program. The result is its address."""
        return show_project(self.project)

    def __repr__(self) -> str:
        return "\n".join([*describe_fit(self.project), find_readout(self.project).text, *self.notes])

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """For Jupyter: the plot, under the error and the formula."""
        import altair as alt

        text = repr(self)
        first, *rest = (part for line in text.splitlines() for part in textwrap.wrap(line, _TITLE_CHARACTERS))
        title = alt.Title(first, subtitle=rest, anchor="start", subtitleFontSize=12, subtitleLineHeight=17)
        bundle = alt.vconcat(self.plot(), title=title)._repr_mimebundle_(**options)
        data, *metadata = bundle if isinstance(bundle, tuple) else (bundle,)
        return {**(data or {}), "text/plain": text}, *(metadata or [{}])

    def _plotting(self, x: Hashable, y: Hashable) -> Project:
        """The project with these inputs on its axes. An axis that isn't named keeps its input, if it can."""
        project, inputs = self.project, self.project.roles.inputs
        named = [None if at is None else find_column(project.table, name_column(at)).name for at in (x, y)]
        if len(inputs) == 1 and all(
            name in (None, own) for name, own in zip(named, project.plotted, strict=True)
        ):
            return project
        chosen = [name for name in named if name is not None]
        if not set(chosen) <= set(inputs) or len(set(chosen)) < len(chosen):
            raise InputError(f"x and y must be two different inputs, out of: {', '.join(inputs)}.")
        spare = (name for name in project.plotted if name not in chosen)
        return replace(project, axes=tuple(name or next(spare) for name in named))


@dataclass(frozen=True, eq=False, repr=False)
class Formula(FormulaChoice):
    """A formula as it is printed, with its exports: `latex`, `python`, `excel` and `desmos`."""

    _labels: Mapping[str, object] = field(default_factory=dict)

    def predict(self, rows: Rows) -> pd.DataFrame:
        """As `Result.predict`, but with no probabilities."""
        printed = replace(self.project, model=self.build_model())
        answers = Result(printed, (), self._labels).predict(rows)
        return answers.drop(columns=[f"p_{label}" for label in self.project.roles.classes])

    def fit(self) -> Result:
        """A result with this formula as its model, and its numbers fitted to the rows."""
        return Result(optimize(self.adopt())[0], (), self._labels)


def read_rows(rows: Rows, options: ReadOptions) -> tuple[pd.DataFrame | None, Reading]:
    """The DataFrame, unless `rows` is a file, and how it was read."""
    if isinstance(rows, str | os.PathLike):
        return None, read_table(read_bytes(os.fspath(rows), limits.FILE_BYTES), options)
    is_one_row = isinstance(rows, pd.Series) or (
        isinstance(rows, Mapping) and all(map(pd.api.types.is_scalar, rows.values()))
    )
    try:
        frame = pd.DataFrame([rows] if is_one_row else rows)
    except (TypeError, ValueError) as error:
        raise InputError(f"A table is a DataFrame or the path of a file ({error})") from None
    return frame, read_frame(frame, options)


def keep_labels(project: Project, frame: pd.DataFrame | None) -> dict[str, object]:
    """Each class as the table has it, so that a prediction equals the value that it predicts."""
    table, target = project.table, project.roles.target
    if not project.roles.classes:
        return {}
    values = to_series(table[target]) if frame is None else frame.iloc[:, table.names.index(target)]
    labels = table[target].labels if frame is None else from_frame(values.to_frame(target))[target].labels
    return {label: value for label, value in zip(labels, values, strict=True) if label}


def listed(given: Iterable[Any]) -> list[Any]:
    return [given] if isinstance(given, str) else list(given)


def _to_chart(figure: Figure, *size: int) -> "alt.LayerChart":
    from .charts.spec import to_chart  # Altair takes a while to load.

    return to_chart(figure, *size)
