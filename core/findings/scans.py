"""Sentences about a sweep and a proof, for the page and the command line alike."""

import math

from ..project import Project
from ..reports import count, list_rows
from ..scanning.proof import Proof
from ..scanning.sweep import Sweep


def describe_sweep(project: Project, sweep: Sweep) -> list[str]:
    lines = [f"{count(len(sweep.moved), 'row')} slid until the model began to doubt, and stopped there."]
    if len(project.roles.inputs) > 2:
        lines.insert(0, "Each row is first put in this slice.")
    if len(sweep.inside_band):
        lines.append(f"In doubt or wrong from the start: {list_rows(project, sweep.inside_band, 4)}.")
    if len(sweep.unmet):
        lines.append(f"Never in doubt within the view: {list_rows(project, sweep.unmet, 4)}.")
    if len(sweep.skipped):
        lines.append(f"Not slid: {count(len(sweep.skipped), 'other row')}.")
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
