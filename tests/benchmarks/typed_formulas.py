"""Typed formulas on NIST's nonlinear regression problems, beside SciPy from all ones.

    python -m tests.benchmarks.typed_formulas FOLDER [SEEDS]

FOLDER holds one CSV for each problem, and `certified.json` with each one's formula, start and answers.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from boxscan.core.fitting.driver import fit
from boxscan.core.fitting.settings import Settings
from boxscan.core.fitting.uncertainty import estimate_uncertainty
from boxscan.core.models.typed_formula import parse_formula
from boxscan.core.tables.samples import Samples


def is_certified(model, samples, rss):
    """To six digits, or to the rounding of the targets where the residuals are no more than that."""
    reached = np.square(model.predict(samples.inputs) - samples.targets).sum()
    return reached <= rss * (1 + 1e-6) + 1e-26 * np.square(samples.targets).sum()


def fit_scipy(model, samples):
    def find_residuals(vector):
        return model.with_parameters(vector).predict(samples.inputs) - samples.targets

    with np.errstate(all="ignore"):
        return model.with_parameters(least_squares(find_residuals, model.parameters, method="lm").x)


def measure(folder, name, problem, seeds):
    frame = pd.read_csv(folder / f"{name}.csv")
    inputs = [column for column in frame if column != "y"]
    samples = Samples.of(frame[inputs], frame["y"])
    model, rss, constants = (
        parse_formula(problem["formula"], inputs, "y", 0),
        problem["rss"],
        problem["constants"],
    )
    began = time.process_time()
    found = [
        is_certified(fit(model, samples, Settings(seed=seed)).model, samples, rss) for seed in range(seeds)
    ]
    seconds = (time.process_time() - began) / seeds
    started = fit(model.with_starts({key: c["start"] for key, c in constants.items()}), samples).model
    errors = estimate_uncertainty(started, samples).standard_errors
    return {
        "problem": name,
        "no start": np.mean(found),
        "seconds": seconds,
        "NIST's start": is_certified(started, samples, rss),
        "worst standard error": max(
            abs((errors[key] or 0) / c["standard_error"] - 1) for key, c in constants.items()
        ),
        "SciPy from ones": is_certified(fit_scipy(model, samples), samples, rss),
    }


def main(folder, seeds="1"):
    problems = json.loads((Path(folder) / "certified.json").read_text())
    table = pd.DataFrame(measure(Path(folder), *problem, int(seeds)) for problem in problems.items())
    print(table.to_string(index=False, float_format="{:.3g}".format))
    for column in ("no start", "NIST's start", "SciPy from ones"):
        print(f"{column}: {table[column].sum():.3g} of {len(table)}")
    print(
        f"standard errors right to 3 digits: {(table['worst standard error'] < 5e-4).sum()} of {len(table)}"
    )
    print(f"processor seconds: median {table['seconds'].median():.2f}, most {table['seconds'].max():.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
