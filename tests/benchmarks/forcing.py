"""How many rows force a curve, and do they hold? Run as `python -m tests.benchmarks.forcing`.

Each plan is judged on fresh fits from seeds that the planner never saw.
"""

import argparse
import time
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from boxscan.core.challenges.challenge import Challenge, score_challenge
from boxscan.core.challenges.forcing import Plan
from boxscan.core.examples import load_example
from boxscan.core.homework import accept_plan, plan_curve
from boxscan.core.optimizing import optimize
from boxscan.core.project import Project
from boxscan.core.tables.reading import read_table
from boxscan.core.tables.roles import Roles

ARTICLE = (
    ("line", "cubic", "y = 0.008x³"),
    ("start", "line", "y = x + 1"),
    ("start", "8:tanh", "x² + y² = 25"),
    ("line", "8:tanh", "x² + y² = 64"),
    ("start", "8:tanh", "y = 4sin(x/9)"),
    ("line", "8:tanh", "y = 8sin(x/9)"),
)
UNTUNED = (
    ("8:tanh", "(u+v)^2/1.2 + (u-v)^2/0.4 = 1"),
    ("8:tanh", "v = 1.4u^2 - 0.6"),
    ("8:tanh", "v = 1.2abs(u - 0.2) - 0.5"),
    ("8:tanh", "v = 0.3exp(2u) - 0.7"),
    ("8:tanh", "v = 1.2exp(-6u^2) - 0.5"),
    ("8:tanh", "u^2 - v^2 = 0.15"),
    ("6:sigmoid", "v = 0.7tanh(4u)"),
    ("12:tanh", "u^4 + v^4 = 0.2"),
    ("8:relu", "v = 0.8u^3 - 0.2"),
    ("sigmoid", "v = 0.6u + 0.1"),
)
"""Curves that none of the planner's constants were chosen on."""
SHAPES = {"line": "line", "cubic": "cubic", "circle": "8:tanh", "sine": "8:tanh"}


class Outcome(NamedTuple):
    """`distances` holds the worst gap of each fresh fit, as a share of the table's bounding box."""

    plan: Plan
    distances: list[float]
    seconds: float

    @property
    def held(self) -> int:
        return sum(distance <= self.plan.tolerance for distance in self.distances)


def force(project: Project, text: str, seeds: range = range(1, 11)) -> Outcome:
    curve, began = project.parse_curve(text), time.process_time()
    plan = plan_curve(project, curve)
    seconds, forced = time.process_time() - began, accept_plan(project, curve, plan)
    task = Challenge(curve, project.view(0.0), plan.tolerance, 0, "")
    fits = (optimize(replace(forced, settings=replace(forced.settings, seed=seed)))[0] for seed in seeds)
    return Outcome(plan, [score_challenge(task, fit.model, fit.samples).distance for fit in fits], seconds)


def draw_task(shape: str, seed: int) -> tuple[Project, str]:
    """A random curve of this shape, and 6 to 30 random rows that agree with it, in random units."""
    random = np.random.default_rng([seed, *shape.encode()])
    while True:
        # Both inputs run from -1 to 1 here. The text is in table units.
        points = random.uniform(size=(random.choice([6, 10, 16, 30]), 2))
        points = 2 * (points - points.min(axis=0)) / np.ptp(points, axis=0) - 1
        units, shifts = 10.0 ** random.integers(-2, 4, 2), random.integers(-3, 9, 2)
        x, y = (f"({name}/{unit:g} - {shift})" for name, unit, shift in zip("uv", units, shifts, strict=True))
        a, b, c, d = random.uniform(-1, 1, 4).round(2)
        text = {
            "line": f"{y} = {1.5 * a:g}*{x} + {b / 2:g}",
            "cubic": f"{y} = {1.5 * a:g}*{x}^3 + {b / 2:g}*{x}^2 + {c:g}*{x} + {d / 3:g}",
            "circle": f"({x} - {a / 5:g})^2 + ({y} - {b / 5:g})^2 = {0.55 + c / 5:g}^2",
            "sine": f"{y} = {0.55 + a / 4:g}*sin(pi*({x} - {b:g})) + {c / 8:g}",
        }[shape]
        u, v = ((points + shifts) * units).T
        if project := _label(u, v, text, shape):
            return project, text


def draw_untuned(number: int) -> tuple[Project, str]:
    """8 to 24 random rows that agree with one of the untuned curves."""
    (design, text), random = UNTUNED[number], np.random.default_rng([77, number])
    while True:
        points = random.uniform(size=(random.choice([8, 14, 24]), 2))
        u, v = (2 * (points - points.min(axis=0)) / np.ptp(points, axis=0) - 1).T
        if project := _label(u, v, text, "line"):
            return project.with_design(design), text


def _label(u: np.ndarray, v: np.ndarray, text: str, shape: str) -> Project | None:
    """Rows classed by their side of the curve, unless all are on one."""
    # Rows of alternate classes stand in until there is a project to read the curve.
    sides = _tabulate(u, v, np.arange(len(u)) % 2, shape).parse_curve(text).evaluate({"u": u, "v": v}) > 0
    return _tabulate(u, v, sides, shape) if 0 < sides.sum() < len(sides) else None


def _tabulate(u: np.ndarray, v: np.ndarray, sides: np.ndarray, shape: str) -> Project:
    lines = "".join(f"{a:.8g},{b:.8g},{'AB'[int(side)]}\n" for a, b, side in zip(u, v, sides, strict=True))
    table = read_table(f"u,v,side\n{lines}".encode()).table
    return Project.start(table, Roles(("u", "v"), "side", "classes", ("A", "B")), SHAPES[shape], aim="exact")


def _print_line(task: str, design: str, outcomes: list[Outcome]) -> None:
    rows, held = [len(outcome.plan.labels) for outcome in outcomes], [outcome.held for outcome in outcomes]
    gaps = np.concatenate([outcome.distances for outcome in outcomes])
    print(
        f"| {task} | `{design}` | {np.median(rows):g} | {max(rows)} | {sum(held)} of {len(gaps)} "
        f"| {min(held)} | {np.median(gaps):.2%} | {np.median([o.seconds for o in outcomes]):.1f} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--untuned", action="store_true", help="other curves and designs instead")
    options = parser.parse_args()
    print(
        "| Task | Design | Median rows | Most rows | Fits that hold | Fewest of 10 | Median gap | Seconds |"
    )
    print("|---" * 8 + "|")
    if options.untuned:
        for number, (design, text) in enumerate(UNTUNED):
            _print_line(text, design, [force(*draw_untuned(number))])
        return
    for name, design, text in ARTICLE:
        project = load_example(name).with_design(design)
        _print_line(f"{len(project.samples)} rows, {text}", design, [force(project, text)])
    seeds = range(options.first_seed, options.first_seed + options.trials)
    for shape, design in SHAPES.items():
        outcomes = [force(*draw_task(shape, seed)) for seed in seeds]
        _print_line(f"{len(seeds)} random {shape}s", design, outcomes)
        if sum(outcome.held for outcome in outcomes) < 9 * len(outcomes):
            raise SystemExit(f"Fewer than nine fits in ten held on {shape}s.")


if __name__ == "__main__":
    main()
