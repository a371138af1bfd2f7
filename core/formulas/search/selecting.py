"""Choosing a few terms for a sum out of many: add the most useful, drop the weakest, and keep the best of
each size."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from ...shared_types import Array
from .regression import Slack, regress, solve
from .targets import EXACT, Target

Key = TypeVar("Key", bound=Hashable)


class Sum(NamedTuple, Generic[Key]):
    """Terms, by whatever names their source gives them, with their values and best coefficients."""

    keys: tuple[Key, ...]
    lines: Array
    coefficients: Array
    cost: float


Offer = Callable[[tuple[Key, ...], Array, Array, Array], tuple[Key, Array] | None]
"""Given a sum's keys, and the roots, basis and residuals of its fit: the best term to add, with its
values."""


def select_terms(
    target: Target, start: Mapping[Key, Array], kept: int, most: int, offer: Offer[Key] | None = None
) -> dict[int, Sum[Key]]:
    """The best sum found of each size. It grows from `start`, whose first `kept` terms stay, to `most` terms.

    After each new term, old ones go for as long as that beats the best sum of that smaller size. At the end
    they all go, one at a time.
    """
    best: dict[int, Sum[Key]] = {}

    def fit(keys: tuple[Key, ...], lines: Array, guess: Array | None) -> tuple[Sum[Key], bool]:
        coefficients = regress(lines, target, guess)
        found = Sum(keys, lines, coefficients, max(target.measure(coefficients.dot(lines)), EXACT))
        if is_record := len(keys) not in best or found.cost < 0.999 * best[len(keys)].cost:
            best[len(keys)] = found
        return found, is_record

    def shrink(current: Sum[Key]) -> Iterator[tuple[Sum[Key], bool]]:
        while len(current.keys) > max(kept, 1):
            roots, _ = target.linearize(current.coefficients.dot(current.lines))
            slack = Slack(current.lines * roots, current.coefficients)
            weakest = kept + int(slack.measure_rises(0.0)[kept:].argmin())
            keys = current.keys[:weakest] + current.keys[weakest + 1 :]
            if len(keys) in best and set(keys) == set(best[len(keys)].keys):
                current, is_record = best[len(keys)], False
            else:
                guess = np.delete(slack.move(weakest, 0.0), weakest)
                lines = np.delete(current.lines, weakest, axis=0)
                # Where the sides can be told apart, the curvature says little, and a milder start is surer.
                guess = (
                    min((guess, guess / 8, 0 * guess), key=lambda start: target.measure(start.dot(lines)))
                    if target.is_sides
                    else guess
                )
                current, is_record = fit(keys, lines, guess)
            yield current, is_record

    current, _ = fit(tuple(start), np.array(list(start.values())).reshape(-1, len(target)), None)
    for _ in range(2 * most if offer else 0):
        if len(current.keys) >= most or current.cost <= EXACT:
            break
        roots, residuals = target.linearize(current.coefficients.dot(current.lines))
        term = offer and offer(current.keys, roots, solve(current.lines * roots, residuals)[1], residuals)
        if not term:
            break
        lines = np.vstack([current.lines, term[1]])
        current, _ = fit((*current.keys, term[0]), lines, np.append(current.coefficients, 0.0))
        for smaller, is_record in shrink(current):
            if not is_record:
                break
            current = smaller
    for _ in shrink(current):
        pass
    return dict(sorted(best.items()))
