"""boxscan fit"""

import time
from argparse import Namespace
from dataclasses import asdict, fields, replace
from pathlib import Path

from ..fitting.driver import watch_by
from ..fitting.settings import Settings
from ..fitting.stopping import TITLES, format_mse
from ..optimizing import optimize
from ..project import Project
from ..reports import count, describe_design, describe_exponents, describe_incomplete_rows
from ..results import measure_fit
from ..tables.guessing import guess_roles, require_trainable
from ..trust import describe_trust
from .console import make_progress, note, note_list, print_json, read_file, say
from .projects import require_free_path, save_project


def run(options: Namespace) -> None:
    if options.save:
        require_free_path(options.save)
    project = _start(options)
    progress, began = make_progress(), time.perf_counter()
    project, finished = optimize(project, progress=progress, watch=watch_by(progress))
    seconds = time.perf_counter() - began
    if options.save:
        save_project(project, options.save)
    note(*describe_exponents(project))
    training, held = project.split
    (mse, wrong), (held_mse, held_wrong) = measure_fit(project), measure_fit(project, held_out=True)
    outcome = f"{TITLES[finished.stop]}. {project.outcome.explanation if project.outcome else ''}"
    if options.json:
        choice = project.choice
        print_json(
            {
                "rows": len(training),
                "inputs": project.roles.inputs,
                "mse": mse,
                "misclassified": wrong,
                "stop": finished.stop,
                "seconds": seconds,
                "explanation": outcome,
                "design": project.chosen_design,
                "aim": project.chosen_aim,
                "classes": project.roles.classes,
                "cross_validated": choice
                and {"chosen": asdict(choice.chosen), "line": asdict(choice.baseline)},
                "held_out": {"rows": len(held), "mse": held_mse, "misclassified": held_wrong}
                if len(held)
                else None,
            }
        )
        return
    say(
        f"{project.roles.target} from {', '.join(project.roles.inputs)}, on {count(len(training), 'row')}",
        f"Design: {describe_design(project)}. Aim: {project.chosen_aim}.",
        f"{_describe_errors(mse, wrong)}, in {seconds:.3g} s",
        *[f"Held out, {count(len(held), 'row')}: {_describe_errors(held_mse, held_wrong)}"] * bool(len(held)),
        outcome,
        *describe_trust(project),
    )


def _describe_errors(mse: float, wrong: int | None) -> str:
    return f"MSE {mse:.6g}" if wrong is None else f"MSE {format_mse(mse)}, {count(wrong, 'row')} wrong"


def _start(options: Namespace) -> Project:
    table = read_file(options).table
    roles, notes = guess_roles(
        table, target=options.target, inputs=options.inputs, kind=options.kind, positive=options.positive
    )
    note(*notes)
    require_trainable(table, roles)
    title = Path(options.file).stem.encode(errors="replace").decode()
    project = Project.start(table, roles, options.design, title=title, aim=options.aim, center=options.center)
    incomplete = describe_incomplete_rows(project)
    note_list(f"Rows that are incomplete, and left out of training: {len(incomplete):,}", incomplete)
    knobs = {field.name: getattr(options, field.name, None) for field in fields(Settings)}
    project = project.with_settings(**{name: value for name, value in knobs.items() if value is not None})
    project = replace(project, centered_axes=options.center is not None).with_held_out(options.held_out)
    for text in options.derived:
        project = project.with_derived(text)
    return project
