"""The formulas that a search has in hand, and the order in which to grow them."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from .regression import Fit, fit_form
from .simplifying import price, simplify
from .writing import rebalance

_LEVELS = 5  # of size: a formula of ten terms grows no further
_EXACT_MISFIT = -1e9


@dataclass(eq=False)
class Candidate:
    """`misfit` is under the kind of error that suits the fit best, whose floor is `floor`."""

    fit: Fit
    misfit: float
    price: float
    floor: float
    is_simple: bool

    @classmethod
    def of(cls, fit: Fit, *, is_simple: bool = True, is_floor_open: bool = True) -> "Candidate":
        target = fit.target
        misfit, floor = target.weigh(fit.values) if is_floor_open else (target.misfit(fit.cost), target.floor)
        return cls(fit, _EXACT_MISFIT if fit.is_exact else misfit, price(fit), floor, is_simple)

    @property
    def score(self) -> float:
        return self.misfit + self.price

    def measure_promise(self, trusted: int) -> float:
        """An unfinished formula's errors aren't noise, so they count as if from only `trusted` rows."""
        return self.misfit * min(1.0, trusted / len(self.fit.target)) + self.price


class Beam:
    """Keeps every formula that is yet to be grown, by its size, and the `finds`.

    Those are the simplified ones that were the best when they were found, or were grown.
    """

    def __init__(self, accepts: Callable[[Fit], bool], *, is_floor_open: bool = True) -> None:
        self.finds: list[Candidate] = []
        self.best: Candidate | None = None
        self.grown = self.grown_at_best = 0
        self._accepts, self._is_floor_open = accepts, is_floor_open
        self._waiting: list[list[Candidate]] = [[] for _ in range(_LEVELS)]
        self._seen: set[tuple[int, int]] = set()

    @property
    def is_exact(self) -> bool:
        return self.best is not None and self.best.fit.is_exact

    @property
    def is_done(self) -> bool:
        """Whether a formula is exact, and so short that no shorter one is worth looking for."""
        form = self.best.fit.form if self.best and self.is_exact else None
        return form is not None and len(form.owners) <= 4 and not (form.numbers[:, 1:] % 0.5).any()

    def offer(self, fits: Iterable[Fit | None]) -> None:
        """Only the best of `fits` are simplified at once, since that takes time."""
        batch = []
        for fit in filter(None, fits):
            candidate = Candidate.of(fit, is_simple=False, is_floor_open=self._is_floor_open)
            batch.append(self._simplify(candidate) if fit.is_exact else candidate)
            if self.is_done and self.best and len(self.best.fit.form.nodes) == 1:
                return
        for place, candidate in enumerate(sorted(batch, key=lambda candidate: candidate.score)):
            may_win = not self.best or candidate.score - candidate.price / 2 < self.best.score
            if place < 2 and may_win and not candidate.is_simple:
                candidate = self._simplify(candidate)
            if (level := len(candidate.fit.form.owners) // 2) < _LEVELS and not candidate.fit.is_exact:
                self._waiting[level].append(candidate)

    def _simplify(self, candidate: Candidate) -> Candidate:
        fit = candidate.fit
        if candidate.floor != fit.target.floor and not fit.is_exact:
            fit = fit_form(fit.form, replace(fit.target, floor=candidate.floor)) or fit
        candidate = Candidate.of(rebalance(simplify(fit)), is_floor_open=self._is_floor_open)
        if self._accepts(candidate.fit):
            self.finds.append(candidate)
            if not self.best or candidate.score < self.best.score:
                is_news = not self.best or candidate.score < self.best.score - 2
                self.best, self.grown_at_best = candidate, self.grown if is_news else self.grown_at_best
        return candidate

    def dive(self, levels: int = _LEVELS, trusted: int = 10) -> Iterator[Fit]:
        """The most promising formula of each size in turn, to be grown. What is offered meanwhile counts."""
        for waiting in self._waiting[:levels]:
            while waiting and not self.is_done:
                candidate = min(waiting, key=lambda candidate: candidate.measure_promise(trusted))
                waiting.remove(candidate)
                candidate = candidate if candidate.is_simple else self._simplify(candidate)
                key = round(200 * math.log(candidate.fit.cost + 1e-300)), len(candidate.fit.form.owners)
                is_too_long = self.best and self.is_exact and candidate.price > self.best.price - 10
                if key not in self._seen and not is_too_long and not self.is_done:
                    self._seen.add(key)
                    self.grown += 1
                    yield candidate.fit
                    break
