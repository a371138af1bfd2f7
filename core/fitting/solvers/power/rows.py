"""A table as the power sum search sees it. Once the exponents are chosen, the coefficients are one solve."""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dgeqrf, dorgqr, dtrtrs

from ....errors import InputError
from ....models.power_sum import PowerSum
from ....shared_types import Array
from ....tables.samples import Samples

EXACT = 1e-22
"""A cost below this is rounding: the errors are under 1e-11 of the targets."""

_LARGEST_LOGARITHM = 690.0  # e to this power is nearly the largest number that a float holds
_DEPENDENT = 1e-11


class Slots:
    """The places for terms in a model, and what is locked in each. The constant is the last of them.

    `free` and `exponents` have shape (slots, inputs). A `fixed` slot has a locked coefficient other than 0,
    so it is always in the sum. An `optional` one has a free coefficient, and may be left empty.
    """

    def __init__(self, model: PowerSum, samples: Samples) -> None:
        self.model, width = model, len(model.inputs)
        values = np.append(model.parameters, np.zeros(width)).reshape(-1, width + 1)
        locked = np.append(model.locked, np.ones(width, bool)).reshape(-1, width + 1)
        self.coefficients, self.exponents, self.free = values[:, 0], values[:, 1:], ~locked[:, 1:]
        self.optional, self.fixed = ~locked[:, 0], locked[:, 0] & (self.coefficients != 0)
        self.usable = np.flatnonzero(self.optional | self.fixed)
        self.is_searched = self.free.sum(axis=1) > 0
        self.has_zero, self.has_negative = (samples.inputs == 0).any(axis=0), (samples.inputs < 0).any(axis=0)
        self.whole = self.has_zero | self.has_negative
        is_undefined = (self.has_zero & (self.exponents < 0)) | (
            self.has_negative & (self.exponents % 1 != 0)
        )
        for slot, column in np.argwhere(is_undefined & ~self.free):
            if slot in self.usable:
                name, exponent = model.inputs[column], self.exponents[slot, column]
                value = "0" if self.has_zero[column] and exponent < 0 else "negative"
                raise InputError(
                    f"Term {slot + 1} has the exponent of {name} locked at {exponent:g}, which has no value "
                    f"where {name} is {value}. Change or unlock that exponent, or remove those rows."
                )

    def allow(self, slots: Array | int, exponents: Array) -> Array:
        """The nearest exponents that keep the locks and have a value on every row."""
        exponents = np.where(self.whole, np.round(exponents), exponents)
        exponents = np.where(self.has_zero, np.maximum(exponents, 0.0), exponents)
        return np.where(self.free[slots], exponents, self.exponents[slots])

    def build(self, slots: Array, coefficients: Array, exponents: Array) -> PowerSum:
        """The model with these terms. In the other slots, whatever isn't locked is 0."""
        values = np.zeros((len(self.free), 1 + len(self.whole)))
        values[slots, 0], values[slots, 1:] = coefficients, exponents
        # Terms that could trade places go highest degree first, as a person would write them.
        alike = np.sort(slots[self.optional[slots] & self.free[slots].all(axis=1)])
        places = np.flatnonzero(self.optional & self.free.all(axis=1))[: len(alike)]
        terms, values[alike] = values[alike], 0.0
        values[places] = terms[np.lexsort((*-terms[:, :0:-1].T, -terms[:, 1:].sum(axis=1)))]
        parameters = values.ravel()[: len(self.model.parameters)] + 0.0
        return self.model.with_parameters(np.where(self.model.locked, self.model.parameters, parameters))


class Fit(NamedTuple):
    """Terms in some of the slots, with the best coefficients for their exponents.

    `parts`, of shape (terms, rows), is what each term adds to the scaled targets. `basis` holds orthonormal
    lines spanning the terms whose coefficients are free. `cost` is the sum of the squared `residuals`.
    """

    slots: Array
    exponents: Array
    coefficients: Array
    parts: Array
    basis: Array
    residuals: Array
    cost: float


