"""How often a model that was trained on a disc reads as a circle or an ellipse.

Run as `python -m tests.benchmarks.inspect_discs [FIRST_SEED]`. Each cell counts nine tables: three seeds at
each of 200, 400 and 1,000 rows.
"""

import sys
import warnings
from itertools import product

import numpy as np
from sklearn.datasets import make_circles, make_gaussian_quantiles
from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

import boxscan


def make_uniform(rows, seed):
    points = np.random.default_rng(seed).uniform(-5, 5, (rows, 2))
    return points, np.square(points).sum(axis=1) < 9


TABLES = {
    "uniform": make_uniform,
    "normal": lambda rows, seed: make_gaussian_quantiles(n_samples=rows, n_classes=2, random_state=seed),
    "two rings": lambda rows, seed: make_circles(rows, noise=0.1, factor=0.5, random_state=seed),
}
MODELS = {
    "SVM": SVC(),
    "MLP": MLPClassifier((32,), learning_rate_init=0.01, max_iter=300, random_state=0),
    "forest": RandomForestClassifier(random_state=0),
}


def reads_as_disc(model, points, labels):
    formula = boxscan.inspect(model.fit(points, labels), points, labels).formula
    is_round = formula.parts[0].form in ("circle", "ellipse")
    if not is_round:
        print(f"{type(model).__name__}, {len(points)} rows: {formula.text}", file=sys.stderr)
    return is_round


def main():
    warnings.simplefilter("ignore")
    first = int(sys.argv[1]) if sys.argv[1:] else 10
    print(f"| Rows | {' | '.join(MODELS)} |\n|---|---|---|---|")
    for name, make in TABLES.items():
        tables = [make(*case) for case in product((200, 400, 1000), range(first, first + 3))]
        counts = [sum(reads_as_disc(model, *table) for table in tables) for model in MODELS.values()]
        print(f"| {name} | {' | '.join(map(str, counts))} |", flush=True)


if __name__ == "__main__":
    main()
