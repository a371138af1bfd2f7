"""Random clicks on the wrong side: how many are met, and how much else moves."""

import sys
import time

import numpy as np

from boxscan.core.edits import add_row
from boxscan.core.examples import EXAMPLES, load_example
from boxscan.core.optimizing import optimize
from boxscan.core.scanning.view import lay_grid

from .stopwatch import tabulate

_CLOSE = 0.02  # of a numeric target's range


def click_wrong_side(project, count, seed):
    """The project with so many rows added, each against what the project says there."""
    random, view, roles, clicked = np.random.default_rng(seed), project.view(0.0), project.roles, project
    for shares in random.random((count, 2)):
        point = view.to_points(shares[None])
        if roles.classes:
            answer = project.model.predict(point[:, : len(roles.inputs)])[0]
            target = roles.classes[(answer + 1) % len(roles.classes)]
        else:
            target = float(random.uniform(project.samples.targets.min(), project.samples.targets.max()))
        clicked = add_row(clicked, view, tuple(point[0, list(view.axes)].tolist()), target)
    return clicked


def judge(before, after):
    """Whether every click is met, and the share of the rows' box where the answer has changed."""
    ticks, samples = np.linspace(0, 1, 60), after.samples
    points = before.view(0.0).to_points(lay_grid(ticks, ticks))[:, : len(before.roles.inputs)]
    clicks = samples.take(after.table.forcing[samples.rows])
    misses = np.abs(after.model.predict(clicks.inputs) - clicks.targets)
    changes = np.abs(after.model.predict(points) - before.model.predict(points))
    allowed = 0 if samples.classes else _CLOSE * np.ptp(samples.targets)
    return bool((misses <= allowed).all()), float((changes > allowed).mean())


def measure(name, count, tries):
    start, began = optimize(load_example(name))[0], time.process_time()
    ends = [optimize(click_wrong_side(start, count, seed))[0] for seed in range(tries)]
    seconds = (time.process_time() - began) / tries
    met, moved = zip(*(judge(start, end) for end in ends), strict=True)
    goals = sum(end.outcome.stop == start.outcome.stop for end in ends)
    bumps = np.mean([len(end.bumps) for end in ends])
    return [
        name,
        count,
        f"{sum(met)}/{tries}",
        f"{goals}/{tries}",
        f"{np.median(moved):.1%}",
        f"{max(moved):.0%}",
        f"{bumps:.1f}",
        f"{seconds:.3f}",
    ]


def main(tries=100):
    rows = [measure("cubic", count, tries) for count in (1, 3, 8)]
    rows += [measure(name, 3, tries // 10) for name in EXAMPLES if name != "cubic"]
    print(
        tabulate(
            ["Example", "Clicks", "All met", "Same stop", "Median moved", "Most", "Bumps", "Seconds"], rows
        )
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
