"""The planner's search: add a row at the worst gap until fresh fits agree, and drop rows that do nothing."""

from itertools import cycle, islice

import numpy as np

from ..shared_types import Array
from .target import Miss
from .trials import Trials

MOST_ROWS = 80
_NONE = np.empty((0, 2))
_STREAK = 60  # fits in a row that must pass
_GLANCE = 4  # the same, for a first opinion
_PASS = 0.9  # of the tolerance
_SPARE = 0.8  # of the tolerance: a row is dropped only if there is room to spare without it
_OFFSETS = (0.04, 0.03, 0.05, 0.025)


def find_places(trials: Trials, *, is_polynomial: bool) -> Array:
    """Where the new rows should go, as shares of the view. If nothing holds, the closest try."""
    first = trials.run(_NONE)
    search = _Search(trials, pins=is_polynomial and not trials.settings.penalty)
    if first.distance <= _PASS * trials.tolerance and search.holds(_NONE, search.streak, _PASS, loose=False):
        return _NONE
    best = search.pin() if search.pins else None
    if best is None:
        best = search.explore()
    return trials.closest if best is None else best


class _Search:
    """With `pins`, rows must leave no room at all: even loose fits have to follow the curve."""

    def __init__(self, trials: Trials, *, pins: bool) -> None:
        self.trials, self.target, self.pins = trials, trials.target, pins

    @property
    def streak(self) -> int:
        return max(1, min(_STREAK, self.trials.afford(0.15)))

    def _find_miss(self, places: Array, count: int, limit: float, *, loose: bool) -> Miss | None:
        for number in range(count):
            miss = self.trials.run(places, loose=loose and number % 4 > 0)
            if miss.distance > limit * self.trials.tolerance:
                return miss
        return None

    def holds(self, places: Array, count: int, limit: float, *, loose: bool) -> bool:
        return self._find_miss(places, count, limit, loose=loose) is None

    def pin(self) -> Array | None:
        """A zigzag tight around the curve, which pins a polynomial however it is optimized."""
        for count in range(1, 13):
            if self.trials.used > 0.4:
                break
            places = self.target.zigzag(count, self.trials.tolerance / 10)
            if self.holds(places, self.streak, _SPARE, loose=True):
                return self.prune(places, self.streak, loose=True)
        return None

    def explore(self) -> Array | None:
        """Rounds of growing and pruning, with rows at various offsets from the curve."""
        best: Array | None = None
        rounds = 0
        for offset in islice(cycle(_OFFSETS), 12):
            if self.trials.used > (1.0 if best is None else 0.6) or (best is not None and len(best) < 2):
                break
            # If fits are too dear to add rows one at a time, start with plenty.
            start = _NONE if self.trials.afford(1.0) > 40 else self.target.straddle(12, self.trials.tolerance / 2)
            places = self.grow(start, offset, min(_GLANCE, self.streak))
            if places is None:
                continue
            places = self.prune(places, _GLANCE, loose=False)
            places = self.grow(places, offset, self.streak, MOST_ROWS if best is None else len(best) - 1)
            rounds += 1
            if places is not None:
                best = places
        return best

    def grow(self, places: Array, offset: float, streak: int, most: int = MOST_ROWS) -> Array | None:
        while len(places) <= most and self.trials.used < 1.5:
            miss = self._find_miss(places, streak, _PASS, loose=False)
            if miss is None:
                return places
            places = np.vstack([places, self._mend(miss, places, offset)])
        return None

    def _mend(self, miss: Miss, places: Array, offset: float) -> Array:
        """A row far enough from the curve to leave a wide margin, or closer if that has been tried."""
        if miss.stray is not None:
            return miss.stray
        for _ in range(5):
            place = self.target.place(np.array([miss.spot]), miss.side * offset)
            if np.hypot(*(places - place).T).min(initial=1.0) > 0.45 * offset:
                break
            offset /= 2
        return place

    def prune(self, places: Array, count: int, *, loose: bool) -> Array:
        """Early rows go first: later ones have often taken over their job."""
        index = 0
        while index < len(places) and self.trials.used < 0.8:
            fewer = np.delete(places, index, axis=0)
            if self.holds(fewer, count, _SPARE, loose=loose):
                places = fewer
            else:
                index += 1
        return places
