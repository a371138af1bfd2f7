"""`boxscan.inspect`: a `Result` for a model that was trained elsewhere."""

import os
import sys
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from .. import limits
from ..api import Result, Rows, keep_labels, listed, read_rows
from ..errors import InputError
from ..keeping.disk import read_bytes
from ..project import Project
from ..reports import describe_errors, describe_task
from ..results import find_readout
from ..tables.frames import from_frame, name_column, to_frame
from ..tables.reading import ReadOptions
from ..tables.roles import Kind
from .foreign import Call, Foreign
from .imitating import imitate
from .opening import Opened, open_model


def inspect(
    model: Any,
    table: Rows,
    target: Any = None,
    *,
    inputs: Iterable[Hashable] | None = None,
    classes: Iterable[Hashable] | None = None,
    kind: Kind | None = None,
) -> "Inspection":
    """Open a fitted scikit-learn estimator, a PyTorch module, an ONNX model, or a function of a DataFrame.

    `table` holds rows that the model accepts. `target` names the column of true answers, or is those answers.
    For a model that doesn't say so itself, `inputs` lists its columns and `classes` its classes, both in its
    order, and `kind` is "classes" or "number".
    """
    if kind not in (None, "classes", "number"):
        raise InputError(f"There is no kind {kind!r}. Use one of: classes, number.")
    foreign = _describe(model, _is_matrix(table))
    frame, notes = _read(foreign, table)
    if _is_matrix(table):
        foreign = replace(foreign, goes_by_position=False)  # A matrix has no other order to mistake.
    if getattr(target, "ndim", 0) or isinstance(target, list):
        frame, target = _append_target(frame, target)
    opened = open_model(
        foreign,
        from_frame(frame),
        None if target is None else name_column(target),
        frame=frame,
        inputs=None if inputs is None else list(map(name_column, listed(inputs))),
        kind=kind,
        classes=None if classes is None else list(classes),
    )
    project, meaning = opened.project, opened.box.meaning
    # A class is answered as the table has it, or else as the model does.
    labels = dict(zip(meaning.classes, meaning.labels, strict=False))
    labels |= {} if classes is None else dict(zip(meaning.classes, classes, strict=False))
    labels |= {} if target is None else keep_labels(project, frame)
    result = BlackBoxInspection if opened.gap is None else Inspection
    return result(project, (*notes, *opened.notes), labels, _describe_origin(opened), target is not None)


@dataclass(frozen=True, eq=False, repr=False)
class Inspection(Result):
    """A model from elsewhere. `origin` says how it came in. A plain network is now one of boxscan's own."""

    origin: str = ""
    _has_target: bool = True

    @property
    def is_whole(self) -> bool:
        """Whether its weights are here, so that it can be drawn, edited, proven and saved."""
        return True

    def imitate(self, design: str = "auto", *, seed: int = 0) -> Result:
        """A model of boxscan's own, trained on this one's answers. Its notes say how well they agree.

        `design` is any that `fit` takes, or "formula" for the one that the search recommends.
        """
        project, agreement = imitate(self.project, design, seed)
        return Result(project, (agreement,), self._labels)

    def __repr__(self) -> str:
        project = self.project
        lines = [describe_task(project), self.origin]
        lines += [f"On these rows: {describe_errors(project)}"] if self._has_target else []
        return "\n".join([*lines, find_readout(project).text, *self.notes])

    def _plotting(self, x: Hashable, y: Hashable) -> Project:
        """By default the axes are the inputs that the model leans on most, whatever the table suggests."""
        project, inputs = self.project, self.project.roles.inputs
        if len(inputs) > 2 and None in (x, y):
            project = replace(project, axes=tuple(sorted(self.importance.index[:2], key=inputs.index)))
        return Result(project)._plotting(x, y)


class BlackBoxInspection(Inspection):
    """A model of which only the answers are known."""

    @property
    def is_whole(self) -> bool:
        return False

    def show(self) -> str:
        """The dashboard can't run other people's code, so this opens an imitation and says how close."""
        imitation = self.imitate()
        print(*imitation.notes, file=sys.stderr)
        return imitation.show()

    def with_threshold(self, threshold: float) -> Result:
        return replace(self, project=replace(self.project.with_threshold(threshold), refits=False))

    def add_rows(self, rows: Rows) -> NoReturn:
        self._refuse("optimized")

    def plot_network(self) -> NoReturn:
        self._refuse("drawn as a network")

    def save(self, path: str | os.PathLike[str]) -> NoReturn:
        self._refuse("saved")

    def _refuse(self, done: str) -> NoReturn:
        raise InputError(
            f"boxscan has this {self.project.title}'s answers and not its weights, so it can't be {done}. "
            "imitate() gives a close copy that can."
        )


