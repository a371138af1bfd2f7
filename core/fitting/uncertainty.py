"""How well the rows pin down a model's parameters: standard errors and a confidence band, by linearizing."""

from dataclasses import dataclass

import numpy as np

from ..models.model import Model
from ..shared_types import Array
from ..tables.samples import Samples
from .losses import choose_loss, encode_targets
from .metrics import find_wrong

CONFIDENCE = 0.95
_RANK = 1e-11  # singular values below this share of the largest are directions that the rows don't fix
_LOOSE = 1e-5  # a parameter with more than this part in such a direction has no standard error


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """`root` has a line for each parameter, and root·rootᵀ is their covariance.

    `standard_errors` has None for a locked parameter, and for one that the rows leave open. `reach` is how
    many standard errors a confidence interval extends to each side. `obstacle` says why there is no estimate
    at all, if so.
    """

    model: Model
    root: Array
    standard_errors: dict[str, float | None]
    reach: float
    obstacle: str = ""

    def measure_band(self, points: Array) -> Array:
        """Half the width of the confidence interval for the first score, at each point."""
        deltas = np.zeros((self.model.output_count, len(points)))
        deltas[0] = 1.0
        with np.errstate(all="ignore"):
            evaluator = self.model.evaluator(self.model.features(points))
            evaluator.forward(self.model.parameters)
            widths: Array = self.reach * np.linalg.norm(self.root.T.dot(evaluator.jacobian(deltas)), axis=0)
        return widths


def estimate_uncertainty(model: Model, samples: Samples, *, relative: bool = False) -> Uncertainty:
    """At fitted parameters: s²·(JᵀJ)⁻¹ for a number, and the inverse of Fisher's information for classes.

    With `relative`, each row's noise is taken to grow with its target. There is no estimate with too few
    rows, or for classes that are wholly apart, where the best fit lies at infinity.
    """
    from scipy.special import ndtri, stdtrit

    names, free = model.parameter_names(), ~model.locked

    def give_up(reason: str) -> Uncertainty:
        obstacle = f"There are no standard errors, since {reason}."
        return Uncertainty(model, np.full((len(names), 1), np.nan), dict.fromkeys(names), np.nan, obstacle)

    if not free.any() or not len(samples):
        return give_up("nothing was fitted")
    if model.classes and not find_wrong(model, samples).any():
        return give_up("the classes are wholly apart, and many boundaries do as well")
    with np.errstate(all="ignore"):
        weights = samples.weights / samples.targets**2 if relative and not model.classes else samples.weights
        loss = choose_loss("cross-entropy" if model.classes else "mse", model.classes)(
            encode_targets(samples.targets, model.classes), weights, model.classes
        )
        evaluator = model.evaluator(model.features(samples.inputs))
        cost = loss.measure(evaluator.forward(model.parameters) + model.cutoff)
        # Each output's share is boiled down at once, so that memory doesn't grow with the classes.
        shares = (evaluator.jacobian(loss.hessian_root(k))[free].T for k in range(model.output_count))
        jacobian = np.vstack([np.linalg.qr(share, "r") for share in shares])
        sizes = np.linalg.norm(jacobian, axis=0)
    if not np.isfinite(cost + sizes.sum()):
        return give_up("the formula has no value for some rows")
    sizes[sizes == 0] = 1.0
    _, singular, directions = np.linalg.svd(jacobian / sizes)
    rank = int(np.count_nonzero(singular > _RANK * singular[0]))
    if (spare := len(samples) - rank) < 1:
        return give_up("that takes more rows than constants")
    noise = 1.0 if model.classes else np.sqrt(2 * cost / spare)
    root = np.zeros((len(names), rank))
    root[free] = noise * directions[:rank].T / singular[:rank] / sizes[:, None]
    is_known = free.copy()
    is_known[free] = np.linalg.norm(directions[rank:], axis=0) < _LOOSE
    errors = np.linalg.norm(root, axis=1).tolist()
    known = {
        name: error if fixed else None for name, error, fixed in zip(names, errors, is_known, strict=True)
    }
    share = (1 + CONFIDENCE) / 2
    return Uncertainty(model, root, known, float(ndtri(share) if model.classes else stdtrit(spare, share)))
