"""Racing designs over the folds, to find the simplest that predicts as well as the best."""

import math
from collections.abc import Sequence

from .contender import Contender
from .cross_validation import Validator

_OPENING_ROWS = 300  # tested rows on which every design is tried, if three fifths of the folds hold them
_SETTLED_ROWS = 600  # tested rows after which a penalty's rivals are dropped
_TELLING_ROWS = 50
_HOPELESS, _OUTDONE = 2.0, 0.5  # standard errors behind the best, or behind a simpler design
_NEGLIGIBLE = 0.005  # of the best loss
_BEYOND_LUCK = 2.0  # standard errors
_READABLE, _LEAP = 60, 2.5  # parameters, and how many times the margin it takes to go past them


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


def pick_simplest(contenders: Sequence[Contender], validator: Validator, margin: float) -> Contender:
    """Each in turn takes over if it is better, row for row, by `margin` standard errors.

    It takes more to give up a design that can be read for a large one, or the first for as many misses.
    """
    chosen = contenders[0]
    for rival in (each for each in contenders[1:] if beats_guessing(each, validator)):
        leap = _LEAP if chosen.parameters <= _READABLE < rival.parameters else 1.0
        needed = leap * margin
        if validator.tested.classes and chosen is contenders[0] and rival.trial.error >= chosen.trial.error:
            needed = _BEYOND_LUCK
        gap, error = validator.measure_gap(chosen.losses, rival.losses)
        if gap > min(needed * error, rival.loss) + leap * _NEGLIGIBLE * rival.loss + 1e-12:
            chosen = rival
    return chosen


def beats_guessing(contender: Contender, validator: Validator) -> bool:
    guessing = validator.measure_guessing_losses(len(contender.losses))
    gap, error = validator.measure_gap(
        guessing, validator.measure_losses(contender.scores, is_calibrated=True)
    )
    # With a handful of rows the standard error is as large as guessing's loss, and nothing could pass.
    return gap > min(_BEYOND_LUCK * error, 0.6 * float(guessing.mean())) + 1e-12


def _has_hope(running: Sequence[Contender], at: int, validator: Validator) -> bool:
    # On a handful of rows, only a simpler design can put one out, and not the very first.
    for other in range(len(running)) if len(running[at].losses) >= _TELLING_ROWS else range(1, at):
        gap, error = validator.measure_gap(running[at].losses, running[other].losses)
        if gap > (_OUTDONE if other < at else _HOPELESS) * error:
            return False
    return True