class Rows:
    """Weighted rows, scaled so that the targets have length 1. A cost is then free of units.

    A term is computed as its sign times exp(exponents · log|x|), which is one matrix product.
    `work` counts the arithmetic done so far, in about nanoseconds, so that no clock need be read.
    """

    def __init__(self, slots: Slots, samples: Samples, most: int) -> None:
        if len(samples) > most:
            # The driver has put the rows in hash order, so an even spread of them is a fair sample.
            samples = samples.take(np.arange(most) * len(samples) // most)
        self.slots, self.samples, self.count, self.work = slots, samples, len(samples), 0.0
        inputs = np.ascontiguousarray(samples.inputs.T)
        is_zero = inputs == 0
        self.logarithms = np.log(np.abs(inputs) + is_zero)
        # A term's sign is what makes it 0 on these rows. Their logarithm only has to be of ordinary size.
        typical = self.logarithms.sum(axis=1) / np.maximum((~is_zero).sum(axis=1), 1)
        self.logarithms += is_zero * typical[:, None]
        self._reach = np.abs(self.logarithms).max(axis=1)
        self._signed = np.flatnonzero(slots.whole)
        self._is_zero = is_zero[self._signed].astype(np.float32)
        self._is_negative = (inputs[self._signed] < 0).astype(np.float32)
        self._roots = np.sqrt(samples.weights)
        targets = samples.targets * self._roots
        largest = float(np.abs(targets).max())
        self._unit = largest * float(np.linalg.norm(targets / largest)) if largest else 1.0
        self.targets = targets / self._unit
        self._has_fixed = bool(slots.fixed.any())

    def find_signs(self, exponents: Array) -> Array | None:
        """Each term's sign on each row: -1, 0 or 1. None if every input is positive."""
        if not len(self._signed):
            return None
        powers = exponents[:, self._signed]
        flips = (powers % 2).astype(np.float32).dot(self._is_negative).astype(np.int8) & 1
        signs: Array = (1 - 2 * flips) * ((powers != 0).astype(np.float32).dot(self._is_zero) == 0)
        return signs

    def raise_inputs(self, exponents: Array, signs: Array | None) -> tuple[Array, Array]:
        """Each term on the rows, scaled to length 1, and the length that it has with a coefficient of 1."""
        lines = exponents.dot(self.logarithms)
        peaks = lines.max(axis=1, keepdims=True)
        lines -= peaks
        np.exp(lines, out=lines)
        lines *= self._roots
        if signs is not None:
            lines *= signs
        lengths = np.sqrt(np.vecdot(lines, lines)) + 1e-300
        lines /= lengths[:, None]
        self.work += 8_000 + lines.size * (8 + len(self.logarithms) / 8)
        return lines, lengths * np.exp(peaks[:, 0]) / self._unit

    def solve(self, slots: Array, exponents: Array, signs: Array | None = None) -> Fit | None:
        """The least-squares fit. None if terms repeat each other, or would overflow in table units.

        Given `signs` are kept, which lets a whole-number exponent pass through fractions on its way.
        """
        if len(slots) and not np.abs(exponents).dot(self._reach).max() < _LARGEST_LOGARITHM:
            return None
        lines, lengths = self.raise_inputs(exponents, self.find_signs(exponents) if signs is None else signs)
        self.work += 25_000 + 2 * lines.size * len(slots)
        sizes, wanted = np.zeros(len(slots)), self.targets
        solved: Array | slice = slice(None)
        if self._has_fixed:
            solved = self.slots.optional[slots]
            sizes = np.where(solved, 0.0, self.slots.coefficients[slots] * lengths)
            wanted = wanted - sizes.dot(lines)
        basis = lines[solved]
        if len(basis) > self.count:
            return None
        if len(basis):
            packed, reflectors, *_ = dgeqrf(basis.T)
            if not np.abs(packed.diagonal()).min() > _DEPENDENT:
                return None
            triangle = packed[: len(basis)]
            basis = dorgqr(packed, reflectors)[0].T
            sizes[solved] = dtrtrs(triangle, basis.dot(wanted))[0]
        residuals = wanted - basis.dot(wanted).dot(basis)
        cost, coefficients = float(residuals.dot(residuals)), sizes / lengths
        if not math.isfinite(cost + coefficients.dot(lengths)):
            return None
        return Fit(slots, exponents, coefficients, lines * sizes[:, None], basis, residuals, cost)

    def find_slopes(self, fit: Fit, terms: Array, columns: Array) -> Array:
        """How the sum moves with each listed exponent, less what new coefficients could do just as well."""
        slopes: Array = fit.parts[terms] * self.logarithms[columns]
        slopes -= slopes.dot(fit.basis.T).dot(fit.basis)
        self.work += 20_000 + slopes.size * (4 + len(terms) / 20)
        return slopes

    def measure(self, model: PowerSum) -> tuple[float, float]:
        """The MSE in table units, and the cost, of a model with its own coefficients."""
        errors = model.scores(self.samples.inputs)[:, 0] - self.samples.targets
        scaled = errors * self._roots / self._unit
        return float(errors.dot(errors)) / self.count, float(scaled.dot(scaled))
