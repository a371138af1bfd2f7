"""Formulas for a model that has no short one of its own: climb the ladder until one agrees."""

import numpy as np

from .bench import Bench
from .formatting import Formula, phrase_constant, phrase_number, phrase_rule
from .probes import ENOUGH, Goal
from .rounding import round_sketch
from .search.ladder import Ladder
from .search.pruning import prune
from .search.regression import polish
from .search.walls import Draft

_ALLOWANCE = 0.005  # the agreement that rounding may cost
_MOST_LEADING = 6
_WORTH_POLISHING = ENOUGH - 0.02
_WORTH_ROUNDING = ENOUGH - 0.006


def rank_inputs(bench: Bench) -> tuple[list[int], list[int]]:
    """The inputs that vary, and the few of them that move the scores the most."""
    columns = bench.working.columns
    varying = np.flatnonzero(np.ptp(columns, axis=1) > 0).tolist()
    if len(varying) <= _MOST_LEADING:
        return varying, varying
    points = columns[:, :: columns.shape[1] // 150 + 1].T
    scores, effects = bench.model.scores(points), {}
    for variable in varying:
        mixed = points.copy()
        mixed[:, variable] = np.roll(points[:, variable], len(points) // 2)
        effects[variable] = float(np.nansum(np.abs(bench.model.scores(mixed) - scores)))
    return varying, sorted(varying, key=effects.__getitem__)[-_MOST_LEADING:]


def read_fitted(
    bench: Bench, inputs: tuple[list[int], list[int]], chosen: int | None, label: str
) -> list[Formula]:
    """The best formula of each form, up to the first that agrees. `inputs` are from `rank_inputs`."""
    probes, classes, rivals = bench.working, bench.model.classes, None
    if chosen is None:
        goal = Goal.of_numbers(bench.points, probes.answers)
    elif (is_inside := probes.answers == chosen).all() or not is_inside.any():
        return [bench.check(phrase_constant(label, holds=bool(is_inside.any())), chosen)]
    else:
        goal = Goal.of_class(bench.points, probes, chosen)
    if chosen is not None and classes > 2:
        # Most points lie far from any one of many classes, and a few of those are enough.
        behind = probes.scores.max(axis=1) - probes.scores[:, chosen]
        is_kept = behind.argsort().argsort() < is_inside.sum() + 800
        kept = np.flatnonzero(is_kept | (np.arange(len(behind)) % (len(behind) // 500 + 1) == 0))
        goal, rivals = goal.taking(kept), probes.answers[kept]
    ladder, climber = Ladder(bench.space, goal, *inputs, rivals), _Climber(bench, goal, chosen, label)
    is_brief = classes > 6
    for drafts in ladder.list_short(is_brief=is_brief):
        climber.try_rung(drafts)
        if climber.found and not climber.may_be_imitation:
            break
    if not climber.found and not is_brief:
        for drafts in ladder.list_long(max(formula.agreement for formula in climber.best.values())):
            climber.try_rung(drafts)
            if climber.found:
                break
    elif classes == 2 and climber.may_be_corner:
        climber.try_instead(ladder.list_walls())
    return list(climber.best.values())


def _polish(draft: Draft) -> Draft:
    return Draft(tuple((polish(sketch, goal), goal) for sketch, goal in draft.parts), draft.is_either)


class _Climber:
    """Keeps the `best` formula of each form. `found` is the one to show, once one agrees well enough."""

    def __init__(self, bench: Bench, goal: Goal, chosen: int | None, label: str) -> None:
        self.bench, self.goal, self.chosen, self.label = bench, goal, chosen, label
        self.best: dict[str, Formula] = {}
        self.found: Formula | None = None

    @property
    def may_be_imitation(self) -> bool:
        """A polynomial can pass for a sine or an exponential that would be as short, and closer."""
        assert self.found
        if self.chosen is None:
            return self.found.agreement < 0.9999 and len(self.bench.space.inputs) <= 2
        return self.found.form == "cubic" and self.found.agreement < 0.997

    @property
    def may_be_corner(self) -> bool:
        """Two limits can pass for a product, which gives the wrong answer where both are crossed at once."""
        found = self.found
        return bool(found and found.size >= 4 and found.form in ("absolute value", "hyperbola", "quadratic"))

    def _measure(self, draft: Draft) -> float:
        return self.goal.measure_agreement(draft.evaluate(self.goal.points))

    def try_rung(self, drafts: list[Draft]) -> None:
        # A number inside a function buys a little agreement by chance, so it has to buy more than that.
        rated = [(self._measure(draft), draft) for draft in drafts]
        rated.sort(key=lambda pair: (1 - pair[0]) * (1.3 if pair[1].parts[0][0].loose else 1.0))
        for place, (agreement, draft) in enumerate(rated):
            if self.found and agreement < self.found.agreement:
                continue
            if self.chosen is not None and agreement >= _WORTH_POLISHING:
                draft = _polish(draft)
                agreement = self._measure(draft)
            if place and agreement < _WORTH_ROUNDING:
                continue
            if self._keep(self._finish(draft, agreement)):
                return

    def try_instead(self, drafts: list[Draft]) -> None:
        """Replace the formula that was found with one that agrees well enough and is about as short."""
        assert self.found
        # A tilted |x| is two lines, and reads so much better as two conditions that they may be longer.
        longest = self.found.size + 2 * (self.found.form == "absolute value" and self.found.size > 5)
        for draft in (_polish(draft) for draft in drafts if self._measure(draft) >= _WORTH_POLISHING):
            formula = self._finish(draft, self._measure(draft))
            if formula.agreement >= ENOUGH and formula.size <= longest:
                self.best.pop(self.found.form, None)
                self.best[formula.form] = self.found = formula
                return

    def _keep(self, formula: Formula) -> bool:
        """Whether `formula` is now the one to show."""
        found = self.found
        is_shown = formula.agreement >= ENOUGH
        if found:
            share = 1.0 if formula.size < found.size else 0.6
            if 1 - formula.agreement > share * (1 - found.agreement):
                return False
            is_shown = formula.size <= found.size
            if not is_shown and formula.form == found.form:
                return False
        if formula.form not in self.best or formula.agreement > self.best[formula.form].agreement:
            self.best.pop(formula.form, None)
            self.best[formula.form] = formula
        self.found = formula if is_shown else found
        return is_shown

    def _may_have_idle_terms(self, draft: Draft) -> bool:
        """Every sketch starts from a line in all the inputs. A plain curve in two of them needs its line."""
        is_plain_curve = len(self.bench.space.inputs) <= 2 and not draft.parts[0][0].loose
        return self.bench.model.classes == 2 and (len(draft.parts) > 1 or not is_plain_curve)

    def _finish(self, draft: Draft, agreement: float) -> Formula:
        """Round and check a draft. If rounding takes it below the mark, round it more gently."""
        space, is_sides, is_quick = self.bench.space, self.chosen is not None, agreement < _WORTH_ROUNDING
        if is_sides and not is_quick and self._may_have_idle_terms(draft):
            draft = prune(draft, self.goal)
        allowance = _ALLOWANCE / len(draft.parts) if is_sides else min((1 - agreement) / 2 + 2e-5, 0.002)
        for share in (1.0, 0.1):
            sketches = [
                round_sketch(sketch, space, goal, share * allowance, is_equation=is_sides, is_quick=is_quick)
                for sketch, goal in draft.parts
            ]
            if is_sides:
                formula = phrase_rule(sketches, space, self.label, is_either=draft.is_either)
            else:
                formula = phrase_number(sketches[0], space, self.label)
            formula = self.bench.check(formula, self.chosen)
            if is_quick or not ENOUGH - 0.008 < formula.agreement < ENOUGH:
                break
        return formula
