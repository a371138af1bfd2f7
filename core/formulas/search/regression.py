"""Fitting a form's numbers to a target, and telling what it would cost to pin one of them."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
from scipy.linalg.lapack import dgeqrf, dorgqr, dtrtri, dtrtrs

from ...fitting.solvers.gauss_newton import descend_gauss_newton
from ...shared_types import Array
from .forms import FUNCTIONS, ROOT, Form
from .targets import EXACT, Target

_TINY = 1e-300
_DEPENDENT = 1e-11  # what is left of a term of length 1 that only repeats others
_RIDGE = 1e-3  # keeps a score finite where the two sides can be told apart without error
_RANDOM = np.random.default_rng(0)  # never drawn from: these problems are small enough to use every row


class Circuit:
    """A form's arithmetic on a target's rows. All the terms of a node are one exp(exponents · logarithms).

    A free coefficient is kept as its term's size at the typical row, so it can stay while exponents move.
    `numbers` are in that sense, and `restore` turns them back.
    """

    def __init__(self, form: Form, target: Target) -> None:
        self.form, self.target = form, target
        self.logs = np.zeros((len(form.bases), len(target)))
        self.is_signed = np.zeros(len(form.bases), bool)
        self._signs: Array | None = None
        is_used = (form.numbers != 0) | form.free
        for base in np.flatnonzero(is_used.any(axis=0) & ~form.is_node).tolist():
            leaf = target.leaf(form.bases[base])  # type: ignore[arg-type]
            self.logs[base], self.is_signed[base] = leaf.logs, leaf.has_negative
            if leaf.has_zero or leaf.has_negative:
                self._signs = np.ones((len(is_used), len(target))) if self._signs is None else self._signs
                self._signs[form.odd[:, base]] *= np.sign(leaf.values)
                self._signs[form.numbers[:, base] != 0] *= leaf.values != 0
                self._signs[np.ix_(form.numbers[:, base] < 0, leaf.values == 0)] = np.nan
        self._centers = self.logs.mean(axis=1) * (form.free & form.free[:, :1])
        self.numbers = form.numbers.copy()
        self.numbers[:, 0] *= np.exp(np.vecdot(form.numbers, self._centers))
        self.terms = np.zeros((len(is_used), len(target)))
        self.sums: dict[int, Array] = {}
        self.values: dict[int, Array] = {}
        self._inner = {
            node: [base for base in form.nodes if base and is_used[terms, base].any()]
            for node, terms in form.nodes.items()
        }
        self.cost = 12_000 * len(form.nodes) + self.terms.size * 8

    def restore(self, numbers: Array) -> Form:
        restored = numbers.copy()
        restored[:, 0] *= np.exp(-np.vecdot(numbers, self._centers))
        return replace(self.form, numbers=restored)

    def forward(self, numbers: Array) -> Array:
        """The formula's values. `terms` then holds each term without its coefficient."""
        self.target.meter.spend(self.cost)
        offsets = np.vecdot(numbers, self._centers)[:, None]
        for node, terms in self.form.nodes.items():
            own = numbers[terms]
            lines = np.exp(own.dot(self.logs) - offsets[terms])
            if self._signs is not None:
                lines *= self._signs[terms]
            for base in self._inner[node]:
                if self.is_signed[base]:
                    lines[self.form.odd[terms, base]] *= np.sign(self.values[base])
            self.terms[terms], self.sums[node] = lines, own[:, 0].dot(lines)
            self.values[node] = value = FUNCTIONS[str(self.form.bases[node])][0](self.sums[node])
            if node:
                self.logs[node], self.is_signed[node] = np.log(np.abs(value) + _TINY), value.min() < 0
        return self.values[ROOT]

    def backward(self, numbers: Array, roots: Array) -> dict[int, Array]:
        """How the result, times `roots`, moves with each node's sum."""
        slopes, by_log = {ROOT: roots}, dict.fromkeys(self.form.nodes, np.zeros(1))
        for node, terms in reversed(self.form.nodes.items()):
            if node:
                value = self.values[node]
                slope = FUNCTIONS[str(self.form.bases[node])][1](self.sums[node], value)
                slopes[node] = by_log[node] * slope / (value + _TINY)
            for base in self._inner[node]:
                shares = numbers[terms, 0] * numbers[terms, base]
                by_log[base] = by_log[base] + slopes[node] * shares.dot(self.terms[terms])
        return slopes

    def jacobian(self, numbers: Array, roots: Array, which: Array) -> Array:
        """The slopes by the numbers in the mask `which`, after `forward`: shape (numbers, rows)."""
        slopes, (terms, bases) = self.backward(numbers, roots), np.nonzero(which)
        self.target.meter.spend(2 * self.cost + len(terms) * len(roots) * (6 + len(terms) / 10))
        effects = self.terms * np.array([slopes[owner] for owner in self.form.owners.tolist()])
        factors = (self.logs[bases] - self._centers[terms, bases, None]) * numbers[terms, :1]
        factors[bases == 0] = 1.0
        lines: Array = effects[terms] * factors
        return lines


