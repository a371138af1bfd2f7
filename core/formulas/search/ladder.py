"""The ladder: ever richer formulas, fitted to a model that has no short one of its own."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement, product

import numpy as np

from ...shared_types import Array
from ..probes import ENOUGH, Goal, Space
from .regression import measure_pull, regress, solve, tie_last_two
from .sketches import KINDS, Sketch, is_plain, plain_term
from .walls import Draft, build_rings, build_walls, guess_owners

_CURVES = ("exp", "power", "log")
_RESPONSES = ("tanh", "bell", "inverse")  # the shapes of measured responses, offered for numbers only
_MOST_CURVED = 3  # with more sines and corners than this, a sum can imitate anything and explains nothing


@dataclass(frozen=True, eq=False)
class Ladder:
    """`variables` are the inputs that vary, and `leading` the few of them that may enter other than linearly.

    `rivals` gives the class at each of the goal's points, where there are more than two.
    """

    space: Space
    goal: Goal
    variables: Sequence[int]
    leading: Sequence[int]
    rivals: Array | None = None

    def list_short(self, *, is_brief: bool) -> Iterator[list[Draft]]:
        """Each rung's drafts, which are about equally simple. The work is done as they are asked for."""
        yield [self._draft(self._line)]
        if self.space.extras:
            extras = range(len(self.space.inputs), len(self.space.span))
            yield [self._draft(self._extend([(extra,) for extra in extras]))]
        if self.rivals is not None:
            yield build_walls(self._blank, self.goal, self.rivals, 1, rounds=1)
        if not is_brief:
            for sketches in self._list_curves() if len(self.variables) <= 2 else self._list_surfaces():
                yield list(map(self._draft, sketches))
            return
        if len(self.variables) <= 6:
            yield [self._draft(self._extend(self._monomials(2)))]
        if len(self.variables) <= 2:
            yield [self._draft(self._extend(self._monomials(2) + self._monomials(3)))]

    def list_long(self, best: float) -> Iterator[list[Draft]]:
        """The rungs above those. They get less effort if the `best` agreement so far leaves little hope."""
        goal, is_pair = self.goal, len(self.variables) == 2
        if goal.is_sides and is_pair:
            rings = [build_rings(self._blank, goal, self.variables, side) for side in (1, -1)]
            yield from ([draft] for drafts in rings for draft in drafts)
        if best > 0.75:
            yield self.list_walls()
        cubics = [self._draft(self._extend(self._monomials(2) + self._monomials(3)))] if is_pair else []
        if goal.is_sides and is_pair:
            quartics = [[(variable,) * degree for degree in (2, 3, 4)] for variable in self.variables]
            yield [self._draft(self._extend(quartic)) for quartic in quartics]
            yield [cubics.pop()]
        yield [*cubics, self._draft(self._grow(tuple(KINDS), 8 if best > 0.75 else 3))]

    def list_walls(self) -> list[Draft]:
        """Either of two classes, enclosed by lines."""
        goal, drafts = self.goal, []
        for side in (1, -1) if goal.is_sides and self.rivals is None else ():
            drafts += build_walls(self._blank, goal, guess_owners(goal, self.leading, side), side, rounds=4)
        return drafts

    def _list_curves(self) -> Iterator[list[Sketch]]:
        squares = [(variable, variable) for variable in self.variables]
        is_pair = len(squares) == 2
        circles = [self._extend(squares, is_tied=True)] if is_pair else []
        yield [*(self._extend([monomial]) for monomial in self._monomials(2)), *circles]
        cubics = [self._extend([square, (*square, square[0])]) for square in squares]
        corners = [self._grow(("abs",), 1, only=variable) for variable in self.variables]
        yield [*([self._extend(squares)] if is_pair else []), *cubics, *corners]
        conics = [self._extend(self._monomials(2))] if is_pair else []
        families = [("sin",), _CURVES, *([] if self.goal.is_sides else [(kind,) for kind in _RESPONSES])]
        yield [*conics, *(self._grow(kinds, 1) for kinds in families)]

    def _list_surfaces(self) -> Iterator[list[Sketch]]:
        yield [self._grow(kinds, 1) for kinds in (("plain",), ("abs",), ("sin",), _CURVES)]
        yield [self._grow(("plain",), 12)]

    def _draft(self, sketch: Sketch) -> Draft:
        return Draft(((sketch, self.goal),))

    def _measure(self, sketch: Sketch) -> float:
        return self.goal.measure_agreement(sketch.evaluate(self.goal.points))

    def _monomials(self, degree: int) -> list[tuple[int, ...]]:
        return list(combinations_with_replacement(sorted(self.leading), degree))

    @cached_property
    def _blank(self) -> Sketch:
        return Sketch.of({(): 0.0, **{(variable,): 0.0 for variable in self.variables}}, self.space.middle)

    @cached_property
    def _line(self) -> Sketch:
        return regress(self._blank, self.goal)

    def _extend(self, monomials: Sequence[tuple[int, ...]], *, is_tied: bool = False) -> Sketch:
        """The line plus `monomials`. With `is_tied`, the last two share a coefficient, as in a circle."""
        sketch = self._line.with_terms(monomials)
        return regress(sketch, self.goal, ties=tie_last_two(sketch) if is_tied else None)

    @cached_property
    def _stock(self) -> tuple[list[tuple[int, ...]], list[tuple[int, str, float, float]], Array]:
        """The terms on offer: monomials, then single factors, and all their values, scaled to at most 1."""
        space, points = self.space, self.goal.points
        monomials = self._monomials(2) + [(variable,) * 3 for variable in self.leading]
        monomials += [(extra,) for extra in range(len(space.inputs), len(space.span))]
        if len(self.leading) <= 3:
            monomials = list(dict.fromkeys(monomials + self._monomials(3) + self._monomials(4)))
        factors: list[tuple[int, str, float, float]] = []
        for variable in self.leading:
            low, span, middle = (float(part[variable]) for part in (space.low, space.span, space.middle))
            factors += [(variable, "abs", low + span * eighth / 8, 1.0) for eighth in range(1, 8)]
            for waves in (0.8, 1.2, 1.6, 2, 2.5, 3, 3.5, 4, 4.6, 5.3):
                rate = 2 * math.pi * waves / span
                factors += [(variable, "sin", middle + k * math.pi / 3 / rate, rate) for k in (-1, 0, 1)]
            start = middle if abs(middle) > 1.5 * span else 0.0
            factors += [(variable, "exp", start, rate / span) for rate in (-8, -3, 3, 8)]
            if 0 < low < span:
                factors += [(variable, "power", 0.0, -1.0), (variable, "power", 0.0, 0.5)]
                factors += [(variable, "log", 0.0, 1.0)]
            if not self.goal.is_sides:
                for place, sharpness in product(low + span * np.arange(1, 8) / 8, (4 / span, 10 / span)):
                    factors += [(variable, "tanh", place, sharpness)]
                    factors += [(variable, "bell", place, -sharpness * sharpness)]
                factors += [
                    (variable, "inverse", low + span * pole, 1.0) for pole in (-0.3, -0.05, 1.05, 1.3)
                ]
        scaled = (points - space.middle[:, None]) / space.span[:, None]
        # Single precision is enough to choose by, and makes sines several times faster.
        lines = [scaled[list(monomial)].prod(axis=0) for monomial in monomials]
        for variable, kind, shift, rate in factors:
            unit = 1.0 if kind in ("power", "log") else float(space.span[variable])
            shares = ((points[variable] - shift) / space.span[variable]).astype(np.float32)
            lines.append(KINDS[kind].value(shares, rate * unit * (unit if kind == "bell" else 1.0)))
        values = np.array(lines, np.float32)
        return monomials, factors, values / np.abs(values).max(axis=1, keepdims=True)

    def _grow(self, kinds: Sequence[str], most: int, only: int | None = None) -> Sketch:
        """Add to the line, one at a time, the most promising term of these kinds, or of `only` one input."""
        monomials, factors, stock = self._stock
        names = [(None, "plain")] * len(monomials) + [factor[:2] for factor in factors]
        offered = [index for index, name in enumerate(names) if name[1] in kinds and only in (None, name[0])]
        stock, sketch, goal = stock[offered].astype(float), self._line, self.goal
        squares, is_taken = stock**2, np.zeros(len(offered), bool)
        for _ in range(min(most, len(offered))):
            columns = sketch.columns(goal.points)
            values = sketch.coefficients @ columns
            if is_taken.all() or (is_taken.any() and goal.measure_agreement(values) >= ENOUGH + 0.007):
                break
            _, pulls, bends = measure_pull(goal, values, goal.weights)
            weighted = columns * bends
            overlaps, whole = weighted @ stock.T, squares @ bends
            shares = solve(weighted @ columns.T, overlaps)
            # A term is worth only what the present ones can't do already.
            novelty = np.abs(whole - (overlaps * shares).sum(axis=0)) + 1e-7 * whole
            promise = (stock @ pulls - (columns @ pulls) @ shares) ** 2 / novelty
            best = int(np.where(is_taken, -1, np.nan_to_num(promise)).argmax())
            is_taken[best], index = True, offered[best]
            if index < len(monomials):
                sketch = sketch.with_terms([monomials[index]])
            else:
                sketch = sketch.with_factor(*factors[index - len(monomials)])
                if sum(not is_plain(term) for term in sketch.terms) == _MOST_CURVED:
                    is_taken |= np.array(offered) >= len(monomials)
            sketch = regress(sketch, goal, steps=14 if most == 1 else 6)
        sketch = regress(sketch, goal) if most > 1 else self._prefer_bare(sketch)
        middle = self.space.middle
        return sketch.rephased(np.where(np.abs(middle) > 1.5 * self.space.span, middle, 0.0))

    def _prefer_bare(self, sketch: Sketch) -> Sketch:
        """sin(x) and x can stand in for each other so well that rounding can't drop x. Try without it."""
        last = sketch.terms[-1]
        if is_plain(last) or last[0].kind == "abs":
            return sketch
        straight = plain_term([last[0].variable])
        bare = sketch.keeping(np.array([term != straight for term in sketch.terms]))
        miss = 1 - self._measure(sketch)
        if miss > 2 * (1 - ENOUGH):
            return sketch
        bare = regress(bare, self.goal)
        return bare if 1 - self._measure(bare) <= 1.2 * miss + 0.002 * self.goal.is_sides else sketch
