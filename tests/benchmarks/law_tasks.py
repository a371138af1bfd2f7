"""Laws to recover from 500 rows, and the rule that says whether a formula has recovered one."""

import csv
import re
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

_FUNCTIONS = {name: getattr(np, name) for name in "exp log sqrt cbrt sin cos tan tanh arcsin abs pi".split()}  # noqa: SIM905
_FUNCTIONS |= {"asin": np.arcsin, "acos": np.arccos, "atan": np.arctan, "max": np.maximum, "min": np.minimum}
_SYMBOL = re.compile(r"[A-Za-z_]\w*|\d+\.?\d*(?:e[-+]?\d+)?")


class Law(NamedTuple):
    name: str
    formula: str
    ranges: dict[str, tuple[float, float]]

    def draw(self, noise, seed=0, rows=500):
        """Columns by name, and targets."""
        random = np.random.default_rng([seed, zlib.crc32(self.name.encode())])
        columns = {name: random.uniform(low, high, rows) for name, (low, high) in self.ranges.items()}
        return columns, calculate(self.formula, columns) * (1 + noise * random.normal(size=rows))

    def is_recovered(self, printed, noise):
        """Within 1% (3% with noise) on nine tenths of a box widened by half on each side, and not much
        longer.

        A positive input stays positive, and points at which the law itself has no value don't count.
        """
        random, columns = np.random.default_rng(1), {}
        for name, (low, high) in self.ranges.items():
            lowest = low - (high - low) / 2
            columns[name] = random.uniform(
                max(lowest, 0) if low >= 0 else lowest, high + (high - low) / 2, 4_000
            )
        truth, found = calculate(self.formula, columns), calculate(printed, columns)
        with np.errstate(all="ignore"):
            is_close = np.abs(found - truth) <= (0.03 if noise else 0.01) * np.abs(truth)
        is_short = len(_SYMBOL.findall(printed)) <= 3 * len(_SYMBOL.findall(self.formula)) + 6
        return bool(is_short and is_close[np.isfinite(truth)].mean() >= 0.9)


def calculate(formula, columns):
    with np.errstate(all="ignore"):
        return eval(formula, {"__builtins__": {}, **_FUNCTIONS}, dict(columns)) + 0 * next(
            iter(columns.values())
        )


def read_laws(path):
    with Path(path).open() as file:
        return [
            Law(
                row["name"],
                row["formula"],
                {n: (float(a), float(b)) for n, a, b in map(str.split, row["ranges"].split(";"))},
            )
            for row in csv.DictReader(file)
        ]
