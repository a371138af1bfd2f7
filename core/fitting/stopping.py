"""Why a run ended, in plain words, and what to try next."""

from collections.abc import Callable
from typing import Literal, TypeAlias

from .duplicates import Conflicts
from .settings import Settings

Stop: TypeAlias = Literal[
    "goal", "converged", "stalled", "budget", "timeout", "stopped", "diverged", "conflict"
]

TITLES: dict[Stop, str] = {
    "goal": "Goal reached",
    "converged": "Converged",
    "stalled": "Stalled",
    "budget": "Out of budget",
    "timeout": "Cut off",
    "stopped": "Stopped",
    "diverged": "Diverged",
    "conflict": "Rows conflict",
}
_ADVICE: dict[Stop, str] = {
    "goal": "The MSE is below the goal. Add a row to force another function.",
    "converged": "This is the best fit that the design allows.",
    "stalled": "No move lowers the error. Try a larger design, or another seed.",
    "budget": "The best weights so far are kept. Continue from them, or raise the budget.",
    "timeout": "The run reached the limit on processor time, so another computer may get another result. "
    "The best weights so far are kept. Continue from them, or use a smaller design.",
    "stopped": "The best weights so far are kept. Continue from them, or start afresh.",
    "diverged": "The error grew out of control, so the last good weights are kept. Lower the rate.",
    "conflict": "Each group gets its average. For repeated measurements, the aim general follows the trend.",
}


def explain(stop: Stop, settings: Settings, conflicts: Conflicts, name_row: Callable[[int], str]) -> str:
    """A sentence or two to follow the stop's title."""
    advice = _ADVICE[stop]
    if stop == "stalled" and settings.optimizer != "auto":
        other = "another step" if settings.optimizer == "steps" else "a larger design"
        advice = f"No move lowers the error. Try {other}, or the auto optimizer."
    if stop == "diverged" and settings.rate:
        advice = f"A rate of {settings.rate:g} overshoots, so the best weights are kept. Lower the rate."
    if stop == "converged" and settings.penalty:
        advice = (
            "A penalty keeps the fit smooth, to predict new rows. To fit every row, set the aim to exact."
        )
    if conflicts.groups and (stop == "conflict" or (stop in ("stalled", "budget") and not settings.penalty)):
        groups = [" and ".join(map(name_row, group[:4])) for group in conflicts.groups[:3]]
        more = f" (and {len(conflicts.groups) - 3:,} more groups)" if len(conflicts.groups) > 3 else ""
        clash = f"Same inputs, different targets: {'; '.join(groups)}{more}."
        return f"{clash} The best MSE possible is {format_mse(conflicts.floor)}. {advice}"
    return advice


def format_mse(mse: float) -> str:
    """Six decimals, as in the article, unless that would be unreadably long."""
    return f"{mse:.6f}" if mse < 1e6 else f"{mse:.6g}"
