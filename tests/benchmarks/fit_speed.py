"""Time to the goal from a fresh start, for boxscan and its peers.

    python -m tests.benchmarks.fit_speed [--tasks xor moons] [--peers SciPy] [--seeds 11] [--cap 2]

Times are processor time on one thread: the median over the seeds, with a miss counted as infinite.
"""

import argparse
import math
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from statistics import geometric_mean, median

import numpy as np
from threadpoolctl import threadpool_limits

from boxscan.core.fitting.driver import fit
from boxscan.core.fitting.metrics import measure_mse
from boxscan.core.fitting.settings import Settings

from .fit_tasks import TASKS
from .peers import PEERS, Job, OutOfTime, Reached
from .stopwatch import tabulate

SEEDS = 11
CAP_SECONDS = 2.0
_PILOT_SEED = 1_000


def time_boxscan(job: Job, seed: int, *, settle: bool) -> float:
    began = time.process_time()
    run = fit(job.model, job.samples, Settings(seed=seed, goal=job.goal, settle=settle))
    seconds = time.process_time() - began
    return seconds if measure_mse(run.model, job.samples) < job.goal else math.inf


def time_variant(job: Job, attempt: Callable[[np.random.Generator], None], cap: float, seed: int) -> float:
    random = np.random.default_rng(seed)
    began = time.process_time()
    job.deadline = began + cap
    try:
        with suppress(OutOfTime):
            while True:
                job.history.clear()
                attempt(random)
    except Reached:
        return time.process_time() - began
    return math.inf


def take_median(measure: Callable[[int], float], seeds: range) -> float:
    """Stops early once most seeds have missed."""
    times: list[float] = []
    for seed in seeds:
        times.append(measure(seed))
        if 2 * times.count(math.inf) > len(seeds):
            return math.inf
    return median(times)


def time_peer(job: Job, peer: str, seeds: int, cap: float) -> tuple[float | None, str]:
    """The median of the variant that did best on separate pilot seeds, and its name. None if it has none."""
    variants, pilots = PEERS[peer](job), {}
    threadpool_limits(1)  # Only now are the peer's libraries loaded.
    for name, attempt in variants.items():
        time_variant(job, attempt, 0.0, 0)  # Warms up.
        # A variant need only run until it is plainly slower than the best so far.
        limit = min([cap, *(2 * seconds for seconds in pilots.values())])
        count = 7 if limit < 0.05 or len(job.samples) < 100 else 3 if limit < 0.5 else 1
        pilot_seeds = range(_PILOT_SEED, _PILOT_SEED + count)
        pilots[name] = take_median(partial(time_variant, job, attempt, limit), pilot_seeds)
    if not variants:
        return None, ""
    best = min(pilots, key=pilots.__getitem__)
    return take_median(partial(time_variant, job, variants[best], cap), range(seeds)), best


def compare(
    tasks: Sequence[str] = tuple(TASKS),
    peers: Sequence[str] = tuple(PEERS),
    seeds: int = SEEDS,
    cap: float = CAP_SECONDS,
) -> str:
    """A Markdown table of milliseconds. A peer gets `cap` seconds a seed, less once another is far ahead."""
    columns = [*peers, *["JAX, warm"] * ("JAX" in peers)]
    header = ["Task", "Goal MSE", "boxscan", "Without settling", *columns, "Best peer ÷ boxscan"]
    lines, ratios = [], []
    for task in map(TASKS.__getitem__, tasks):
        job = Job(task.design, *task.prepare(), task.goal)
        for seed in range(_PILOT_SEED, _PILOT_SEED + 7):  # The peers are warmed up by their pilot runs.
            time_boxscan(job, seed, settle=False)
        unsettled, ours = (
            take_median(partial(time_boxscan, job, settle=s), range(seeds)) for s in (False, True)
        )
        cells, best = {}, math.inf
        for peer in sorted(peers, key=lambda peer: peer != "PyTorch Adam"):  # It nearly always arrives.
            limit = min(cap, max(0.25, 3 * best))
            with warnings.catch_warnings(action="ignore"):
                seconds, variant = time_peer(job, peer, seeds, limit)
            if peer == "JAX" and seconds is not None:
                cells["JAX, warm"] = _format(seconds, limit)
                seconds, limit = seconds + job.compiling, limit + job.compiling
            cells[peer] = _format(seconds, limit)
            print(f"{task.title}, {task.design}: {peer} ({variant}) {cells[peer]}", file=sys.stderr)
            best = min(best, math.inf if seconds is None else seconds)
        ratios.append(min(best, cap) / ours)
        title = f"{task.title}, `{task.design}`"
        ratio = f"{'> ' * (best > cap)}{ratios[-1]:.1f}" if peers else "n/a"
        lines.append(
            [title, f"{task.goal:g}", _format(ours), _format(unsettled), *map(cells.get, columns), ratio]
        )
    if not (peers and all(ratios)):
        return tabulate(header, lines)
    return f"{tabulate(header, lines)}\n\nGeometric mean of the ratios: {geometric_mean(ratios):.1f}."


def _format(seconds: float | None, limit: float | None = None) -> str:
    if seconds is None:
        return "n/a"
    if seconds == math.inf:
        return "miss" if limit is None else f"> {1_000 * limit:,.0f}"
    return f"{1_000 * seconds:,.{2 if seconds < 0.001 else 1 if seconds < 0.1 else 0}f}"


def main() -> None:
    parser = argparse.ArgumentParser(description="Time to the goal, for boxscan and its peers.")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS), help="none: boxscan alone")
    parser.add_argument("--seeds", type=int, default=SEEDS)
    parser.add_argument("--cap", type=float, default=CAP_SECONDS, help="seconds that a peer gets for a seed")
    print(compare(**vars(parser.parse_args())))


if __name__ == "__main__":
    main()
