"""A project's sweep, and sentences about it and the proof, for the page and the command line alike."""

import math
from collections.abc import Iterable, Sequence

from ..caching import remember
from ..project import Project
from ..reports import count, list_rows
from ..scanning.proof import Proof
from ..scanning.sweep import Sweep, sweep_rows
from ..scanning.view import View

_MOST_DRAWN = 300


def find_sweep(project: Project, view: View, along: int, threshold: float) -> Sweep:
    """Of as many rows as a plot can show."""
    model, samples = project.model, project.samples
    return remember(
        ("sweep", model.digest, samples.digest, hash(samples.rows.tobytes()), view, along, threshold),
        lambda: sweep_rows(model, samples, view, along=along, threshold=threshold, most=_MOST_DRAWN),
    )


def spell_place(project: Project, names: Sequence[str], values: Iterable[float]) -> str:
    """Such as "Pounds = 150.2, Sex = F"."""
    pairs = zip(names, values, strict=True)
    return ", ".join(f"{name} = {project.get_encoding(name).spell_briefly(value)}" for name, value in pairs)


def describe_sweep(project: Project, sweep: Sweep) -> list[str]:
    lines = [f"{count(len(sweep.moved), 'row')} slid and stopped."]
    if len(project.roles.inputs) > 2:
        lines.insert(0, "Each row is first put in this slice.")
    if len(sweep.inside_band):
        lines.append(f"Not that sure to begin with: {list_rows(project, sweep.inside_band, 4)}.")
    if len(sweep.unmet):
        lines.append(f"Still sure at the edge of the view: {list_rows(project, sweep.unmet, 4)}.")
    if len(sweep.skipped):
        lines.append(f"Not tried: {count(len(sweep.skipped), 'other row')}.")
    return lines


def describe_proof(proof: Proof) -> list[str]:
    # Rounded down, so that nothing unproven is claimed.
    lines = [f"{math.floor(proof.proven * 1e4) / 100:g}% of the view is proven to hold no boundary."]
    if len(proof.unresolved):
        lines.append("In parts of the rest the work ran out.")
    elif proof.proven < 1:
        lines.append("The rest is a thin strip along the boundary.")
    if proof.islands:
        lines.append(f"Found {count(len(proof.islands), 'piece')} of boundary too small for the grid.")
    return lines
