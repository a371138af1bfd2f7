"""Do suggested points teach more than random ones? Run as `python -m tests.benchmarks.suggestions`.

Each trial draws a curve and 10 rows, then labels 15 more points by the curve. The measure is the share of the
view in which a fresh fit disagrees with the curve.
"""

import argparse
from collections.abc import Callable

import numpy as np

from boxscan.core.analysis.ensemble import fit_ensemble
from boxscan.core.fitting.driver import fit
from boxscan.core.fitting.settings import Settings
from boxscan.core.models.designs import build_model
from boxscan.core.scanning.view import View, lay_grid
from boxscan.core.shared_types import Array
from boxscan.core.tables.samples import Samples

TARGETS = {"line": 0.25, "cubic": 0.25, "8:tanh": 0.75}
_VIEW = View((-5.0, 5.0), (-5.0, 5.0))
_GRID = lay_grid(*[np.linspace(-5, 5, 301)] * 2)


def draw_truth(design: str, random: np.random.Generator) -> Callable[[Array], Array]:
    """Which points lie above a random line, a random cubic, or else inside a circle or above a wave."""
    if design == "8:tanh":
        if random.random() < 0.5:
            center, radius = random.uniform(-1, 1, 2), random.uniform(2.5, 3.8)
            return lambda points: np.hypot(*(points - center).T) < radius
        height, rate, phase = random.uniform([1.5, 0.4, 0], [3.5, 0.9, 2 * np.pi])
        return lambda points: points[:, 1] > height * np.sin(rate * points[:, 0] + phase)
    powers = random.uniform(-1, 1, 4) * ([0, 0, 2, 2] if design == "line" else [0.08, 0.2, 1.2, 2])
    return lambda points: points[:, 1] > np.polyval(powers, points[:, 0])


def run_trial(design: str, seed: int, added: int = 15) -> tuple[float, float]:
    """The disagreement left by suggested points, and by random ones."""
    random = np.random.default_rng(seed)
    truth, model = draw_truth(design, random), build_model(design, "xy", 2)
    start = random.uniform(-5, 5, (10, 2))
    while not 0 < truth(start).sum() < 10:
        start = random.uniform(-5, 5, (10, 2))

    def label(points: Array) -> Samples:
        return Samples.of(points, truth(points), 2)

    def measure(points: Array) -> float:
        return float(
            (fit(model, label(points), Settings(seed=seed)).model.predict(_GRID) != truth(_GRID)).mean()
        )

    chosen = start
    for _ in range(added):
        suggestion = fit_ensemble(model, label(chosen), Settings(seed=seed), _VIEW).suggestion
        chosen = chosen if suggestion is None else np.vstack([chosen, suggestion])
    return measure(chosen), measure(np.vstack([start, random.uniform(-5, 5, (added, 2))]))


def compare(design: str, seeds: range) -> tuple[float, float]:
    """The median disagreement with suggested points, and with random ones."""
    suggested, blind = np.median([run_trial(design, seed) for seed in seeds], axis=0).tolist()
    return suggested, blind


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--trials", type=int, default=20)
    options = parser.parse_args()
    print("| Design | Suggested | Random | Ratio | Target |\n|---|---|---|---|---|")
    missed = []
    for design, target in TARGETS.items():
        suggested, blind = compare(design, range(options.first_seed, options.first_seed + options.trials))
        print(
            f"| `{design}` | {suggested:.2%} | {blind:.2%} | {suggested / blind:.2f} | {target} |", flush=True
        )
        if suggested > target * blind:
            missed.append(design)
    if missed:
        raise SystemExit(f"Missed the target: {', '.join(missed)}")


if __name__ == "__main__":
    main()
