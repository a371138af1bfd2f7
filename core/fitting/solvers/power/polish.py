"""The end of a power sum search: run its finds to the very bottom on many rows, and choose among them."""

from collections.abc import Iterator

import numpy as np

from .rows import EXACT, Fit, Rows
from .snapping import find_unsnapped, refit, score, simplify
from .variable_projection import descend, relax

_MOST_CELLS = 2_000_000


def polish(table: Rows, best: Fit, closest: Fit) -> Iterator[Fit]:
    """Yield the best fit so far, often enough that the run can be stopped. The last is the answer.

    `best` and `closest` may have been found on a sample of `table`, where a snap that looked harmless
    needn't be. So `best` is tried both as it is and with its exponents set loose again.
    """
    if best.cost < EXACT and (exact := table.solve(best.slots, best.exponents)) and exact.cost < EXACT:
        yield exact
        return
    most = _MOST_CELLS // (4 + int(np.count_nonzero(closest.exponents)) + len(closest.slots))
    rows = table if table.count <= most else Rows(table.slots, table.samples, most)
    finalists: list[Fit] = []
    for found, is_loose in ((best, False), (best, True), (closest, True)):
        start = (
            rows.solve(found.slots, found.exponents)
            if is_loose
            else refit(rows, found.slots, found.exponents)
        )
        if start:
            for fit in _settle(rows, start) if is_loose else simplify(rows, start):  # noqa: B007
                yield best
            finalists.append(fit)
            best = _choose(rows, finalists)
    if whole := table.solve(best.slots, best.exponents):
        best = descend(table, whole, find_unsnapped(table, whole), 50 if rows is table else 0, 1e-15)
    yield best


def _settle(rows: Rows, fit: Fit) -> Iterator[Fit]:
    """Descend in short bursts until the gain is lost in the noise, then simplify."""
    for _ in range(8):
        before, fit = fit.cost, relax(rows, fit, 4 if rows.count > 5_000 else 25, 0.01 / rows.count)
        yield fit
        if rows.count * (before - fit.cost) <= 0.5 * before:
            break
    yield from simplify(rows, fit)


def _choose(rows: Rows, fits: list[Fit]) -> Fit:
    """The lowest score, except that simplicity never excuses a fit that is plainly worse than another.

    That matters when the rows follow no power law, and many odd terms together make a good curve.
    """
    spare = np.array([rows.count - len(fit.slots) - find_unsnapped(rows, fit).sum() for fit in fits])
    spare = np.maximum(spare, 1e-9)
    variances = np.array([max(fit.cost, EXACT) for fit in fits]) / spare
    # With few rows to spare, a small variance may be luck.
    limit = (variances * (1.5 + (10 / spare) ** 2)).min()
    close = [fit for fit, variance in zip(fits, variances, strict=True) if variance <= limit]
    return min(close, key=lambda fit: score(rows, fit))
