"""The defaults on noise: errors reported for random labels, and small curves against their true form."""

import argparse
import time
import warnings

import numpy as np
import pandas as pd
from scipy.optimize import curve_fit

import boxscan

# Each form has a range of x, and a range for each constant.
FORMS = {
    "line": (lambda x, a, b: a + b * x, (0, 10), [(-20, 50), (0.5, 5)]),
    "falling line": (lambda x, a, b: a - b * x, (1, 30), [(0, 100), (0.5, 3)]),
    "parabola": (lambda x, a, b, c: a + b * x + c * x**2, (-3, 5), [(-5, 5), (-3, 3), (0.5, 2)]),
    "decay": (lambda x, a, b, c: a + b * np.exp(-x / c), (0, 20), [(5, 30), (30, 80), (3, 9)]),
    "growth": (lambda x, a, b: a * np.exp(b * x), (0, 5), [(1, 5), (0.3, 0.7)]),
    "power": (lambda x, a, b: a * x**b, (1, 10), [(1, 5), (0.3, 2.5)]),
    "saturation": (lambda x, a, b: a * x / (b + x), (0.1, 10), [(50, 200), (0.5, 3)]),
    "logarithm": (lambda x, a, b: a + b * np.log(x), (1, 20), [(-5, 5), (1, 5)]),
    "S-curve": (lambda x, a, b, c: a / (1 + np.exp(b * (c - x))), (0, 10), [(5, 50), (0.7, 1.5), (4, 6)]),
    "wave": (lambda x, a, b, c: a * np.sin(b * x + c), (0, 6), [(1, 5), (0.7, 1.1), (0, 3)]),
}


def compare_on_curve(seed):
    """The form, and the default's RMS error on new noisy points over that of the true form, fitted."""
    random, name = np.random.default_rng(seed), list(FORMS)[seed % len(FORMS)]
    form, span, ranges = FORMS[name]
    constants, rows = [random.uniform(*each) for each in ranges], random.integers(8, 30)
    x = np.linspace(*span, rows) if random.random() < 0.5 else random.uniform(*span, rows)
    new = random.uniform(x.min(), x.max(), 1_000)
    noise = random.uniform(0.05, 0.3) * form(new, *constants).std()
    y, wanted = (form(at, *constants) + random.normal(0, noise, len(at)) for at in (x, new))
    with warnings.catch_warnings(action="ignore"):
        best = form(new, *curve_fit(form, x, y, constants, maxfev=20_000)[0])
    result = boxscan.fit(pd.DataFrame({"x": x, "y": y}), "y")
    ours = result.predict(pd.DataFrame({"x": new}))["prediction"].to_numpy()
    return name, np.linalg.norm(ours - wanted) / np.linalg.norm(best - wanted), result.project.chosen_design


def report_random_labels(seed, copies):
    """The reported error, and whether it came with a warning."""
    random = np.random.default_rng(seed)
    rows, width = random.choice([20, 40, 100, 200]), random.choice([1, 2, 3, 6])
    frame = pd.DataFrame(random.normal(size=(rows, width))).assign(t=random.choice(["heads", "tails"], rows))
    choice = boxscan.fit(pd.concat([frame] * copies), "t").project.choice
    return choice.chosen.error, not choice.beats_guessing


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--curves", type=int, default=200)
    parser.add_argument("--labelings", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for copies in (1, 3) if options.labelings else ():
        seeds = range(options.seed, options.seed + options.labelings)
        error, warned = np.mean([report_random_labels(seed, copies) for seed in seeds], axis=0)
        print(f"Coin flips, {copies} of each: {error:.1%} reported, with a warning for {warned:.0%}.")
    if options.curves:
        began, seeds = time.process_time(), range(options.seed, options.seed + options.curves)
        runs = pd.DataFrame(map(compare_on_curve, seeds), seeds, ["form", "ratio", "design"])
        print(
            runs.groupby("form")["ratio"].agg(["median", "max"]).round(2), runs.nlargest(5, "ratio"), sep="\n"
        )
        median, worst, seconds = runs["ratio"].median(), runs["ratio"].max(), time.process_time() - began
        print(f"Curves: {median:.3f} of the true form's error, {worst:.2f} at worst. {seconds:.0f} s in all.")


if __name__ == "__main__":
    main()
