"""boxscan scan"""

from argparse import Namespace
from dataclasses import replace

from ..errors import InputError
from ..findings.scans import describe_proof, describe_sweep
from ..models.predictor import Boundable
from ..reports import count
from ..results import find_proof, find_scan
from ..scanning.contours import Contour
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
    is_provable = model.classes and isinstance(model, Boundable)
    proof = find_proof(project, view, make_progress()) if is_provable else None
    islands = proof.islands if proof else ()
    found, specks = find_scan(project, view), [line for island in islands for line in island.lines]
    boundary = [*found.boundary, *specks]
    contours = [*found.contours, *(Contour(0.5, 0, line) for line in specks if model.classes == 2)]
    sweep = sweep_rows(model, project.samples, view) if model.classes else None
    ends = list(zip(sweep.moved.rows.tolist(), sweep.ends.tolist(), strict=True)) if sweep else []
    fixed = dict(zip(roles.inputs[2:], view.anchor[2:], strict=False))
    if fixed:
        note("This is a slice at " + ", ".join(f"{name} = {value:g}" for name, value in fixed.items()) + ".")
    if options.json:
        print_json(
            {
                "axes": project.plotted,
                "view": [view.x, view.y],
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
    across, up = project.plotted
    say(f"{across} from {view.x[0]:g} to {view.x[1]:g}, {up} from {view.y[0]:g} to {view.y[1]:g}")
    if model.classes:
        say(f"Boundary: {count(len(boundary), 'piece')}")
    for level in sorted({contour.level for contour in contours}):
        say(f"Contour {level:g}: {count(sum(contour.level == level for contour in contours), 'piece')}")
    if proof:
        say(*describe_proof(proof))
    if sweep:
        say(*describe_sweep(project, sweep))
        for name, (_, (x, y)) in zip(project.name_rows(sweep.moved.rows), ends, strict=True):
            say(f"  {name} stops at {across} = {x:.6g}, {up} = {y:.6g}")
