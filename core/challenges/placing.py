"""The planner's search: mend the worst gap until fresh fits agree, and drop the rows that do nothing."""

import numpy as np

from ..shared_types import Array
from .target import Miss
from .trials import Trials

_NONE = np.empty((0, 2))
_MOST_ROWS = 80
_PLENTY = 40  # a plan within this many rows doesn't outgrow it to mend a rare miss
# Fits in a row that must pass: for a first opinion, for a candidate, and for the plan itself.
_GLANCE, _STREAK, _PROOF = 5, 20, 100
# Shares of the tolerance. A row is dropped only if there is room to spare without it.
_PASS, _SPARE = 0.9, 0.75
# Distances from the curve, as shares of the view. Rows that hug it make a network bend sharply between them.
_OFFSETS = (0.035, 0.04, 0.03, 0.02)
_REACH = 0.15


def find_places(trials: Trials, *, is_polynomial: bool) -> Array:
    """Where the new rows should go, as shares of the view. If nothing holds, the closest try."""
    is_close = _find_miss(trials, _NONE, 1, _PASS) is None
    if (
        is_close
        and _find_miss(trials, _NONE, _limit(trials, _STREAK if is_polynomial else _PROOF), _PASS) is None
    ):
        return _NONE
    # Under a penalty, rows that hug the curve are outvoted.
    places = _pin(trials) if is_polynomial and not trials.settings.penalty else None
    if places is None:
        places = _explore(trials, _STREAK if is_polynomial else _PROOF)
    return trials.closest if places is None else places


def _limit(trials: Trials, streak: int) -> int:
    """A shorter streak, if fits are dear."""
    return max(1, min(streak, trials.afford(streak / _PROOF / 4)))


def _find_miss(
    trials: Trials, places: Array, streak: int, limit: float, *, loose: bool = False
) -> Miss | None:
    """The first of `streak` fits that misses by more than the share `limit` of the tolerance."""
    for number in range(streak):
        miss = trials.run(places, loose=loose and number % 4 > 0)
        if miss.distance > limit * trials.tolerance:
            return miss
    return None


def _pin(trials: Trials) -> Array | None:
    """A zigzag tight around the curve. It leaves a polynomial no room, so even loose fits have to follow."""
    for count in range(1, 13):
        for offset in (trials.tolerance / 10, trials.tolerance / 40):
            if trials.used > 0.4:
                return None
            places, streak = trials.target.zigzag(count, offset), _limit(trials, 2 * _STREAK)
            if _find_miss(trials, places, streak, _SPARE, loose=True) is None:
                return _prune(trials, places, streak, loose=True)
    return None


def _explore(trials: Trials, proof: int) -> Array | None:
    """Grow and prune a few candidates, then test the smallest at length, mending it as it fails."""
    best: Array | None = None
    for offset in _OFFSETS:
        if trials.used > (1.0 if best is None else 0.35):
            break
        # If fits are too dear to add rows one at a time, start with plenty.
        start = _NONE if trials.afford(1.0) > 60 else trials.target.straddle(12, trials.tolerance / 2)
        places, holds = _grow(trials, start, offset, _limit(trials, _STREAK), 1.0 if best is None else 0.6)
        if holds:
            places = _prune(trials, places, _limit(trials, _GLANCE))
            best = places if best is None or len(places) < len(best) else best
    return None if best is None else _harden(trials, best, _limit(trials, proof))


def _harden(trials: Trials, places: Array, streak: int) -> Array:
    """Mend rare misses too. If the budget runs out first, the rows that lasted longest are the answer."""
    best, record = places, 0
    while True:
        passes = 0
        while (miss := _find_miss(trials, places, 1, _PASS)) is None and passes < streak:
            passes += 1
        # Later rows guard against more misses, so they win anything near a tie.
        if 2 * passes >= record:
            best, record = places, max(record, passes)
        if miss is None or trials.used > 1.5:
            return best
        # Moving a row to suit one odd fit would spoil the rest, so only a near miss or a common one does it.
        is_common = passes < _GLANCE or miss.distance <= trials.tolerance
        if is_common and (moved := _move_row(trials, miss, places)) is not None:
            places = moved
        elif len(places) != _PLENTY:
            places = np.vstack([places, _place_row(trials, miss, places, _OFFSETS[0])])


def _grow(trials: Trials, places: Array, offset: float, streak: int, until: float) -> tuple[Array, bool]:
    """Mend misses until a streak of fits passes (True), or the share `until` of the budget has gone."""
    moves = 0
    while miss := _find_miss(trials, places, streak, _PASS):
        if trials.used > until or len(places) >= _MOST_ROWS:
            return places, False
        may_move = moves < (2 if len(places) < 0.8 * _PLENTY else 6)
        if may_move and (moved := _move_row(trials, miss, places)) is not None:
            places, moves = moved, moves + 1
        else:
            places, moves = np.vstack([places, _place_row(trials, miss, places, offset)]), 0
    return places, True


def _move_row(trials: Trials, miss: Miss, places: Array) -> Array | None:
    """Draw the nearest row of the right class part of the way toward the gap, if there is one in reach."""
    target = trials.target
    goal = target.place(np.array([miss.spot]), miss.side * trials.tolerance / 2)
    gaps = np.where(target.find_sides(places) == miss.side, np.hypot(*(places - goal).T), np.inf)
    if miss.stray is not None or gaps.min(initial=np.inf) > _REACH:
        return None
    moved, row = places.copy(), gaps.argmin()
    moved[row] += 0.25 * (goal[0] - places[row])
    is_clear = target.measure_gaps(moved[[row]])[0] > trials.tolerance / 3
    return moved if is_clear and target.find_sides(moved[[row]])[0] == miss.side else None


def _place_row(trials: Trials, miss: Miss, places: Array, offset: float) -> Array:
    """A row `offset` from the curve at the gap, or closer if a row is there already or it would overshoot."""
    if miss.stray is not None:
        return miss.stray
    for _ in range(5):
        place = trials.target.place(np.array([miss.spot]), miss.side * offset)
        is_new = np.hypot(*(places - place).T).min(initial=1.0) > 0.45 * offset
        if is_new and trials.target.find_sides(place)[0] == miss.side:
            break
        offset /= 2
    return place


def _prune(trials: Trials, places: Array, streak: int, *, loose: bool = False) -> Array:
    """Early rows go first: later ones have often taken over their job."""
    index = 0
    while index < len(places) and trials.used < 0.7:
        fewer = np.delete(places, index, axis=0)
        if _find_miss(trials, fewer, streak, _SPARE, loose=loose) is None:
            places = fewer
        else:
            index += 1
    return places
