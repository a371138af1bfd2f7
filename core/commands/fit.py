"""boxscan fit"""

import time
from argparse import Namespace
from dataclasses import asdict, fields
from pathlib import Path

from ..fitting.driver import watch_by
from ..fitting.settings import Settings
from ..fitting.stopping import TITLES
from ..optimizing import optimize
from ..reports import describe_exponents, describe_fit, describe_incomplete_rows
from ..results import measure_fit
from ..starting import start_project
from .console import make_progress, note, note_list, print_json, read_file, say
from .projects import require_free_path, save_project

_CHOICES = ("inputs", "kind", "positive", "design", "aim", "center", "derived", "held_out")


def run(options: Namespace) -> None:
    if options.save:
        require_free_path(options.save)
    names = (*_CHOICES, *(field.name for field in fields(Settings)))
    project, guesses = start_project(
        read_file(options).table,
        options.target,
        title=Path(options.file).stem.encode(errors="replace").decode(),
        **{name: value for name, value in vars(options).items() if name in names},
    )
    note(*guesses)
    incomplete = describe_incomplete_rows(project)
    note_list(f"Rows that are incomplete, and left out of training: {len(incomplete):,}", incomplete)
    progress, began = make_progress(), time.perf_counter()
    project, finished = optimize(project, progress=progress, watch=watch_by(progress))
    seconds = time.perf_counter() - began
    if options.save:
        save_project(project, options.save)
    note(*describe_exponents(project))
    if not options.json:
        say(*describe_fit(project))
        return
    (training, held), choice = project.split, project.choice
    (mse, wrong), (held_mse, held_wrong) = measure_fit(project), measure_fit(project, held_out=True)
    explanation = project.outcome.explanation if project.outcome else ""
    print_json(
        {
            "rows": len(training),
            "inputs": project.roles.inputs,
            "mse": mse,
            "misclassified": wrong,
            "stop": finished.stop,
            "seconds": seconds,
            "explanation": f"{TITLES[finished.stop]}. {explanation}",
            "design": project.chosen_design,
            "aim": project.chosen_aim,
            "classes": project.roles.classes,
            "cross_validated": choice and {"chosen": asdict(choice.chosen), "line": asdict(choice.baseline)},
            "held_out": {"rows": len(held), "mse": held_mse, "misclassified": held_wrong}
            if len(held)
            else None,
            "warnings": [*guesses, *incomplete, *describe_exponents(project)],
        }
    )
