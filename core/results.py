"""What follows from a project: its scan, formula, proof and fan, each computed once."""

from dataclasses import dataclass, replace

import numpy as np

from .analysis.ensemble import Ensemble, fit_ensemble
from .caching import remember
from .expressions.curves import Curve
from .fitting.metrics import find_wrong, measure_mse
from .formulas.readout import Readout, read_formula
from .models.model import Model
from .optimizing import settings_for
from .project import Project
from .scanning.contours import Scan, scan
from .scanning.proof import Proof, prove
from .scanning.references import check_formula, measure_distance, trace_curve
from .scanning.view import View
from .shared_types import Array, Progress, ignore_progress

_MOST_SEEDS = 2_000


def over_inputs(view: View, model: Model) -> View:
    """`view` without a numeric target, which curves can name and models don't read."""
    return replace(view, anchor=view.anchor[: len(model.inputs)])


def measure_fit(project: Project, *, held_out: bool = False) -> tuple[float, int | None]:
    """The MSE on the training or held-out rows, and for classes how many of them are wrong."""
    model, samples = project.model, project.split[held_out]
    return remember(
        ("fit", model.digest, samples.digest),
        lambda: (
            measure_mse(model, samples),
            int(find_wrong(model, samples).sum()) if model.classes else None,
        ),
    )


def find_scan(project: Project, view: View, model: Model | None = None) -> Scan:
    """The scan of the project's model, or of another on the same inputs. It takes two inputs or more."""
    scanned, samples = model or project.model, project.samples
    rows = samples.inputs[:: 1 + len(samples) // _MOST_SEEDS, view.axes]
    return remember(
        ("scan", scanned.digest, view, samples.digest),
        lambda: scan(scanned, over_inputs(view, scanned), through=rows),
    )


def find_curve_lines(project: Project, curve: Curve, view: View) -> list[Array]:
    columns = project.columns
    return remember(("curve", curve, columns, view), lambda: trace_curve(curve, columns, view))


def find_readout(project: Project, progress: Progress = ignore_progress) -> Readout:
    model, samples, origin = project.model, project.samples, project.origin
    return remember(
        (
            "formula",
            model.digest,
            samples.digest,
            hash(samples.rows.tobytes()),
            project.roles,
            *origin.items(),
        ),
        lambda: read_formula(model, samples, project.roles, origin, progress),
    )


def find_proof(project: Project, view: View, progress: Progress = ignore_progress) -> Proof:
    model = project.model
    return remember(("proof", model.digest, view), lambda: prove(model, over_inputs(view, model), progress))


def find_fan(project: Project, view: View, progress: Progress = ignore_progress) -> Ensemble:
    model, samples, settings = project.model, project.split[0], settings_for(project)
    return remember(
        ("fan", model.digest, samples.digest, settings, view),
        lambda: fit_ensemble(model, samples, settings, view, progress),
    )


@dataclass(frozen=True)
class CurveScore:
    """For classes: the worst `distance` from the boundary, as a share of the view, and the `wrong` rows.

    For a numeric target: the RMS gap between the curve's two sides, on the rows and on the model's answers.
    """

    distance: float | None = None
    wrong: tuple[int, ...] | None = None
    gap_to_rows: float | None = None
    gap_to_model: float | None = None


def score_curve(project: Project, curve: Curve, view: View) -> CurveScore:
    samples, target = project.samples, project.roles.target
    if samples.classes:
        if target in curve.columns:
            return CurveScore()
        wrong = samples.rows[check_formula(curve, project.roles.inputs, samples).wrong]
        distance = None
        if len(project.roles.inputs) > 1:
            lines = find_curve_lines(project, curve, view)
            distance = measure_distance(lines, find_scan(project, view).boundary, view)
        return CurveScore(distance, tuple(wrong.tolist()))
    if target not in curve.columns:
        return CurveScore()
    inputs = dict(zip(project.roles.inputs, samples.inputs.T, strict=True))
    heights = (samples.targets, project.model.predict(samples.inputs))
    to_rows, to_model = (_measure_rms(curve.evaluate({**inputs, target: height})) for height in heights)
    return CurveScore(gap_to_rows=to_rows, gap_to_model=to_model)


def _measure_rms(gaps: Array) -> float | None:
    gaps = gaps[np.abs(gaps) < 1e150]
    return float(np.sqrt(np.square(gaps).mean())) if len(gaps) else None
