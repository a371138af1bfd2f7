"""The moves that make a formula larger: one more term in any of its sums, or one more factor in any term.

Thousands of each are rated at once by what they would add to the present fit, and a few are handed on.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from cachetools import LRUCache

from ...expressions.tree import Expression
from ...shared_types import Array
from .forms import ROOT, Form
from .pools import Stock, rate_terms
from .regression import Fit, fit_form, solve
from .shapes import Shape, Shapes, list_shapes
from .simplifying import loosen
from .targets import Target

_ODDITY = 0.04  # how much more of the cost a term must explain, for each step that it is less plain
_RARE = 0.5  # and for a function other than a bracket or an exponential
_KEPT_INDICES = 24  # the shapes of one take about 3 MB
_MOST_JOINING = 12  # inputs, for all of them to be tried in a product at every fit
_ALONE = -1
_Use = Literal["term", "factor", "log"]


def fit_product(form: Form, target: Target, logs: Mapping[int, Array], signs: Mapping[int, Array]) -> Form:
    """`form` with new exponents in its one root term, by a regression on the `logs` of those bases."""
    term, bases = int(form.nodes[ROOT][0]), list(logs)
    roots = target.roots * np.abs(target.wanted)
    heights = np.log(np.abs(target.wanted) + (roots == 0))
    exponents = solve(np.array([np.ones(len(target)), *logs.values()]) * roots, heights * roots)[0][1:]
    for base, exponent in zip(bases, np.nan_to_num(exponents).tolist(), strict=True):
        form = form.with_power(term, base, exponent, free=True, odd=round(exponent) % 2 == 1)
    # The logarithms have lost the signs. Each signed base keeps its own or not, as suits the targets' best.
    agreeing = np.sign(target.wanted) * np.prod(
        [signs[base] for base in signs if form.odd[term, base]], axis=0
    )
    for base, sign in signs.items():
        if abs(roots.dot(agreeing * sign)) > abs(roots.dot(agreeing)):
            agreeing = agreeing * sign
            form = form.with_power(
                term, base, form.numbers[term, base], free=True, odd=not form.odd[term, base]
            )
    return form


def list_factors(inputs: Sequence[Expression], target: Target) -> tuple[dict[int, Array], dict[int, Array]]:
    """By base, the logarithms and signs of the inputs that are 0 only where the target is."""
    leaves = {base: target.leaf(leaf) for base, leaf in enumerate(inputs, start=1)}
    leaves = {base: leaf for base, leaf in leaves.items() if not target.wanted[leaf.values == 0].any()}
    signs = {base: np.where(leaf.values < 0, -1.0, 1.0) for base, leaf in leaves.items() if leaf.has_negative}
    return {base: leaf.logs for base, leaf in leaves.items()}, signs


class _Option(NamedTuple):
    """A shape of the index `powers`, whose leaves are in `form`, with its values. A lower `rank` is
    better."""

    rank: float
    shape: Shape
    form: Form
    powers: dict[int, float]
    values: Array

    def build(self) -> tuple[Form, int]:
        return self.shape.build(self.form, self.powers)


class Growth:
    """The moves on one table."""

    def __init__(self, stock: Stock) -> None:
        self.stock = stock
        self._shapes: LRUCache[tuple[tuple[object, float], ...], Shapes] = LRUCache(_KEPT_INDICES)

    def loosen(self, form: Form, target: Target, terms: Array | None = None) -> Form:
        """With its numbers free, and any input free to join `terms`: by default the root's, if it has one."""
        joining, root = np.zeros_like(form.free), form.nodes[ROOT]
        if len(self.stock.inputs) <= _MOST_JOINING:
            joining[root[: len(root) == 1] if terms is None else terms, 1 : len(self.stock.inputs) + 1] = True
        return loosen(form, target, joining)

    def grow(self, fit: Fit) -> Iterator[Form]:
        loose = replace(fit, form=self.loosen(fit.form, fit.target))
        form, circuit = loose.form, loose.circuit
        roots, residuals = fit.target.linearize(fit.values)
        basis = solve(loose.jacobian(form.free), residuals)[1]
        slopes = circuit.backward(circuit.numbers, roots)
        effects = {
            term: slopes[owner] * circuit.terms[term] for term, owner in enumerate(form.owners.tolist())
        }
        root = form.nodes[ROOT].tolist()
        if not fit.target.is_sides:
            whole = fit.form if len(root) == 1 else fit.form.wrap("sum")
            yield from self._grow_product(
                replace(fit, form=self.loosen(whole, fit.target)), 7 if len(root) == 1 else 3
            )
        yield from self._add_terms(loose, slopes, effects, basis, residuals)
        sites = [term for term in effects if form.powers(term) and (len(root) > 1 or term not in root)]
        yield from self._add_factors(loose, {term: effects[term] for term in sites[-4:]}, basis, residuals)
        yield from self.add_shapes(fit)
        yield from self._replace_node(fit)

    def _grow_product(self, fit: Fit, count: int) -> Iterator[Form]:
        """A product is a sum in logarithms, so there a factor is found however much it changes."""
        form, target, circuit = fit.form, fit.target, fit.circuit
        term, roots = int(form.nodes[ROOT][0]), target.roots * np.abs(target.wanted)
        logs, signs = list_factors(self.stock.inputs, target)
        for base in form.powers(term):
            logs[base] = circuit.logs[base]
            signs |= (
                {base: np.where(fit.measure_base(base) < 0, -1.0, 1.0)} if circuit.is_signed[base] else {}
            )
        residuals = roots * np.log(np.abs(target.wanted) + (roots == 0))
        inner = (
            fit.jacobian(form.free & (form.owners != ROOT)[:, None])
            * np.abs(target.wanted)
            / (fit.values + 1e-300)
        )
        basis = solve(np.vstack([roots, *(roots * line for line in logs.values()), inner]), residuals)[1]
        for _, shape, grown, index, line in self._scan(fit, roots, basis, residuals, 1 + count // 3, "log")[
            :count
        ]:
            if np.median(line) < 0 and shape.function == "sum":
                shape, line = shape._replace(rate=-shape.rate, inner=-shape.inner), -line
            grown, node = shape.build(grown, index)
            sign = {node: np.where(line < 0, -1.0, 1.0)} if line.min() < 0 else {}
            yield fit_product(grown, target, logs | {node: np.log(np.abs(line))}, signs | sign).tidy()

    def _add_terms(
        self,
        fit: Fit,
        slopes: Mapping[int, Array],
        effects: Mapping[int, Array],
        basis: Array,
        residuals: Array,
    ) -> Iterator[Form]:
        """A term from the pool, in any sum: alone, times one of that sum's terms, or times that and its
        node."""
        form, pool = fit.form, self.stock.terms
        sites: list[tuple[int, dict[int, float], Array]] = [
            (node, {}, slope) for node, slope in slopes.items()
        ]
        for term, effect in effects.items():
            powers, owner = form.powers(term), int(form.owners[term])
            sites += [(owner, powers, effect)] if powers else []
            for base in powers:
                if form.is_node[base] and form.bases[base] != "sum":
                    sites.append(
                        (owner, powers | {base: powers[base] + 1}, effect * fit.circuit.values[base])
                    )
        gains = rate_terms(np.array([site[2] for site in sites]), pool.lines, basis, residuals, fit.target)
        promise = _discount(gains, pool.oddities, basis, residuals)
        picks = [(site, int(index)) for site, line in enumerate(promise) for index in np.argsort(line)[:2]]
        for site, index in sorted(picks, key=lambda pick: promise[pick])[:5]:
            (owner, powers, _), (grown, more) = sites[site], pool.place(form, index)
            yield grown.with_term(
                owner, 0.0, {b: powers.get(b, 0.0) + more.get(b, 0.0) for b in powers | more}
            )

    def _add_factors(
        self, fit: Fit, effects: Mapping[int, Array], basis: Array, residuals: Array
    ) -> Iterator[Form]:
        """A small power of a function, as a factor of a term among others."""
        for term, option in self._scan_sites(fit, effects, basis, residuals, "factor")[:3]:
            form, node = option.build()
            yield form.with_power(term, node, 0.01, free=True, odd=False)

    def add_shapes(self, fit: Fit) -> Iterator[Form]:
        """A new term in the root: a function, alone or times one of the root's terms."""
        roots, residuals = fit.target.linearize(fit.values)
        basis = solve(fit.jacobian(fit.form.free), residuals)[1]
        sites = [
            term
            for term in fit.form.nodes[ROOT].tolist()
            if fit.form.powers(term) and not fit.target.is_sides
        ]
        effects = {_ALONE: roots} | {term: roots * fit.circuit.terms[term] for term in sites[-2:]}
        for term, option in self._scan_sites(fit, effects, basis, residuals, "term")[:4]:
            form, node = option.build()
            yield form.with_term(ROOT, 0.0, ({} if term == _ALONE else form.powers(term)) | {node: 1.0})

    def _replace_node(self, fit: Fit) -> Iterator[Form]:
        """Another function in place of one in the root. The terms around it may be right though it is not."""
        form, root = fit.form, fit.form.nodes[ROOT]
        for node in [node for node in form.nodes if node and form.numbers[root, node].any()][-2:]:
            users, bare = root[form.numbers[root, node] != 0].tolist(), form
            for term in users:
                bare = bare.with_power(term, node, 0.0, free=False, odd=False)
            bare = bare.keeping(np.isin(bare.owners, list(bare.nodes)))
            if len(root) == 1:
                if len(form.nodes) > 2 and (rest := fit_form(self.loosen(bare, fit.target), fit.target, 3)):
                    yield from self._grow_product(rest, 3)
                continue
            rest = fit_form(bare, fit.target, 0)
            if rest is None:
                continue
            roots, residuals = fit.target.linearize(rest.values)
            factors = fit.circuit.numbers[users, 0].dot(fit.circuit.terms[users])
            factors = factors / np.abs(fit.circuit.values[node]) ** form.numbers[users[0], node]
            factors *= np.sign(fit.circuit.values[node]) if form.odd[users[0], node] else 1.0
            basis = solve(rest.jacobian(bare.free), residuals)[1]
            if np.isfinite(factors).all():
                for option in self._scan(rest, roots * factors, basis, residuals, 2, "term")[:3]:
                    grown, new = option.build()
                    for term in users:
                        powers = {base: e for base, e in form.powers(term).items() if base != node}
                        grown = grown.with_term(ROOT, 0.0, powers | {new: 1.0})
                    yield grown

    def _scan_sites(
        self, fit: Fit, effects: Mapping[int, Array], basis: Array, residuals: Array, use: _Use
    ) -> list[tuple[int, _Option]]:
        """The best few options at each of some terms, the best first."""
        count = 2 if use == "term" else 1
        found = [
            (term, option)
            for term, effect in effects.items()
            for option in self._scan(fit, effect, basis, residuals, count, use)[: 2 * count]
        ]
        return sorted(found, key=lambda entry: entry[1].rank)

    def _scan(
        self, fit: Fit, multiplier: Array, basis: Array, residuals: Array, count: int, use: _Use
    ) -> list[_Option]:
        """Shapes of the `count` most promising indices, the best first.

        They are rated as a "term", or by their logarithms: as a "factor", which keeps one sign, or any "log".
        """
        pool, found = self.stock.indices, []
        smooth, rough = self.stock.screen(multiplier, basis, residuals)
        indices = [
            (*pool.place(fit.form, index), pool.oddities[index]) for index in {*smooth[:count], rough[0]}
        ]
        if use == "log":
            own = {base: float(round(e)) for base, e in fit.form.powers(int(fit.form.nodes[ROOT][0])).items()}
            indices += (
                [(fit.form, {base: e for base, e in own.items() if e}, 3.0)] if any(own.values()) else []
            )
        for form, index, oddity in indices:
            shapes = self._list_shapes(fit, form, index)
            if not len(shapes.lines):
                continue
            lines = shapes.lines if use == "term" else np.log(np.abs(shapes.lines))
            gains = rate_terms(multiplier[None], lines.astype(float), basis, residuals, fit.target)[0]
            if use == "factor":
                gains *= shapes.lines.min(axis=1) * shapes.lines.max(axis=1) > 0
            # A shape that single precision shows as nearly flat is mostly its rounding errors.
            gains *= np.ptp(lines, axis=1) > 1e-3
            promise = _discount(gains, oddity, basis, residuals)
            for gain, shape, line in shapes.pick(-promise):
                if gains[line] and not (use == "term" and (shape.outer or shape.function == "sum")):
                    extra = (0.0 if shape.function in ("sum", "exp") else _RARE) + 0.2 * abs(shape.outer)
                    found.append(_Option(extra - gain, shape, form, index, shapes.lines[line].astype(float)))
        # A family that is on the list already has to promise more, or its variants would crowd out all else.
        found.sort(key=lambda option: option.rank)
        families = [(option.shape.function, option.shape.outer) for option in found]
        found = [o._replace(rank=o.rank + families[:at].count(families[at])) for at, o in enumerate(found)]
        return sorted(found, key=lambda option: option.rank)

    def _list_shapes(self, fit: Fit, form: Form, index: Mapping[int, float]) -> Shapes:
        key = tuple((fit if form.is_node[base] else form.bases[base], e) for base, e in index.items())
        if key not in self._shapes:
            placed = replace(fit, form=form) if form is not fit.form else fit
            values = np.prod([placed.measure_base(base) ** e for base, e in index.items()], axis=0)
            is_input = len(key) == 1 and key[0][0] in self.stock.inputs and key[0][1] == 1
            self._shapes[key] = shapes = list_shapes(values, is_input=is_input)
            fit.target.meter.spend(500_000 + 6 * shapes.lines.size)
        fit.target.meter.spend(300_000 + 4 * self._shapes[key].lines.size)
        return self._shapes[key]


def _discount(gains: Array, oddities: Array | float, basis: Array, residuals: Array) -> Array:
    """The logarithm of the share of the cost that would be left, raised for being less plain."""
    left = residuals - basis.dot(residuals).dot(basis)
    promise: Array = np.log(np.maximum(1 - gains / (left.dot(left) + 1e-300), 1e-6)) + _ODDITY * oddities
    return promise
