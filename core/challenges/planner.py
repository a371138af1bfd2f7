"""The planner's search: mend the worst gap until fresh fits agree, and drop the rows that do nothing."""

import numpy as np

from ..shared_types import Array
from .target import Miss
from .trials import Trials

_NONE = np.empty((0, 2))
_MOST_ROWS = 90
_PLENTY = 40  # a candidate that needs more rows than this is given up
# Fits in a row that must pass: for a first opinion, for a candidate, and for the plan itself.
_GLANCE, _STREAK, _PROOF = 5, 20, 100
# Shares of the tolerance. A row is dropped only if there is room to spare without it.
_PASS, _SPARE = 0.9, 0.75
# Distances from the curve, as shares of the view. Rows that hug it make a network bend sharply between them.
_OFFSETS = (0.035, 0.04, 0.03, 0.02)
_REACH = 0.15  # of the view: a row this near a gap is moved, and no new one added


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
        places = _harden(trials, _grow_smallest(trials), _STREAK if is_polynomial else _PROOF)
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


def _grow_smallest(trials: Trials) -> Array:
    """Grow and prune a few candidates. Gives the smallest that held, or else the last try."""
    grown: list[Array] = []
    for offset in _OFFSETS:
        places, holds = _grow(trials, offset, _limit(trials, _STREAK))
        if holds:
            grown.append(_prune(trials, places, _limit(trials, _GLANCE)))
        if trials.used > (0.35 if grown else 0.5):
            break
    return min(grown, key=len, default=places)


def _harden(trials: Trials, places: Array, streak: int) -> Array | None:
    """Mend rare misses too, until a streak of fits passes or the budget has gone.

    Gives the rows that lasted longest. The first fit is from the project's own seed, and has to pass.
    """
    streak, until = _limit(trials, streak), max(1.0, trials.used + 0.2)
    best, record = None, 0
    while True:
        passes = 0
        while passes < streak:
            miss = trials.run(places, own_seed=not passes)
            if miss.distance > _PASS * trials.tolerance:
                break
            passes += 1
        # Later rows guard against more misses, so they win anything near a tie.
        if passes and 2 * passes >= record:
            best, record = places, max(record, passes)
        if passes == streak or trials.used > until:
            return best
        # Moving a row to suit one odd fit would spoil the rest, so only a near miss or a common one does it.
        may_move = passes < _GLANCE or miss.distance <= trials.tolerance
        if may_move and (moved := _move_row(trials, miss, places)) is not None:
            places = moved
        elif len(places) < _MOST_ROWS:
            places = np.vstack([places, _place_row(trials, miss, places, _OFFSETS[0])])
        else:
            return best


def _grow(trials: Trials, offset: float, streak: int) -> tuple[Array, bool]:
    """Mend misses, from no rows, until a streak of fits passes (True) or the rows are too many."""
    places, moves = _NONE, 0
    while miss := _find_miss(trials, places, streak, _PASS):
        if trials.used > 0.6 or len(places) >= _PLENTY:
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
