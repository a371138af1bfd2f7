"""`inspect(...).boundary()` against scikit-learn's DecisionBoundaryDisplay on a 1000 × 1000 grid.

Run as `python -m tests.benchmarks.inspect_speed [NAME ...]`. Times are processor times on one thread, from
the fitted model to the lines, without rendering. The truth is found by bisecting the model's own `predict`
along random segments. The error is the distance from those points to the lines, as a share of the view.
"""

import sys
import time
import warnings

import contourpy
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.spatial import KDTree
from sklearn.datasets import make_blobs, make_moons
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import boxscan

RESOLUTION = 1000
MOONS = make_moons(400, noise=0.2, random_state=0)
BLOBS = make_blobs(400, centers=4, cluster_std=1.5, random_state=1)
CASES = {
    "logistic": (LogisticRegression(), MOONS),
    "svm": (SVC(), MOONS),
    "mlp": (MLPClassifier(max_iter=500, random_state=0), MOONS),
    "neighbors": (KNeighborsClassifier(), MOONS),
    "forest": (RandomForestClassifier(random_state=0), MOONS),
    "boosting": (HistGradientBoostingClassifier(random_state=0), MOONS),
    "svm, 4 classes": (SVC(), BLOBS),
    "forest, 4 classes": (RandomForestClassifier(random_state=0), BLOBS),
}


def to_rows(points):
    return pd.DataFrame(points, columns=["a", "b"])


def find_truth(model, view, count=30_000, reach=0.02):
    """Points at which `predict` changes, as shares of the view."""
    random = np.random.default_rng(0)
    low = random.uniform(reach, 1 - reach, (count, 2))
    high = low + random.uniform(-reach, reach, (count, 2))

    def predict(shares):
        return model.predict(to_rows(view.to_positions(shares)))

    first = predict(low)
    crosses = first != predict(high)
    low, high, first = low[crosses], high[crosses], first[crosses]
    for _ in range(26):
        middle = (low + high) / 2
        is_before = (predict(middle) == first)[:, None]
        low, high = np.where(is_before, middle, low), np.where(is_before, high, middle)
    return low


def measure_errors(truth, lines):
    starts, ends = (np.concatenate([line[part] for line in lines]) for part in (np.s_[:-1], np.s_[1:]))
    near = KDTree((starts + ends) / 2).query(truth, min(200, len(starts)))[1]
    along, offset = (ends - starts)[near], truth[:, None] - starts[near]
    share = ((offset * along).sum(axis=2) / (np.square(along).sum(axis=2) + 1e-300)).clip(0, 1)
    return np.linalg.norm(offset - share[..., None] * along, axis=2).min(axis=1)


def display(model, view, method):
    """Its lines lie between the cells whose classes differ, or where its scores cross the threshold."""
    corners = to_rows(np.array([view.x, view.y]).T)
    shown = DecisionBoundaryDisplay.from_estimator(
        model, corners, grid_resolution=RESOLUTION, eps=0, response_method=method, ax=Figure().subplots()
    )
    response = shown.response
    if method == "predict":
        return [(response == label) - 0.5 for label in np.unique(response)]
    if response.ndim == 2:
        return [response - (0 if hasattr(model, "decision_function") else 0.5 + 1e-12)]
    return [response[..., at] - np.delete(response, at, 2).max(axis=2) for at in range(response.shape[2])]


def contour(fields):
    ticks = np.linspace(0, 1, RESOLUTION)
    return [line for field in fields for line in contourpy.contour_generator(ticks, ticks, field).lines(0.0)]


def timed(work, repeats=1):
    spans = []
    for _ in range(repeats):
        began = time.process_time()
        result = work()
        spans.append(time.process_time() - began)
    return result, min(spans)


def compare(model, points, labels):
    rows = to_rows(points)
    model.fit(rows, labels)
    view = boxscan.inspect(model, rows, labels).project.view()
    truth = find_truth(model, view)

    def scan():
        # A new table each time, so that nothing comes from the cache.
        return boxscan.inspect(model, rows.sample(frac=1, random_state=next(seeds))).boundary()

    seeds = iter(range(10))
    boundary, seconds = timed(scan, 3)
    pieces = [view.to_shares(piece[["a", "b"]].to_numpy()) for _, piece in boundary.groupby("piece")]
    figures = [(seconds, measure_errors(truth, pieces))]
    for method in ("predict", "auto"):
        fields, seconds = timed(lambda method=method: display(model, view, method))
        figures.append((seconds, measure_errors(truth, contour(fields))))
    return figures


def main():
    warnings.simplefilter("ignore")
    print("Each cell: seconds; mean error; 99th percentile of the error.\n")
    print(
        "| Model | boxscan | Display of classes | Display of scores | Times as fast |\n|---|---|---|---|---|"
    )
    with threadpool_limits(1):
        for name in sys.argv[1:] or CASES:
            model, table = CASES[name]
            figures = compare(model, *table)
            cells = [f"{s:.3g}; {gaps.mean():.1e}; {np.percentile(gaps, 99):.1e}" for s, gaps in figures]
            ratios = ", ".join(f"{seconds / figures[0][0]:.0f}" for seconds, _ in figures[1:])
            print(f"| {name} | {' | '.join(cells)} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
