"""Choosing an aim, a design and a penalty: the simplest that does as well as the best."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from ...errors import InputError
from ...models.designs import count_free_parameters
from ...models.model import Model
from ...models.network import Network
from ...shared_types import Progress, ignore_progress
from ...tables.samples import Samples
from ...threads import limit_threads
from ..metrics import count_confusion
from ..settings import Settings
from .contender import USUAL_PENALTY, Contender, fit_pulsing
from .cross_validation import Trial, Validator
from .features import Features, build_with, derive_features
from .noise import count_coefficients, is_telling, is_truth_table
from .penalty_path import FEW_INPUTS
from .racing import beats_guessing, count_opening_folds, pick_simplest, race

Aim: TypeAlias = Literal["exact", "general"]
AimSetting: TypeAlias = Literal["auto", "exact", "general"]

_EXACT_NETWORKS = ("3:tanh", "8:tanh", "16:tanh", "16,16:tanh")
_LOST = 0.8  # the share of guessing's loss above which nothing much has been found
_WAVY, _WAVY_RELEVANCE = "48:sine", 25.0  # so that its waves start out about a standard deviation long
_MOST_SQUARED = 6
_ROWS_FOR_LARGE = 50  # below this, no large network or tree has anything to go on
_ROWS_FOR_LARGEST = 2_000
# Standard errors by which a larger design must win. With many inputs, no design is plain to read anyway.
_MARGIN_WHEN_SMALL, _MARGIN, _MARGIN_WHEN_WIDE = 1.0, 0.5, 0.15
_UNTUNED_PENALTY = 1.0
_CURVED = 0.2  # a formula that leaves no more of a line's squared error has found a real bend
_BRIEF = 40  # steps in which a polynomial that can fit every row does so
_RACE_SHARE = 0.7  # of the progress bar, where the opening ends


@dataclass(frozen=True)
class Selection:
    """What a search found. `counts` holds the rows of each class that it tested, out of `rows` in all.

    `digest` is that of the `searched` rows, and `structure` that of the model's form, to tell when the
    figures belong to an earlier one. `guessing` is the error of always giving the same answer.
    With `is_relative`, the errors were found to grow with the target, and the fit is to weigh them so.
    For classes, `confusion` counts the tested rows by actual and predicted class. For two, `scores` holds
    each class's scores, from the fits that hadn't seen those rows.
    """

    chosen: Trial
    baseline: Trial
    trials: tuple[Trial, ...]
    rows: int
    counts: tuple[int, ...]
    digest: str
    aim: Aim = "general"
    searched: int = 0
    structure: str = ""
    guessing: float | None = None
    beats_guessing: bool = True
    is_relative: bool = False
    confusion: tuple[tuple[int, ...], ...] = ()
    scores: tuple[tuple[float, ...], ...] = ()


class FoundFormula(NamedTuple):
    """`optimism` is the factor by which its squared error falls short, since its form has seen every row.

    One that `is_complete` leaves no pattern for a network to find.
    """

    model: Model
    is_relative: bool = False
    optimism: float = 1.0
    is_complete: bool = False


FormulaFinder: TypeAlias = Callable[[], FoundFormula | None]


class Choice(NamedTuple):
    model: Model
    selection: Selection


class Search:
    """One search on `samples`. `line` is the straight line on the inputs, from which designs are built."""

    def __init__(
        self, line: Network, samples: Samples, settings: Settings, progress: Progress = ignore_progress
    ) -> None:
        if len(samples) < 2:
            raise InputError("Choosing a design needs at least two complete rows.")
        # A polynomial's penalty depends on the center, which is rounded differently in other units.
        self._center, means = line.center, line.encoder.fill(samples.inputs).mean(axis=0)
        self._line = replace(line, center=tuple(means.tolist()))
        self._samples, self._progress = samples, progress
        self._share, self._doing = 0.0, "Preparing the search"
        self._pulse()
        line.require_domain(samples)
        # Nothing lies between categories, so measurements of the same ones are tested on each other.
        by_target = not samples.classes and all(
            line.encoder[at].is_category for at in range(len(line.inputs))
        )
        self._validator = Validator(samples, settings, self._pulse, by_target=by_target)
        self._width = len(line.graph.layers[0])
        self._is_wide = self._width > FEW_INPUTS and len(samples) >= _ROWS_FOR_LARGE
        self._features: dict[tuple[Samples, bool], Features] = {}

    def choose_design(self, aim: AimSetting, find_formula: FormulaFinder) -> Choice:
        with np.errstate(all="ignore"), limit_threads():
            if aim == "exact" or (aim == "auto" and is_truth_table(self._samples)):
                return self._measure_exact(*self._find_exact(find_formula))
            if simple := self._find_noise_free(find_formula, aim):
                return self._measure_exact(*simple)
            return self._conclude(self._open_all(find_formula))

    def choose_penalty(self, design: str, model: Model, aim: AimSetting) -> Choice:
        """For a model that the person chose."""
        with np.errstate(all="ignore"), limit_threads():
            if aim == "auto" and self._samples.classes:
                aim = (
                    "exact"
                    if is_truth_table(self._samples) or self._find_noise_free(lambda: None, aim)
                    else aim
                )
            elif aim == "auto" and (self._find_noise_free(lambda: None, aim) or self._proves_no_noise(model)):
                aim = "exact"
            if aim == "exact":
                return self._measure_exact(design, model)
            line = self._open("line", lambda _: self._line, [])
            own = self._open(design, lambda _: model, [line])
            for contender in (line, own):
                race([contender], self._validator)
            return self._report(own, [line, own], "general")

    def _pulse(self) -> None:
        self._progress(self._share, self._doing)

    def _list_polynomials(self) -> list[str]:
        classes, inputs = self._samples.classes, len(self._line.inputs)
        suits = {
            "line": True,
            "quadratic": self._width <= _MOST_SQUARED,
            "cubic": inputs == (2 if classes else 1)
            and classes <= 2
            and not self._line.encoder.has_categories,
        }
        return [design for design, is_tried in suits.items() if is_tried]

    def _build_plain(self, design: str, relevance: float = 1.0) -> Network:
        return build_with(design, self._line, Features((), np.full(self._width, relevance)))

    def _build_helped(self, design: str, samples: Samples, *, steps: bool) -> Network:
        if (samples, steps) not in self._features:
            self._features[samples, steps] = derive_features(self._line, samples, self._pulse, steps=steps)
        return build_with(design, self._line, self._features[samples, steps])

    def _fits_every_row(self, model: Model, budget: int) -> bool:
        settings = replace(self._validator.settings, settle=False, budget=budget)
        return fit_pulsing(model, self._validator.studied, settings, self._pulse).stop == "goal"

    def _proves_no_noise(self, model: Model) -> bool:
        is_spare = is_telling(count_free_parameters(model), self._samples, self._width)
        return is_spare and not isinstance(model, Network) and self._fits_every_row(model, 0)

    def _find_noise_free(self, find_formula: FormulaFinder, aim: AimSetting) -> tuple[str, Model] | None:
        """A simple design that fits every row, which it couldn't if they were noisy."""
        if self._samples.classes and aim == "general":
            return None
        for design in self._list_polynomials():
            self._doing = f"Trying {design}"
            if is_telling(count_coefficients(design, self._width), self._samples, self._width):
                model = self._build_plain(design)
                if self._fits_every_row(model, _BRIEF):
                    return design, model
        self._doing = "Trying formulas"
        found = find_formula()
        return ("formula", found.model) if found and self._proves_no_noise(found.model) else None

    def _find_exact(self, find_formula: FormulaFinder) -> tuple[str, Model]:
        """The first design that fits every row, or else the closest."""

        def list_models() -> Iterator[tuple[str, Model]]:
            yield from ((design, self._build_plain(design)) for design in self._list_polynomials())
            if found := find_formula():
                yield "formula", found.model
            yield from ((design, self._build_plain(design)) for design in _EXACT_NETWORKS)

        missed = []
        settings = replace(self._validator.settings, settle=False)
        for number, (design, model) in enumerate(list_models(), start=1):
            self._share, self._doing = _RACE_SHARE * number / (number + 3), f"Trying {design}"
            run = fit_pulsing(model, self._validator.studied, settings, self._pulse)
            if run.stop in ("goal", "conflict"):
                return design, model
            missed.append((run.mse, design, model))
        return min(missed, key=lambda entry: entry[0])[1:]

    def _measure_exact(self, design: str, model: Model) -> Choice:
        self._share, self._doing = _RACE_SHARE, f"Testing {design}"
        folds = len(self._validator.folds)
        own = Contender(design, lambda _: model, self._validator, 0.0).open(folds)
        if design == "line":
            return self._report(own, [own], "exact")
        return self._report(
            own, [Contender("line", lambda _: self._line, self._validator).open(folds), own], "exact"
        )

    def _open(
        self,
        design: str,
        build: Callable[[Samples], Model],
        earlier: list[Contender],
        penalty: float | None = None,
    ) -> Contender:
        validator = self._validator
        self._share, self._doing = _RACE_SHARE * len(earlier) / (len(earlier) + 3), f"Trying {design}"
        return Contender(design, build, validator, penalty).open(
            count_opening_folds(validator), self._measure_noise(earlier)
        )

    def _measure_noise(self, opened: list[Contender]) -> float:
        """The share of guessing's loss that none of the `opened` designs explains."""
        if not opened:
            return 1.0
        guessing = self._validator.measure_guessing_losses(len(opened[0].losses)).mean()
        return min(1.0, min(contender.loss for contender in opened) / (float(guessing) or 1.0))

    def _open_all(self, find_formula: FormulaFinder) -> list[Contender]:
        """Every design that suits the table, simplest first."""
        opened: list[Contender] = []

        def enter(design: str, build: Callable[[Samples], Model]) -> None:
            opened.append(self._open(design, build, opened))

        def enter_helped(design: str, *, steps: bool = False) -> None:
            with suppress(InputError):  # On very many inputs, a design can pass the limit on parameters.
                enter(design, partial(self._build_helped, design, steps=steps))

        def enter_fixed(design: str, model: Model) -> None:
            enter(design, lambda _: model)

        line, *polynomials = self._list_polynomials()
        enter_fixed(line, self._line)
        if found := find_formula():
            formula = Contender("formula", lambda _: found.model, self._validator, optimism=found.optimism)
            formula.is_relative |= found.is_relative
            opened.append(formula.open(opened[0].folds))
            if found.is_complete:
                return opened
        for design in polynomials:
            enter_fixed(design, self._build_plain(design))
        is_large = len(self._samples) >= _ROWS_FOR_LARGE
        if not self._is_wide:
            enter_helped("3:tanh")
            enter_helped("8:tanh")
            # Depth is slow to try, and helps only where width was still helping.
            is_growing = min(opened, key=lambda contender: contender.loss) is opened[-1]
            if is_large and is_growing:
                enter_helped("16,16:tanh")
            if is_large:
                enter_helped("16:tanh", steps=True)
            # Waves, checkerboards and spirals look like noise to any design that starts out smooth.
            if is_large and self._measure_noise(opened) > _LOST:
                wavy = self._build_plain(_WAVY, _WAVY_RELEVANCE)
                opened.append(self._open(_WAVY, lambda _: wavy, opened, USUAL_PENALTY))
        else:
            enter_helped("8:tanh")
            enter_helped("32,16:relu")
            enter_helped("16:tanh", steps=True)
            if len(self._samples) >= _ROWS_FOR_LARGEST:
                enter_helped("32,16:relu", steps=True)
        return opened

    def _conclude(self, opened: list[Contender]) -> Choice:
        self._share, self._doing = _RACE_SHARE, "Testing the best designs"
        finished = race(opened, self._validator)
        is_small = len(self._samples) < _ROWS_FOR_LARGE
        margin = _MARGIN_WHEN_SMALL if is_small else _MARGIN_WHEN_WIDE if self._is_wide else _MARGIN
        chosen = pick_simplest(finished, self._validator, margin)
        formula = next((each for each in finished if each.design == "formula"), None)
        if (
            is_small
            and chosen is finished[0]
            and formula
            and formula.training_mse < _CURVED * chosen.training_mse
        ):
            # Among few rows, one at the end of a sharp bend is missed by every design that hasn't seen it.
            chosen = formula
        if self._samples.classes and not beats_guessing(chosen, self._validator):
            # The penalty was then tuned to luck, such as a slight majority, and would flatter the error.
            line = Contender("line", lambda _: self._line, self._validator, _UNTUNED_PENALTY)
            chosen = finished[0] = line.open(chosen.folds)
        return self._report(chosen, finished, "general")

    def _report(self, chosen: Contender, finished: list[Contender], aim: Aim) -> Choice:
        """`finished` begins with the straight line."""
        validator, samples = self._validator, self._samples
        actual, classes = validator.tested.targets, samples.classes
        model = chosen.build(validator.studied)
        model = replace(model, center=self._center) if isinstance(model, Network) else model
        selection = Selection(
            replace(chosen.trial, parameters=count_free_parameters(model)),
            finished[0].trial,
            tuple(contender.trial for contender in finished),
            len(actual),
            tuple(np.bincount(actual, minlength=classes).tolist()) if classes else (),
            samples.digest,
            aim,
            len(samples),
            guessing=validator.measure_guessing_error(),
            is_relative=chosen.is_relative and not validator.settings.relative,
            beats_guessing=beats_guessing(chosen, validator),
        )
        if classes:
            confusion = count_confusion(actual, validator.predict_classes(chosen.scores), classes)
            selection = replace(selection, confusion=tuple(map(tuple, confusion.tolist())))
        if classes == 2:
            # Rounded up, so that each keeps its side of 0.
            scores = np.ceil(100 * np.nan_to_num(chosen.scores[:, 0]).clip(-1e6, 1e6)) / 100
            selection = replace(
                selection, scores=tuple(tuple(sorted(scores[actual == c].tolist())) for c in (0, 1))
            )
        return Choice(model, selection)