@dataclass(frozen=True, eq=False)
class Fit:
    form: Form
    target: Target
    values: Array
    cost: float

    @cached_property
    def circuit(self) -> Circuit:
        """Run forward at the form's numbers."""
        circuit = Circuit(self.form, self.target)
        circuit.forward(circuit.numbers)
        return circuit

    @property
    def is_exact(self) -> bool:
        return self.cost < EXACT and not self.target.is_sides

    def measure_base(self, base: int) -> Array:
        leaf = self.form.bases[base]
        return self.circuit.values[base] if isinstance(leaf, str) else self.target.leaf(leaf).values

    def jacobian(self, which: Array) -> Array:
        return self.circuit.jacobian(self.circuit.numbers, self.target.linearize(self.values)[0], which)


def decompose(lines: Array) -> tuple[Array, Array]:
    """Orthonormal lines that span `lines`, and the triangle of their QR decomposition, above the diagonal."""
    packed, reflectors, *_ = dgeqrf(lines.T)
    return dorgqr(packed[:, : len(reflectors)], reflectors)[0].T, packed[: len(lines)]


def solve(lines: Array, wanted: Array) -> tuple[Array, Array]:
    """The least-squares coefficients, and a basis of `lines`. A line that repeats earlier ones gets 0."""
    if not len(lines):
        return np.zeros(0), lines
    lengths = np.sqrt(np.vecdot(lines, lines)) + _TINY
    basis, triangle = decompose(lines / lengths[:, None])
    is_new = np.zeros(len(lines), bool)
    is_new[: len(basis)] = np.abs(triangle.diagonal()) > _DEPENDENT
    if is_new.all():
        return dtrtrs(triangle, basis.dot(wanted))[0] / lengths, basis
    coefficients, is_kept = np.zeros(len(lines)), np.arange(len(lines)) != is_new.argmin()
    coefficients[is_kept], basis = solve(lines[is_kept], wanted)
    return coefficients, basis


@dataclass
class _Cost:
    """A cost as the Gauss-Newton solver asks for it. `slopes` gives residuals and Jacobian where it was
    measured."""

    measure: Callable[[Array], float]
    slopes: Callable[[], tuple[Array, Array]]
    penalized: Array

    def linearize(self, most: int, random: np.random.Generator) -> tuple[Array, Array]:
        residuals, jacobian = self.slopes()
        return -jacobian.dot(residuals), jacobian

    def descend(self, start: Array, penalty: float, steps: int, gain: float) -> Array:
        """Stop once two steps running save less than the share `gain` of the cost."""
        costs = [math.inf, math.inf]
        for start, cost in islice(descend_gauss_newton(self, start, penalty, _RANDOM), steps + 1):  # noqa: B007, B020
            if not 1e-8 * EXACT < cost < (1 - gain) * costs[-2] or cost > (1 - gain / 30) * costs[-1]:
                break
            costs.append(cost)
        return start


def regress(lines: Array, target: Target, start: Array | None = None, steps: int = 12) -> Array:
    """The coefficients of fixed terms: least squares for numbers, and logistic regression for sides."""
    target.meter.spend((40_000 + lines.size * (4 + len(lines) / 4)) * (4 if target.is_sides else 1))
    if not target.is_sides:
        return solve(lines * target.roots, target.wanted * target.roots)[0]
    units = np.sqrt(np.vecdot(lines, lines) / len(target)) + _TINY
    lines, values = lines / units[:, None], np.zeros(len(target))

    def measure(vector: Array) -> float:
        values[:] = vector.dot(lines)
        return target.measure(values) / 2

    def slopes() -> tuple[Array, Array]:
        roots, residuals = target.linearize(values)
        return residuals, lines * roots

    start = np.zeros(len(lines)) if start is None else start * units
    penalized = lines.var(axis=1) + _RIDGE
    coefficients: Array = (
        _Cost(measure, slopes, penalized).descend(start, target.ridge + _RIDGE, steps, 2e-3) / units
    )
    return coefficients


