"""boxscan fit"""

import time
from argparse import Namespace
from dataclasses import asdict, fields
from pathlib import Path

from ..findings.constants import describe_constants, list_constants, parse_starts
from ..fitting.driver import watch_by
from ..fitting.metrics import measure_recall_and_precision
from ..fitting.settings import Settings
from ..fitting.stopping import TITLES
from ..keeping.paths import require_free_path, save_project
from ..optimizing import optimize
from ..project import Project
from ..reports import describe_exponents, describe_fit, describe_incomplete_rows
from ..results import measure_fit
from ..starting import start_project
from ..trust import Accuracy, list_doubts, measure_cross_validated, measure_held_out
from .console import make_progress, note, note_list, print_json, read_file, say

_CHOICES = (
    "inputs",
    "kind",
    "positive",
    "design",
    "aim",
    "center",
    "derived",
    "held_out",
    "threshold",
    "keep_outliers",
)


def run(options: Namespace) -> None:
    if options.save:
        require_free_path(options.save)
    names = (*_CHOICES, *(field.name for field in fields(Settings)))
    reading = read_file(options)
    project, guesses = start_project(
        reading.table,
        options.target,
        title=Path(options.file).stem.encode(errors="replace").decode(),
        start=parse_starts(options.start),
        **{name: value for name, value in vars(options).items() if name in names},
    )
    note(*guesses)
    if any(name in project.roles.measured for name, _ in project.roles.set_aside):
        note("Use --keep-outliers to put wild values back.")
    incomplete = describe_incomplete_rows(project)
    note_list(f"Rows that are incomplete, and left out of training: {len(incomplete):,}", incomplete)
    progress, began = make_progress(), time.perf_counter()
    project, _ = optimize(project, progress=progress, watch=watch_by(progress))
    seconds = time.perf_counter() - began
    if options.save:
        save_project(project, options.save)
    note(*describe_exponents(project))
    if not options.json:
        say(*describe_fit(project), *describe_constants(project))
        return
    (training, held), choice = project.split, project.choice
    (mse, wrong), (held_mse, held_wrong) = measure_fit(project), measure_fit(project, held_out=True)
    assert project.outcome is not None
    stop, explanation = project.outcome.stop, project.outcome.explanation
    print_json(
        {
            "rows": len(training),
            "inputs": project.roles.inputs,
            "mse": mse,
            "misclassified": wrong,
            "stop": stop,
            "seconds": seconds,
            "explanation": f"{TITLES[stop]}. {explanation}",
            "design": project.chosen_design,
            "aim": project.chosen_aim,
            "classes": project.roles.classes,
            "cross_validated": choice
            and {
                "chosen": asdict(choice.chosen),
                "line": asdict(choice.baseline),
                **_list_figures(project, measure_cross_validated(project)),
            },
            "held_out": {
                "rows": len(held),
                "mse": held_mse,
                "misclassified": held_wrong,
                **_list_figures(project, measure_held_out(project)),
            }
            if len(held)
            else None,
            "constants": list_constants(project),
            "threshold": project.model.threshold if project.model.classes == 2 else None,
            "warnings": [
                *list_doubts(project),
                *reading.notes,
                *guesses,
                *incomplete,
                *describe_exponents(project),
            ],
        }
    )


def _list_figures(project: Project, accuracy: Accuracy | None) -> dict[str, object]:
    if accuracy is None:
        return {}
    figures: dict[str, object] = {"error": accuracy.error, "guessing": accuracy.guessing}
    if accuracy.confusion is not None:
        shares = zip(("recall", "precision"), measure_recall_and_precision(accuracy.confusion), strict=True)
        figures |= {key: dict(zip(project.roles.classes, own.tolist(), strict=False)) for key, own in shares}
    return figures if accuracy.auc is None else figures | {"auc": accuracy.auc}
