"""How to fit: the optimizer and its knobs."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from ..errors import InputError

GOAL = 5e-7
"""The MSE that prints as 0.000000."""

OptimizerName: TypeAlias = Literal["auto", "steps", "descent", "adam", "perceptron"]
LossName: TypeAlias = Literal["mse", "cross-entropy", "perceptron"]
MOST_STEPS = 1_000_000


@dataclass(frozen=True)
class Settings:
    """For a numeric target, `goal` is a share of the target's variance.

    `penalty` is the L2 penalty of `auto`, on standardized weights against the summed loss; with 0 it fits
    every row that it can. `l1`, `l2`, `loss`, `rate`, `batch`, `momentum` and `standardize` belong to the
    teaching optimizers, and `step` to the step search. A `batch` or `budget` of 0, or no `rate`, means
    the optimizer's own default. `relative` weighs each error by the size of its numeric target.
    """

    optimizer: OptimizerName = "auto"
    seed: int = 0
    goal: float = GOAL
    budget: int = 0
    penalty: float = 0.0
    settle: bool = True
    relative: bool = False
    step: float = 0.2
    loss: LossName = "mse"
    rate: float | None = None
    batch: int = 0
    momentum: float = 0.0
    l1: float = 0.0
    l2: float = 0.0
    standardize: bool = True

    def __post_init__(self) -> None:
        for name, choices in _CHOICES:
            if (value := getattr(self, name)) not in choices:
                raise InputError(f"There is no {name} {value!r}. Use one of: {', '.join(choices)}.")
        for name, lowest, highest in _RANGES:
            value = getattr(self, name)
            if value is not None and not lowest <= value <= highest:
                raise InputError(f"The {name} must lie between {lowest:g} and {highest:,.12g}, not {value}.")


_CHOICES = (("optimizer", get_args(OptimizerName)), ("loss", get_args(LossName)))
_RANGES = (
    ("seed", 0, 2**32),
    ("goal", 0, 1),
    ("budget", 0, MOST_STEPS),
    ("penalty", 0, 1e6),
    ("step", 1e-9, 1e9),
    ("rate", 1e-15, 1e6),
    ("batch", 0, 1e6),
    ("momentum", 0, 0.999),
    ("l1", 0, 1e6),
    ("l2", 0, 1e6),
)