def _describe(model: Any, takes_matrix: bool) -> Foreign:
    """A library is loaded only for a model that comes from it, and which has therefore loaded it already."""
    homes = {base.__module__.partition(".")[0] for base in type(model).__mro__}
    if isinstance(model, type):
        raise InputError(f"{model.__name__} is a class. Pass a model that has been fitted.")
    if isinstance(model, str | os.PathLike | bytes) or homes & {"onnx", "onnxruntime"}:
        return _describe_onnx(model)
    if "torch" in homes and hasattr(model, "named_modules"):
        from .torch_modules import describe_module

        return describe_module(model)
    if "sklearn" in homes:
        from .sklearn_models import describe_estimator

        return describe_estimator(model)
    answer = next(
        (getattr(model, name) for name in ("predict", "predict_proba") if hasattr(model, name)), model
    )
    if not callable(answer):
        raise InputError(
            f"This {type(model).__name__} is no model. Pass a fitted estimator, a PyTorch module, "
            "an ONNX model or a function of a DataFrame, and then the table."
        )

    def calling(function: Callable[[Any], Any]) -> Call:
        """It gets rows in the shape that the person gave them."""
        return (lambda frame: function(frame.to_numpy())) if takes_matrix else function

    labels = getattr(model, "classes_", None)
    return Foreign(
        "function" if answer is model else type(model).__name__,
        calling(answer),
        [("probabilities", calling(model.predict_proba))] if hasattr(model, "predict_proba") else [],
        labels=None if labels is None else np.asarray(labels).tolist(),
        goes_by_position=False,
    )


def _describe_onnx(model: Any) -> Foreign:
    from .onnx_models import describe_graph, describe_session, parse_model

    if isinstance(model, str | os.PathLike):
        return describe_graph(
            parse_model(read_bytes(os.fspath(model), limits.PROJECT_BYTES)), Path(model).parent
        )
    if isinstance(model, bytes):
        return describe_graph(parse_model(model))
    return describe_session(model) if hasattr(model, "get_inputs") else describe_graph(model)


def _read(foreign: Foreign, table: Any) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The rows, and notes on reading a file. A DataFrame stays as it is: the model expects it so."""
    if isinstance(table, pd.DataFrame):
        return table, ()
    if _is_matrix(table):
        rows = _to_array(table)
        rows = rows[:, None] if rows.ndim == 1 else rows
        if rows.ndim != 2:
            raise InputError(f"The rows must be a table or a matrix, not an array of shape {rows.shape}.")
        is_named = foreign.columns is not None and len(foreign.columns) == rows.shape[1]
        names = foreign.columns if is_named else [f"x{at + 1}" for at in range(rows.shape[1])]
        return pd.DataFrame(rows, columns=names).infer_objects(), ()
    frame, reading = read_rows(table, ReadOptions())
    return (to_frame(reading.table), reading.notes) if frame is None else (frame, ())


def _append_target(frame: pd.DataFrame, target: Any) -> tuple[pd.DataFrame, Hashable]:
    """One table of X and y, and the name of y in it."""
    target = target.squeeze(axis=1) if isinstance(target, pd.DataFrame) else target
    truths = target if isinstance(target, pd.Series) else pd.Series(_to_array(target).ravel())
    if len(truths) != len(frame):
        raise InputError(f"The table has {len(frame):,} rows, and the target {len(truths):,} values.")
    name = "target" if truths.name is None else truths.name
    if name in frame.columns and not frame[name].equals(truths.set_axis(frame.index)):
        name = f"true {name}"
    frame = frame.copy()
    frame[name] = truths.set_axis(frame.index)
    return frame, name


def _is_matrix(table: Any) -> bool:
    return hasattr(table, "ndim") and not isinstance(table, pd.DataFrame | pd.Series)


def _to_array(values: Any) -> Any:
    if hasattr(values, "detach"):
        return values.detach().cpu().numpy()
    return values.toarray() if hasattr(values, "toarray") else np.asarray(values)


def _describe_origin(opened: Opened) -> str:
    project = opened.project
    if opened.gap is not None:
        return (
            f"This {project.title} is imported whole, as {project.design}. "
            f"On and near the rows it is within {max(opened.gap, 1e-15):.0e} of the original."
        )
    origin = f"This {project.title} is seen only through its answers."
    return f"{origin} It can't be imported whole. {opened.obstacle}" if opened.obstacle else origin
