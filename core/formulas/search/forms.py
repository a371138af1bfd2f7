"""The search's grammar. A sum holds terms, a term is a product of powers, and what it raises to a power is a
leaf, such as an input, or a node: a function of another sum."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...expressions.tree import Expression
from ...shared_types import Array

ROOT = 0
DENOMINATORS = np.array([1.0, 2.0, 3.0, 4.0, 10.0])
FUNCTIONS: dict[str, tuple[Callable[[Array], Array], Callable[[Array, Array], Any]]] = {
    "sum": (lambda u: u, lambda u, value: 1.0),
    "exp": (np.exp, lambda u, value: value),
    "log": (np.log, lambda u, value: 1 / u),
    "sin": (np.sin, lambda u, value: np.cos(u)),
    "cos": (np.cos, lambda u, value: -np.sin(u)),
    "cosh": (np.cosh, lambda u, value: np.sinh(u)),
    "sinh": (np.sinh, lambda u, value: np.cosh(u)),
    "tanh": (np.tanh, lambda u, value: 1 - value * value),
    "asin": (np.arcsin, lambda u, value: (1 - u * u) ** -0.5),
    "atan": (np.arctan, lambda u, value: 1 / (1 + u * u)),
}
"""What a node can apply to its sum: the value, and the slope."""


def find_round(numbers: Array) -> Array:
    """Whether each number is a fraction with each of the denominators, along a new last axis."""
    is_round: Array = np.round(numbers[..., None] * DENOMINATORS) / DENOMINATORS == numbers[..., None]
    return is_round


@dataclass(frozen=True, eq=False)
class Form:
    """A formula whose numbers can still move. Each of `bases` is a leaf or a node's function, the root first.

    The tables have a line for each term, which belongs to the node `owners[term]`, and a column for each
    base. `numbers` holds the exponents, and in the root's column the coefficient. A power is |base|^exponent,
    times the base's sign where `odd`. A fit moves the `free` numbers, and nothing changes the `locked` ones.
    """

    bases: tuple[Expression | str, ...]
    owners: Array
    numbers: Array
    free: Array
    odd: Array
    locked: Array

    @classmethod
    def of(cls, leaves: Iterable[Expression]) -> "Form":
        """An empty sum. The leaves are the bases from 1 on."""
        bases = ("sum", *leaves)
        mask = np.zeros((0, len(bases)), bool)
        return cls(bases, np.zeros(0, int), mask.astype(float), mask, mask, mask)

    @cached_property
    def is_node(self) -> Array:
        return np.array([isinstance(base, str) for base in self.bases])

    @cached_property
    def nodes(self) -> dict[int, Array]:
        """The terms of each node in use. A node comes after those that it uses, so the root is last."""
        found: dict[int, Array] = {}
        uses = ((self.numbers != 0) | self.free) & self.is_node

        def visit(node: int) -> None:
            terms = np.flatnonzero(self.owners == node)
            for inner in np.flatnonzero(uses[terms, 1:].any(axis=0)).tolist():
                if inner + 1 not in found:
                    visit(inner + 1)
            found[node] = terms

        visit(ROOT)
        return found

    def powers(self, term: int) -> dict[int, float]:
        """The term's exponents, by base."""
        return {base: value for base, value in enumerate(self.numbers[term].tolist()) if base and value}

    def with_base(self, base: Expression | str) -> tuple["Form", int]:
        """With a leaf, or with a new node that has no terms yet, and the index of that base."""
        if not isinstance(base, str) and base in self.bases:
            return self, self.bases.index(base)
        tables = (np.column_stack([t, np.zeros(len(t), t.dtype)]) for t in self._tables)
        return Form((*self.bases, base), self.owners, *tables), len(self.bases)

    def with_term(
        self, owner: int, coefficient: float, powers: Mapping[int, float], *, free: bool = True
    ) -> "Form":
        """With one more term, the last. Its exponents are fixed, and `free` goes for its coefficient."""
        numbers, is_free, locked = np.zeros(len(self.bases)), *np.zeros((2, len(self.bases)), bool)
        numbers[list(powers)] = list(powers.values())
        odd = np.round(numbers) % 2 == 1
        numbers[0], is_free[0] = coefficient, free
        lines = (numbers, is_free, odd, locked)
        tables = (
            np.concatenate([table, line[None]]) for table, line in zip(self._tables, lines, strict=True)
        )
        return Form(self.bases, np.append(self.owners, owner), *tables)

    def with_power(self, term: int, base: int, exponent: float, *, free: bool, odd: bool = True) -> "Form":
        numbers, is_free, is_odd, locked = (table.copy() for table in self._tables)
        numbers[term, base], is_free[term, base], is_odd[term, base] = exponent, free, odd
        return Form(self.bases, self.owners, numbers, is_free, is_odd, locked)

    def wrap(self, function: str, exponent: float = 1.0) -> "Form":
        """The function of the whole formula, raised to `exponent`."""
        form, node = self.with_base(function)
        form = replace(form, owners=np.where(form.owners == ROOT, node, form.owners))
        return form.with_term(ROOT, 1.0, {node: exponent})

    def keeping(self, terms: Array) -> "Form":
        return Form(self.bases, self.owners[terms], *(table[terms] for table in self._tables))

    @property
    def _tables(self) -> tuple[Array, Array, Array, Array]:
        return self.numbers, self.free, self.odd, self.locked

    def tidy(self) -> "Form":
        """The same function without idle terms, and without nodes that are constant or say nothing."""
        form = self.keeping(self.numbers[:, 0] != 0)
        (numbers, free, odd, _), owners = form._tables, form.owners
        free &= numbers != 0
        for node, terms in list(form.nodes.items())[:-1]:
            function, users = str(form.bases[node]), np.flatnonzero(numbers[:, node])
            exponents, signs = numbers[users, node], np.where(odd[users, node], -1.0, 1.0)
            if not numbers[terms, 1:].any():
                factor = float(FUNCTIONS[function][0](numbers[terms, 0].sum()))
            elif function == "sum" and len(terms) == 1:
                factor = float(numbers[terms[0], 0])
                numbers[users, 1:] += exponents[:, None] * numbers[terms, 1:]
                free[users, 1:] |= (free[terms, 1:] | free[users, node, None]) & (numbers[terms, 1:] != 0)
                odd[users, 1:] ^= odd[users, node, None] & odd[terms, 1:]
            elif (
                function == "sum"
                and len(users) == 1
                and form.powers(users[0]) == {node: 1}
                and odd[users[0], node]
            ):
                numbers[terms, 0] *= numbers[users[0], 0]
                free[terms, 0], numbers[users[0], 0], owners[terms] = True, 0.0, owners[users[0]]
                return replace(form).tidy()
            else:
                if function == "exp" and (constants := terms[~numbers[terms, 1:].any(axis=1)]).size:
                    numbers[users, 0] *= np.exp(exponents * numbers[constants, 0].sum())
                    numbers[constants, 0] = 0.0
                if function == "exp" and len(set(exponents.tolist())) == 1:
                    numbers[terms, 0] *= exponents[0]
                    free[terms, 0] = True
                    numbers[users, node], free[users, node] = 1.0, False
                continue
            numbers[users, 0] *= abs(factor) ** exponents * (signs if factor < 0 else 1.0)
            numbers[users, node], free[users, node] = 0.0, False
        odd &= numbers != 0
        # A product of two round exponents needn't be round.
        free[:, 1:] |= ~(find_round(numbers).any(axis=-1) | form.locked)[:, 1:]
        firsts: dict[tuple[float, ...], int] = {}
        for term in np.flatnonzero(~form.locked[:, 0]).tolist():
            first = firsts.setdefault((form.owners[term], *numbers[term, 1:], *odd[term, 1:]), term)
            if first != term:
                numbers[first, 0], numbers[term, 0] = numbers[first, 0] + numbers[term, 0], 0.0
        form = replace(form)  # Its nodes are found anew.
        is_used = np.isin(form.owners, list(form.nodes)) & (numbers[:, 0] != 0)
        return form if is_used.all() else form.keeping(is_used).tidy()
