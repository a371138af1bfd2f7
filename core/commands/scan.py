"""boxscan scan"""

from argparse import Namespace
from dataclasses import replace

from ..errors import InputError
from ..findings.scans import describe_proof, describe_sweep, spell_place
from ..reports import count
from ..results import find_proof, find_scan
from ..scanning.contours import Contour
from ..scanning.proof import find_obstacle
from ..scanning.sweep import sweep_rows
from .console import make_progress, note, print_json, say
from .projects import open_project


def run(options: Namespace) -> None:
    project = replace(open_project(options.project), axes=())
    model, roles = project.model, project.roles
    if len(roles.inputs) < 2:
        raise InputError(
            f"A scan needs two inputs, and this project has only {roles.inputs[0]}. Try `formula`."
        )
    view = project.view()
    proof = None if find_obstacle(model, view) else find_proof(project, view, make_progress())
    islands = proof.islands if proof else ()
    found, specks = find_scan(project, view), [line for island in islands for line in island.lines]
    boundary = [*found.boundary, *specks]
    contours = [*found.contours, *(Contour(0.5, 0, line) for line in specks if model.classes == 2)]
    is_sweepable = model.classes and not model.encoder[0].is_category
    sweep = sweep_rows(model, project.samples, view) if is_sweepable else None
    ends = list(zip(sweep.moved.rows.tolist(), sweep.ends.tolist(), strict=True)) if sweep else []
    fixed = dict(list(model.encoder.decode(view.anchor, roles.inputs).items())[2:])
    if fixed:
        note(f"This is a slice at {spell_place(project, list(fixed), view.anchor[2 : len(roles.inputs)])}.")
    if options.json:
        print_json(
            {
                "axes": project.plotted,
                "view": [view.x, view.y],
                "categories": {
                    name: model.encoder[axis].categories
                    for axis, name in enumerate(project.plotted)
                    if model.encoder[axis].is_category
                },
                "slice": fixed,
                "boundary": [line.tolist() for line in boundary],
                "contours": [
                    {"level": contour.level, "points": contour.points.tolist()}
                    | ({"class": roles.classes[contour.output]} if model.classes > 2 else {})
                    for contour in contours
                ],
                "sweep": [{"row": row + 1, "x": x, "y": y} for row, (x, y) in ends],
                "inside_band": (sweep.inside_band + 1).tolist() if sweep else [],
                "unmet": (sweep.unmet + 1).tolist() if sweep else [],
                "proven": proof and proof.proven,
                "islands": [island.center for island in islands],
            }
        )
        return
    low, high = (spell_place(project, project.plotted, corner) for corner in zip(view.x, view.y, strict=True))
    say(f"From {low} to {high}")
    if model.classes:
        say(f"Boundary: {count(len(boundary), 'piece')}")
    for level in sorted({contour.level for contour in contours}):
        say(f"Contour {level:g}: {count(sum(contour.level == level for contour in contours), 'piece')}")
    if proof:
        say(*describe_proof(proof))
    if sweep:
        say(*describe_sweep(project, sweep))
        for name, end in zip(project.name_rows(sweep.moved.rows), sweep.ends, strict=True):
            say(f"  {name} stops at {spell_place(project, project.plotted, end)}")
