"""Racing designs over the folds, to find the simplest that predicts as well as the best."""

import math
from collections.abc import Sequence

from .contender import Contender
from .cross_validation import Validator

_OPENING_ROWS = 300  # tested rows on which every design is tried, if three fifths of the folds hold them
_SETTLED_ROWS = 600  # tested rows after which a penalty's rivals are dropped
_HOPELESS, _OUTDONE = 2.0, 0.5  # standard errors behind the best, or behind a simpler design
_NEGLIGIBLE = 0.005  # of the best loss
_BEYOND_LUCK = 2.0  # standard errors ahead of guessing


def count_opening_folds(validator: Validator) -> int:
    folds = validator.folds
    return min(math.ceil(_OPENING_ROWS / len(folds[0].held)), math.ceil(0.6 * len(folds)))


def race(contenders: Sequence[Contender], validator: Validator) -> list[Contender]:
    """Take opened `contenders`, simplest first, through the other folds. The first always finishes."""
    running = list(contenders)
    while running[0].folds < len(validator.folds):
        running = [each for at, each in enumerate(running) if not at or _has_hope(running, at, validator)]
        for contender in running:
            contender.extend(is_settled=len(contender.losses) >= _SETTLED_ROWS)
    return running


def pick_simplest(contenders: Sequence[Contender], validator: Validator, leeway: float) -> Contender:
    """The first within `leeway` standard errors of the best. If that may owe it to luck, the very first."""
    best = min(contenders, key=lambda contender: contender.loss)

    def is_as_good(contender: Contender) -> bool:
        gap, error = validator.measure_gap(contender.losses, best.losses)
        return gap <= min(leeway * error, 0.5 * best.loss) + _NEGLIGIBLE * best.loss + 1e-12

    return next(filter(is_as_good, contenders)) if beats_guessing(best, validator) else contenders[0]


def beats_guessing(contender: Contender, validator: Validator) -> bool:
    guessing = validator.measure_guessing_losses(len(contender.losses))
    gap, error = validator.measure_gap(
        guessing, validator.measure_losses(contender.scores, is_calibrated=True)
    )
    # With a handful of rows the standard error is as large as guessing's loss, and nothing could pass.
    return gap > min(_BEYOND_LUCK * error, 0.6 * float(guessing.mean())) + 1e-12


def _has_hope(running: Sequence[Contender], at: int, validator: Validator) -> bool:
    for other, rival in enumerate(running):
        gap, error = validator.measure_gap(running[at].losses, rival.losses)
        if gap > (_OUTDONE if other < at else _HOPELESS) * error:
            return False
    return True
