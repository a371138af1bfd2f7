"""The scan against a dense 2048² grid plus contourpy. Run as `python -m tests.benchmarks.scan_speed`.

Both get the model's own fast arithmetic, and both contour the log-odds, which is the dense grid's best case.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

import contourpy
import numpy as np
from threadpoolctl import threadpool_limits

from boxscan.core.examples import load_example
from boxscan.core.models.model import Model
from boxscan.core.optimizing import optimize
from boxscan.core.scanning.contours import LEVELS, measure_logits, scan, to_logit
from boxscan.core.scanning.proof import prove
from boxscan.core.scanning.view import View, lay_grid
from boxscan.core.shared_types import Array

EXAMPLES = (
    ("line", "sigmoid"),
    ("cubic", "cubic"),
    ("circle", "8:tanh"),
    ("moons", "8:tanh"),
    ("quadrants", "8,8:relu"),
    ("spirals", "8,8:tanh"),
    ("spirals", "16,16:tanh"),
)
Lines = list[tuple[float, Array]]
"""Each line's level, and its points as shares of the view."""
Result = TypeVar("Result")


class Figures(NamedTuple):
    """The worst distance from the true level, as a share of the view: of any point, and between points."""

    seconds: float
    at_points: float
    between: float


class Comparison(NamedTuple):
    """`matched` is the scan with its precision set so that its segments are as true as the dense grid's."""

    dense: Figures
    ours: Figures
    matched: Figures
    proof_seconds: float


def scan_densely(model: Model, view: View, ticks: int = 2048) -> Lines:
    shares = np.linspace(0, 1, ticks)
    strips = [
        measure_logits(model, view.to_points(lay_grid(shares, up))) for up in np.array_split(shares, 128)
    ]
    generator = contourpy.contour_generator(shares, shares, np.concatenate(strips).reshape(ticks, ticks))
    return [(level, np.asarray(line)) for level in LEVELS for line in generator.lines(to_logit(level))]


def _measure_miss(model: Model, view: View, level: float, shares: Array) -> float:
    """One Newton step's length is the distance to the level."""

    def field(nudge: Array) -> Array:
        return measure_logits(model, view.to_points(shares + nudge))[:, 0]

    slope = np.hypot(*((field(nudge) - field(-nudge)) / 2e-6 for nudge in 1e-6 * np.eye(2)))
    return float((np.abs(field(np.zeros(2)) - to_logit(level)) / slope).max())


def _time(work: Callable[[], Result], repeats: int) -> tuple[float, Result]:
    seconds = []
    for _ in range(repeats):
        began = time.process_time()
        result = work()
        seconds.append(time.process_time() - began)
    return float(np.median(seconds)), result


def compare_scans(model: Model, view: View, repeats: int = 5) -> Comparison:
    """Median processor time and accuracy, for a model of two classes."""

    def judge(work: Callable[[], Lines]) -> Figures:
        seconds, lines = _time(work, repeats)
        at_points = max(_measure_miss(model, view, level, line) for level, line in lines)
        between = max(_measure_miss(model, view, level, (line[1:] + line[:-1]) / 2) for level, line in lines)
        return Figures(seconds, at_points, between)

    def scan_adaptively(**options: float) -> Lines:
        return [(c.level, view.to_shares(c.points)) for c in scan(model, view, **options).contours]

    with threadpool_limits(1):
        dense, ours = judge(lambda: scan_densely(model, view)), judge(scan_adaptively)
        # Corners converge more slowly than arcs, so the precision may have to be tightened further.
        for divisor in (2, 8, 32):
            matched = judge(partial(scan_adaptively, precision=max(dense.between / divisor, 1e-12)))
            if matched.between <= dense.between:
                break
        return Comparison(dense, ours, matched, _time(lambda: prove(model, view), repeats)[0])


def print_table() -> None:
    """Print the comparison as a Markdown table. A miss is the worst one, at a point or between two."""
    titles = "Example, Dense ms, Dense miss, Scan ms, Scan miss, Speedup, Default ms, Default miss, Proof ms"
    print("| " + titles.replace(", ", " | ") + " |\n" + "|---" * 9 + "|")
    for name, design in EXAMPLES:
        project = optimize(load_example(name).with_design(design))[0]
        dense, default, matched, proof = compare_scans(project.model, project.view())
        cells = [
            f"{1e3 * f.seconds:.1f} | {max(f.at_points, f.between):.0e}" for f in (dense, matched, default)
        ]
        speedup = f"{dense.seconds / matched.seconds:.0f}x"
        print(
            f"| {name}, `{design}` | {cells[0]} | {cells[1]} | {speedup} | {cells[2]} | {1e3 * proof:.0f} |"
        )
    print("\nScan is set to be as true as the dense grid. Default is the coarser precision that plots use.")


if __name__ == "__main__":
    print_table()
