"""The functions that the search tries of an index, such as 1 + c·m or sin(c·m), over a grid of constants."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...shared_types import Array
from .forms import FUNCTIONS, Form

_RATES = np.geomspace(0.06, 8, 9)  # times the index's typical value
_USUAL_RATES = np.array([1.0, 0.5, 2.0, math.pi, 2 * math.pi])
_MOST_WAVES = 160


class Shape(NamedTuple):
    """outer + function(inner + rate·index^exponent). A bell is exp(-(inner + rate·index)²)."""

    function: str
    exponent: float
    rate: float
    inner: float = 0.0
    outer: float = 0.0

    def build(self, form: Form, index: Mapping[int, float]) -> tuple[Form, int]:
        """`form` with the nodes of this function of the product `index`, and the outermost of them."""
        form, node = form.with_base("sum" if self.function == "bell" else self.function)
        if self.inner:
            form = form.with_term(node, self.inner, {}, free=self.function != "sum")
        form = form.with_term(node, self.rate, {base: self.exponent * value for base, value in index.items()})
        if self.function == "bell":
            form, bell = form.with_base("exp")
            return form.with_term(bell, -1.0, {node: 2.0}), bell
        if self.outer:
            form, total = form.with_base("sum")
            return form.with_term(total, self.outer, {}, free=False).with_term(total, 1.0, {node: 1.0}), total
        return form, node


class Shapes(NamedTuple):
    """Families of shapes of one index. `starts` says where each family begins among `rates`, `inners` and
    `lines`."""

    families: list[Shape]
    starts: Array
    rates: Array
    inners: Array
    lines: Array

    def pick(self, gains: Array) -> list[tuple[float, Shape, int]]:
        """The best of each family, with its gain and its line."""
        ends = [*self.starts[1:].tolist(), len(gains)]
        bests = [
            start + int(gains[start:end].argmax())
            for start, end in zip(self.starts.tolist(), ends, strict=True)
        ]
        return [
            (
                float(gains[best]),
                family._replace(rate=float(self.rates[best]), inner=float(self.inners[best])),
                best,
            )
            for family, best in zip(self.families, bests, strict=True)
        ]


def list_shapes(index: Array, *, is_input: bool) -> Shapes:
    """An input itself also gets the shapes that have a place along it: waves with a phase, steps and
    peaks."""
    families, grids, lines = list[Shape](), list[tuple[Array, Array]](), list[Array]()

    def offer(
        function: str, exponent: float, rates: Array, inners: Array | float = 0.0, outer: float = 0.0
    ) -> None:
        rates, inners = (grid.ravel() for grid in np.broadcast_arrays(rates, inners))
        # Single precision is several times quicker, and a fit follows.
        sums = (inners[:, None] + rates[:, None] * raised).astype(np.float32)
        families.append(Shape(function, exponent, 0.0, 0.0, outer))
        grids.append((rates, inners))
        lines.append(
            np.exp(-sums * sums) if function == "bell" else FUNCTIONS[function][0](sums) + np.float32(outer)
        )

    for exponent in (1.0, -1.0, 2.0, -2.0, 0.5):
        raised = index**exponent
        typical, largest = float(np.abs(raised).mean()), float(np.abs(raised).max())
        if not 0 < typical < math.inf:
            continue
        rates = np.concatenate([_RATES / typical, _USUAL_RATES[:3], np.array([0.7, 0.9, 0.99]) / largest])
        signed = np.concatenate([rates, -rates])
        offer("sum", exponent, signed, 1.0)
        offer("exp", exponent, signed)
        if exponent == -2:
            continue
        for outer in (-1.0, 1.0):
            offer("exp", exponent, signed, outer=outer)
        offer("log", exponent, signed, 1.0)
        if exponent == 2:
            continue
        for function in ("tanh", "atan", "asin", "cosh", "sinh"):
            offer(function, exponent, rates)
        step = 0.6 / float(np.abs(raised).mean() + raised.std())
        waves = np.concatenate([_USUAL_RATES, step * np.arange(1, min(len(index) // 4, 50) + 1)])
        offer("sin", exponent, waves)
        offer("cos", exponent, waves)
        if exponent == 1:
            offer("log", exponent, rates)
    if is_input and (span := float(np.ptp(raised := index))):
        waves = np.arange(2, min(len(index), _MOST_WAVES)) * (1.2 / span)
        phases = np.arange(4)[:, None] * (math.pi / 4) - waves * index.mean()
        offer("sin", 1.0, waves, phases % (2 * math.pi) + 1e-3)
        rates = np.array([3.0, 6.0, 12.0, 24.0]) / span
        places = np.quantile(index, np.linspace(0.04, 0.96, 15))[:, None] + 1e-3 * span
        for function in ("tanh", "bell", "sum"):
            offer(function, 1.0, rates, -rates * places)
        offer("exp", 1.0, -rates / 2, rates / 2 * places, -1.0)
    starts = np.cumsum([0, *map(len, lines)])[:-1]
    rates, inners = np.hstack([np.zeros((2, 0)), *grids])
    return Shapes(
        families, starts, rates, inners, np.concatenate([np.zeros((0, len(index)), np.float32), *lines])
    )
