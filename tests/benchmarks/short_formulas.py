"""The best formula of at most 12 terms on ordinary tables, as printed, against scikit-learn's best model.

python -m tests.benchmarks.short_formulas FOLDER [--group main] [--splits 5] [--cache FOLDER]
"""

import argparse
import statistics
import time

import numpy as np

import boxscan
from boxscan.core.expressions.tree import evaluate
from boxscan.core.results import find_readout
from boxscan.core.tables.frames import read_frame

from .ordinary_tables import GROUPS, count_splits, load_table, measure_error, run_peers, split_table


def measure(frame, target, seed):
    """The test errors of the best and of the recommended formula, and the processor time of the read-out."""
    training, test = split_table(frame, seed)
    project = boxscan.fit(training, target).project
    began = time.process_time()
    readout = find_readout(project)
    seconds, roles, errors = time.process_time() - began, project.roles, []
    points = project.model.encoder.encode(read_frame(test).table, roles.inputs)
    for rule in (readout.within(12).rules[0], readout.rules[0]):
        values = evaluate(rule.formula.expression, dict(zip(roles.inputs, points.T, strict=True)))
        errors.append(
            measure_error(test[target], np.take(roles.classes, 1 * (values > 0)) if roles.classes else values)
        )
    return *errors, seconds


def main():
    parser = argparse.ArgumentParser(description="Measure short formulas on ordinary tables.")
    parser.add_argument("folder", help="where titanic.csv, mpg.csv, sonar.csv and airfoil_self_noise.dat are")
    parser.add_argument("--group", choices=GROUPS, default="main")
    parser.add_argument("--splits", type=int, default=5, help="the most splits of each table")
    parser.add_argument("--cache", help="a folder for scikit-learn's results")
    options, ratios = parser.parse_args(), []
    print(
        "| Table | Best of 12 terms | Recommended | Over the linear model | Read-out, s |",
        "|---|---|---|---|---|",
        sep="\n",
    )
    for name in GROUPS[options.group]:
        frame, target = load_table(name, options.folder)
        if frame[target].dtype.kind not in "if" and frame[target].nunique() > 2:
            continue
        splits = min(count_splits(frame), options.splits)
        best, recommended, seconds = np.mean([measure(frame, target, seed) for seed in range(splits)], axis=0)
        peers = {
            peer: np.mean(errors[:splits])
            for peer, errors in run_peers(name, options.folder, options.cache)["errors"].items()
        }
        ratios.append((best / min(peers.values()), recommended / min(peers.values()), best / peers["linear"]))
        print(f"| {name} |", *(f"{value:.2f} |" for value in (*ratios[-1], seconds)), flush=True)
    print(
        "| Geometric mean |",
        *(f"{statistics.geometric_mean(column):.2f} |" for column in zip(*ratios, strict=True)),
        "|",
    )


if __name__ == "__main__":
    main()
