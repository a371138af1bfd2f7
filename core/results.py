"""What follows from a project: its scan, formula, proof and ensemble, each computed once."""

from dataclasses import replace

from .analysis.ensemble import Ensemble, fit_ensemble
from .caching import remember
from .design_search import select_evidence
from .expressions.curves import Curve
from .fitting.metrics import find_wrong, measure_mse
from .formulas.readout import Readout, read_formula
from .models.model import Model
from .optimizing import settings_for
from .project import Project
from .scanning.contours import Scan, scan
from .scanning.proof import Proof, prove
from .scanning.references import trace_curve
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


def find_scan(
    project: Project, view: View, model: Model | None = None, levels: tuple[float, ...] | None = None
) -> Scan:
    """The scan of the project's model, or of another on the same inputs. It takes two inputs or more."""
    scanned, samples = model or project.model, project.samples
    rows = samples.inputs[:: 1 + len(samples) // _MOST_SEEDS, view.axes]
    return remember(
        ("scan", scanned.digest, view, samples.digest, levels),
        lambda: scan(scanned, over_inputs(view, scanned), levels=levels, through=rows),
    )


def find_curve_lines(project: Project, curve: Curve, view: View) -> list[Array]:
    columns = project.columns
    return remember(("curve", curve, columns, view), lambda: trace_curve(curve, columns, view))


def find_readout(
    project: Project,
    progress: Progress = ignore_progress,
    against: Model | None = None,
    *,
    is_quick: bool = False,
) -> Readout:
    """Agreement may be measured `against` another model. `is_quick` may list only the recommended
    formulas."""
    samples, evidence, origin = project.samples, select_evidence(project), project.origin
    against = against or (project.model if project.bumps else None)
    rows = (samples.digest, hash(samples.rows.tobytes()), evidence.digest)
    return remember(
        (
            "formula",
            project.model.digest,
            against and against.digest,
            (is_quick, project.pretrained),
            *rows,
            project.roles,
            *origin.items(),
        ),
        lambda: read_formula(
            project.ungrown.model,
            samples,
            project.roles,
            origin,
            progress,
            against=against,
            bumps=project.bumps,
            evidence=evidence,
            is_foreign=project.pretrained,
            is_quick=is_quick,
        ),
    )


def find_proof(project: Project, view: View, progress: Progress = ignore_progress) -> Proof:
    model = project.model
    return remember(("proof", model.digest, view), lambda: prove(model, over_inputs(view, model), progress))


def find_fan(project: Project, view: View, progress: Progress = ignore_progress) -> Ensemble:
    model, samples, settings = project.model, project.split[0], settings_for(project)
    return remember(
        ("ensemble", model.digest, samples.digest, settings, view),
        lambda: fit_ensemble(model, samples, settings, view, progress),
    )
