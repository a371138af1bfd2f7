"""The planner's search: mend the worst gap until fresh fits agree, and drop the rows that do nothing."""

import numpy as np

from ..shared_types import Array
from .target import Miss
from .trials import Trials

_NONE = np.empty((0, 2))
_MOST_ROWS = 90
_PLENTY = 40  # a plan within this many rows doesn't outgrow it to mend a rare miss
# Fits in a row that must pass: for a first opinion, for a candidate, and for the plan itself.
_GLANCE, _STREAK, _PROOF = 5, 20, 100
# Shares of the tolerance. A row is dropped only if there is room to spare without it.
_PASS, _SPARE = 0.9, 0.75
# Distances from the curve, as shares of the view. Rows that hug it make a network bend sharply between them.
_OFFSETS = (0.035, 0.04, 0.03, 0.02)
_TIGHT = (0.006, 0.004)
_REACH = 0.15
_FENCES = (8, 16, 24, 32, _PLENTY, 56, 72)
_ROW_COST = 0.001  # one more row is as bad as missing on this share of seeds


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
    """Try a few rows well off the curve, and if they don't hold, fences of many rows close to it."""
    proof, lasted = _limit(trials, proof), 0
    sparse, is_grown = _find_sparse(trials)
    if is_grown:
        sparse, lasted = _harden(trials, sparse, proof, _OFFSETS[0], max(0.2, 0.8 - trials.used), _PLENTY)
        if lasted == proof:
            return sparse
    count, holds = _size_fence(trials, proof, (_PLENTY,) if is_grown else _FENCES)
    fence, tighter = (trials.target.fence(count, offset) for offset in _TIGHT)
    if lasted < proof / 8 and (count > _PLENTY or not holds):
        # The curve is hard for this design, so plans get more rows and more time.
        fence = _harden(trials, fence, proof // 3 + 1, _TIGHT[0], 0.3, _MOST_ROWS)[0]
        sparse = _harden(trials, sparse, proof // 3 + 1, _OFFSETS[0], 0.4, _MOST_ROWS)[0]
    return _play_off(trials, [fence, tighter, sparse], 1 + proof // 2)


def _play_off(trials: Trials, entrants: list[Array], fits: int) -> Array | None:
    """The entrant with the fewest rows and misses on new seeds. None if all of them mostly miss."""
    best, least = None, 0.7
    for places in entrants:
        cost = _ROW_COST * len(places)
        for number in range(fits):
            if cost >= least:
                break
            if trials.run(places, own_seed=not number).distance > 0.97 * trials.tolerance:
                # The fit from the project's own seed is the one that the person sees.
                cost += 1 / fits if number else max(0.3, 1 / fits)
        if cost < least:
            best, least = places, cost
    return best


def _find_sparse(trials: Trials) -> tuple[Array, bool]:
    """Grow and prune a few candidates. Gives the smallest that held (True), or else the last try."""
    grown: list[Array] = []
    places = _NONE
    for offset in _OFFSETS:
        # Where fits are dear, rows can't be added one at a time.
        if trials.used > (0.35 if grown else 0.5) or trials.afford(1.0) < 60:
            break
        places, holds = _grow(trials, offset, _limit(trials, _STREAK))
        if holds:
            grown.append(_prune(trials, places, _limit(trials, _GLANCE)))
    return min(grown, key=len, default=places), bool(grown)


def _size_fence(trials: Trials, proof: int, counts: tuple[int, ...]) -> tuple[int, bool]:
    """The rows in the shortest fence that fits follow (True), or else in the most promising one."""
    costs = {}
    for count in counts:
        places = trials.target.fence(count, _TIGHT[0])
        if count < _PLENTY:
            if _find_miss(trials, places, 1 + proof // 2, _SPARE) is None:
                return count, True
            continue
        gaps = [trials.run(places).distance for _ in range(_limit(trials, 2 * _GLANCE))]
        if np.quantile(gaps, 0.7) < _PASS * trials.tolerance:
            return count, True
        costs[count] = float(np.median(gaps)) * count
    return min(costs, key=costs.__getitem__), False


def _harden(
    trials: Trials, places: Array, streak: int, offset: float, share: float, most: int
) -> tuple[Array, int]:
    """Mend rare misses too, until a streak of fits passes or this `share` of the budget has gone.

    Gives the rows that lasted longest, and for how many fits. The first fit is from the project's own seed.
    """
    best, record, lasted, until = places, 0, 0, trials.used + share
    while True:
        passes = 0
        while passes < streak:
            miss = trials.run(places, own_seed=not passes)
            if miss.distance > _PASS * trials.tolerance:
                break
            passes += 1
        # Later rows guard against more misses, so they win anything near a tie.
        if 2 * passes >= record:
            best, record, lasted = places, max(record, passes), passes
        if passes == streak or trials.used > until:
            return best, lasted
        # Moving a row to suit one odd fit would spoil the rest, so only a near miss or a common one does it.
        may_move = offset not in _TIGHT and (passes < _GLANCE or miss.distance <= trials.tolerance)
        if may_move and (moved := _move_row(trials, miss, places)) is not None:
            places = moved
        elif len(places) < most:
            places = np.vstack([places, _place_row(trials, miss, places, offset)])
        else:
            return best, lasted


def _grow(trials: Trials, offset: float, streak: int) -> tuple[Array, bool]:
    """Mend misses, from no rows, until a streak of fits passes (True) or a fence would be as short."""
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