def fit_form(form: Form, target: Target, steps: int = 20, gain: float = 0.01) -> Fit | None:
    """The best free numbers near the present ones, or None if the formula has no value on some row.

    For a number, the root's coefficients are solved anew at every point, which is variable projection.
    """
    if not len(rows := form.nodes[ROOT]):
        return None
    circuit = Circuit(form, target)
    numbers, moving = circuit.numbers, form.free.copy()
    solved = rows[form.free[rows, 0] & (not target.is_sides)]
    moving[solved, 0] = False
    values = circuit.forward(numbers)
    target.meter.spend(100_000)
    if not np.isfinite(circuit.terms.sum() + values.sum()):
        return None
    # A step of 1 is about a doubling of a node's sum, or one more in an exponent.
    units = np.ones_like(numbers)
    for node, terms in form.nodes.items():
        size = max(float(np.abs(circuit.sums[node]).mean()), 0.1 if node else 1.0)
        units[terms, 0] = size / (np.abs(circuit.terms[terms]).mean(axis=1) + _TINY)
    scales, basis = units[moving], np.zeros((0, len(target)))

    def measure(vector: Array) -> float:
        nonlocal values, basis
        numbers[moving], numbers[solved, 0] = vector * scales, 0.0
        values, lines = circuit.forward(numbers), circuit.terms[solved]
        target.meter.spend(40_000 + 3 * lines.size * len(lines))
        if len(solved) and math.isfinite(lines.sum()):
            numbers[solved, 0], basis = solve(lines * target.roots, (target.wanted - values) * target.roots)
            values = values + numbers[solved, 0].dot(lines)
        return target.measure(values) / 2

    def slopes() -> tuple[Array, Array]:
        roots, residuals = target.linearize(values)
        lines = circuit.jacobian(numbers, roots, moving) * scales[:, None]
        return residuals, lines - lines.dot(basis.T).dot(basis)

    vector = numbers[moving] / scales
    if steps and len(vector):
        penalty = 1e-9 if target.is_sides else 0.0
        vector = _Cost(measure, slopes, np.ones(len(vector))).descend(vector, penalty, steps, gain)
    cost, fitted = 2 * measure(vector), circuit.restore(numbers)
    is_lost = (fitted.numbers[:, 0] == 0) & (numbers[:, 0] != 0)
    is_sound = math.isfinite(cost + fitted.numbers.sum() + circuit.terms.sum()) and not is_lost.any()
    fit = Fit(fitted, target, values, cost)
    circuit.form, circuit.sums[ROOT], circuit.values[ROOT] = fitted, values, values
    vars(fit)["circuit"] = circuit  # It has just been run at these numbers.
    return fit if is_sound else None


def leave_out(jacobian: Array, values: Array, target: Target, groups: Array) -> Array:
    """What a fit would have given each row, had it left out that row's group: one Newton step from `values`.

    `jacobian` is weighted by the target's roots. The rows of a group have the same inputs.
    """
    roots, residuals = target.linearize(values)
    basis = solve(jacobian, residuals)[1]
    leverages, pulls, sizes = (
        np.bincount(groups, part)[groups]
        for part in ((basis * basis).sum(axis=0), roots * residuals, roots**2)
    )
    guesses: Array = values - pulls / (sizes + _TINY) * leverages / np.maximum(1 - leverages, 0.02)
    return guesses


class Slack:
    """How freely fitted numbers can move. Pinning one elsewhere raises the cost, and the rest make up for it.

    This is the one way in which terms are dropped, exponents snapped and digits cut.
    """

    def __init__(self, jacobian: Array, numbers: Array) -> None:
        lengths = np.sqrt(np.vecdot(jacobian, jacobian))
        lengths[~(lengths > 1e-130)] = 1.0  # a number that moves nothing
        # A last row of its own for each number keeps the system solvable when they repeat each other.
        system = np.hstack([jacobian / lengths[:, None], _DEPENDENT * np.eye(len(numbers))])
        triangle = np.triu(dgeqrf(np.nan_to_num(system).T)[0][: len(numbers)])
        self._spread = dtrtri(triangle)[0] / lengths[:, None] if len(numbers) else triangle
        self.numbers, self.is_open = numbers.copy(), np.ones(len(numbers), bool)

    def measure_rises(self, values: Array | float) -> Array:
        """The rise in cost from pinning each number, alone, at `values`, of shape (..., numbers)."""
        rises = (values - self.numbers) ** 2 / (np.vecdot(self._spread, self._spread) + _TINY)
        return np.where(self.is_open & ~np.isnan(rises), rises, np.inf)

    def move(self, index: int, value: float) -> Array:
        """All the numbers, if that one were pinned."""
        numbers: Array = self.numbers + self._respond(index) * (value - self.numbers[index])
        numbers[index] = value
        return numbers

    def pin(self, index: int, value: float) -> None:
        self.numbers = self.move(index, value)
        self._spread = self._spread - np.outer(self._respond(index), self._spread[index])
        self.is_open[index] = False

    def settle(self, index: int, values: Iterable[float], accepts: Callable[[Array], bool]) -> bool:
        """Pin one number at the first of `values` for which `accepts` holds of all the numbers, if any."""
        for value in values:
            if accepts(self.move(index, value)):
                self.pin(index, value)
                return True
        return False

    def _respond(self, index: int) -> Array:
        shared = self._spread.dot(self._spread[index])
        response: Array = shared / (shared[index] + _TINY) * self.is_open
        return response
