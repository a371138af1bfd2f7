"""An ONNX file as a project, by reading its weights. Nothing in the file is ever run."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..project import Project
from ..tables.roles import Kind
from ..tables.table import Table
from .onnx_models import describe_weights, parse_model
from .opening import open_model


def import_onnx(
    data: bytes,
    table: Table,
    target: str,
    *,
    title: str,
    folder: Path | None = None,
    inputs: Sequence[str] | None = None,
    kind: Kind | None = None,
    classes: Sequence[str] | None = None,
) -> tuple[Project, tuple[str, ...]]:
    """The project, and notes on what was assumed. Weights in other files are read only from a `folder`."""
    model = parse_model(data)
    try:
        foreign = describe_weights(model, folder)
    except InputError as error:
        raise _refuse(str(error)) from None
    opened = open_model(foreign, table, target, inputs=inputs, kind=kind, classes=classes)
    if opened.gap is None:
        raise _refuse(opened.obstacle)
    return replace(opened.project, title=title), opened.notes


def _refuse(reason: str) -> InputError:
    return InputError(
        f"This model can't be imported. {reason} "
        "In Python, boxscan.inspect scans any model, and can imitate it."
    )
