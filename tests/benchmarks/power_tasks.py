"""Random power sums to recover.

python -m tests.benchmarks.power_tasks [--sums 100] [--seed 0] [--low 0.5] [--high 3]
"""

import argparse
import statistics
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from boxscan.core.fitting.driver import fit
from boxscan.core.fitting.selection.power_terms import choose_terms
from boxscan.core.fitting.settings import Settings
from boxscan.core.models.power_sum import PowerSum
from boxscan.core.shared_types import Array
from boxscan.core.tables.samples import Samples


class Task(NamedTuple):
    """A sum and its rows. `unseen` holds more points from the same box, which no method trains on."""

    coefficients: Array
    exponents: Array
    points: Array
    unseen: Array

    def evaluate(self, points: Array) -> Array:
        return (points[:, None] ** self.exponents).prod(axis=2) @ self.coefficients

    @property
    def samples(self) -> Samples:
        return Samples.of(self.points, self.evaluate(self.points))

    @property
    def names(self) -> list[str]:
        return [f"x{index + 1}" for index in range(self.points.shape[1])]


class Result(NamedTuple):
    recovered: bool
    seconds: float


def draw_task(
    seed: int, *, terms: int = 0, inputs: int = 0, rows: int = 60, low: float = 0.5, high: float = 3.0
) -> Task:
    """A noise-free sum with exponents from -2 to 4 in halves, or in whole numbers if `low` isn't positive.

    Unless they are given, there are 1 to 3 terms and 1 to 3 inputs. Coefficients are ±0.5 to ±5.
    """
    random = np.random.default_rng(seed)
    terms, inputs = terms or int(random.integers(1, 4)), inputs or int(random.integers(1, 4))
    choices = np.arange(-2, 4.5, 0.5 if low > 0 else 1.0)
    exponents = random.choice(choices, (terms, inputs))
    while len(np.unique(exponents, axis=0)) < terms:
        exponents = random.choice(choices, (terms, inputs))
    coefficients = random.uniform(0.5, 5, terms) * random.choice([-1, 1], terms)
    return Task(coefficients, exponents, *(random.uniform(low, high, (n, inputs)) for n in (rows, 200)))


def is_recovered(model: PowerSum, task: Task) -> bool:
    """The same terms and no others: exponents equal to the last bit, and coefficients to six digits."""
    found = sorted((term[1:], term[0]) for term in model.terms.tolist() if term[0])
    wanted = sorted(zip(task.exponents.tolist(), task.coefficients.tolist(), strict=True))
    return len(found) == len(wanted) and all(
        ours[0] == theirs[0] and abs(ours[1] / theirs[1] - 1) < 1e-6
        for ours, theirs in zip(found, wanted, strict=True)
    )


def run_boxscan(task: Task, terms: int | None = 3) -> Result:
    """Fit `power:3`, whatever the true number of terms. With None, the search chooses the number too."""
    samples, began = task.samples, time.process_time()
    model = fit(
        PowerSum.of(task.names, terms or choose_terms(task.names, samples, Settings())), samples
    ).model
    seconds = time.process_time() - began
    assert isinstance(model, PowerSum)
    return Result(is_recovered(model, task), seconds)


def race(tasks: Sequence[Task]) -> dict[str, list[Result]]:
    """Each method's results. They take turns on each task, so a busy machine slows all alike."""
    methods: dict[str, Callable[[Task], Result]] = {
        "boxscan power:3": run_boxscan,
        "boxscan power": lambda task: run_boxscan(task, None),
    }
    run_boxscan(tasks[0])  # The first fit of a process also looks up the BLAS libraries.
    with threadpool_limits(1):
        by_task = [[method(task) for method in methods.values()] for task in tasks]
    return {name: [results[index] for results in by_task] for index, name in enumerate(methods)}


def main() -> None:
    parser = argparse.ArgumentParser(description="Recover random power sums, and time it.")
    parser.add_argument("--sums", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0, help="the seed of the first sum")
    parser.add_argument("--low", type=float, default=0.5, help="the lowest input")
    parser.add_argument("--high", type=float, default=3.0, help="the highest input")
    options = parser.parse_args()
    tasks = [draw_task(options.seed + n, low=options.low, high=options.high) for n in range(options.sums)]
    print("| Method | Recovered | Median, ms | Slowest, ms |\n|---|---|---|---|")
    for name, results in race(tasks).items():
        times = [1000 * result.seconds for result in results]
        count = sum(result.recovered for result in results)
        print(f"| {name} | {count} of {len(tasks)} | {statistics.median(times):,.1f} | {max(times):,.0f} |")


if __name__ == "__main__":
    main()
