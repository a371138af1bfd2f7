"""boxscan explain"""

from argparse import Namespace

import numpy as np

from ..analysis.attribution import find_changes
from ..findings.explanations import (
    RowExplanation,
    describe_answer,
    describe_flips,
    describe_importance,
    explain_row,
    find_importance,
    format_change,
    list_parts,
    spell_input,
)
from ..project import Project
from ..trust import list_doubts
from .console import make_progress, note, print_json, say
from .projects import open_project

_BAR = 30  # characters


def run(options: Namespace) -> None:
    project = open_project(options.project)
    note(*list_doubts(project))
    explanation = None if options.row is None else explain_row(project, options.row - 1)
    if options.json:
        row = {"row": _list_row(project, explanation)} if explanation else {}
        print_json({"importance": find_importance(project, make_progress()), **row})
    elif explanation:
        say(
            describe_answer(project, explanation.attribution),
            *_draw_bars(project, list_parts(project, explanation), is_signed=True),
            *describe_flips(project, explanation),
        )
    else:
        say(describe_importance(project), *_draw_bars(project, find_importance(project, make_progress())))


def _draw_bars(project: Project, sizes: dict[str, float], *, is_signed: bool = False) -> list[str]:
    texts = [format_change(project, size, is_signed=is_signed) for size in sizes.values()]
    names, digits, largest = max(map(len, sizes)), max(map(len, texts)), max(map(abs, sizes.values())) or 1.0
    return [
        f"  {name:{names}}  {text:>{digits}}  {'█' * round(_BAR * abs(size) / largest)}".rstrip()
        for (name, size), text in zip(sizes.items(), texts, strict=True)
    ]


def _list_row(project: Project, explanation: RowExplanation) -> dict[str, object]:
    (point, attribution, flips), (inputs, labels) = explanation, (project.roles.inputs, project.roles.classes)

    def list_changes(other: np.ndarray) -> dict[str, object]:
        changed = np.flatnonzero(find_changes(point, other)).tolist()
        is_number = [project.model.encoder[at].kind == "number" for at in range(len(inputs))]
        return {
            inputs[at]: other[at] if is_number[at] else spell_input(project, at, other[at]) for at in changed
        }

    classes = dict(enumerate(labels))
    return {
        "prediction": classes.get(attribution.predicted) if labels else attribution.answer,
        "answer": attribution.answer,
        "average": attribution.usual,
        "parts": dict(zip(inputs, attribution.parts.tolist(), strict=True)),
        "flips": [{"change": list_changes(f.point), "prediction": classes.get(f.predicted)} for f in flips],
    }
