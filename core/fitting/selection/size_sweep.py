"""Error against size: the same rows, fitted by networks of many widths and depths."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ...errors import InputError
from ...models.designs import count_free_parameters
from ...models.model import Model
from ...shared_types import Progress, ignore_progress
from ...tables.samples import Samples
from ..driver import Run, fit, watch_by
from ..metrics import measure_mse
from ..settings import Settings

_BUDGET = 400


@dataclass(frozen=True)
class Size:
    design: str
    depth: int
    parameters: int
    training_mse: float
    held_out_mse: float
    run: Run


def sweep_sizes(
    build: Callable[[str], Model],
    training: Samples,
    held_out: Samples,
    settings: Settings,
    activation: str = "tanh",
    widths: Sequence[int] = (1, 2, 3, 4, 6, 8, 12, 16),
    depths: Sequence[int] = (1, 2, 3),
    progress: Progress = ignore_progress,
) -> list[Size]:
    """`build` turns a design into a model. Designs that pass a limit are left out."""
    shapes = [(depth, width) for depth in depths for width in widths]
    settings, sizes = replace(settings, budget=settings.budget or _BUDGET), []
    for done, (depth, width) in enumerate(shapes):
        design, model = f"{','.join([str(width)] * depth)}:{activation}", None
        with suppress(InputError):
            model = build(design)
        if model is None:
            continue
        watch = watch_by(progress, f"Fitting {design}", done / len(shapes), 1 / len(shapes))
        run = fit(model, training, settings, watch=watch)
        run = replace(run, frames=())  # They would hold on to the rows.
        sizes.append(
            Size(design, depth, count_free_parameters(model), run.mse, measure_mse(run.model, held_out), run)
        )
    return sizes
