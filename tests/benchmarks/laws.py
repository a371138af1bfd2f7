"""Laws to recover from 500 rows with the defaults, and pyoperon judged by the same rule.

python -m tests.benchmarks.laws [LAWS.csv] [--noise 0 0.01] [--every 1] [--seed 0] [--operon]

The file has the columns name, formula and ranges. By default it is textbook_laws.csv, which was written
before the search was, and has not been used to tune it.
"""

import argparse
import csv
import re
import statistics
import time
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import boxscan
from boxscan.core.threads import limit_threads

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

    def judge(self, printed, noise):
        """Whether it is close, and whether it is short too, which is to have recovered the law.

        Close is within 1% (3% with noise) on nine tenths of a box that is widened by half on each side.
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
        is_right = bool(is_close[np.isfinite(truth)].mean() >= 0.9)
        return is_right, is_right and is_short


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


def run_boxscan(columns, targets):
    printed = boxscan.fit(pd.DataFrame({**columns, "target": targets}), "target").formula.expression
    return re.sub(r"\bx(\d+)", lambda found: list(columns)[int(found[1]) - 1], printed)


def run_operon(columns, targets):
    """Its default budget on one thread, with the functions that laws are made of and its constants tuned."""
    from pyoperon.sklearn import SymbolicRegressor  # an optional peer

    symbols = "add,sub,mul,div,constant,variable,square,sqrt,exp,log,sin,cos,tanh"
    peer = SymbolicRegressor(
        allowed_symbols=symbols,
        objectives=["r2", "length"],
        optimizer_iterations=5,
        n_threads=1,
        random_state=0,
    )
    peer.fit(np.column_stack(list(columns.values())), targets)
    return peer.get_model_string(peer.model_, 12, list(columns)).replace("^", "**")


def main():
    parser = argparse.ArgumentParser(description="Recover laws, and time it.")
    parser.add_argument("laws", nargs="?", default=Path(__file__).with_name("textbook_laws.csv"))
    parser.add_argument("--noise", type=float, nargs="+", default=[0.0, 0.01])
    parser.add_argument("--every", type=int, default=1, help="take only every so many laws")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--operon", action="store_true", help="race pyoperon, at seconds a law")
    options = parser.parse_args()
    laws, misses = read_laws(options.laws)[:: options.every], []
    methods = {"boxscan": run_boxscan, **({"pyoperon": run_operon} if options.operon else {})}
    print(
        "| Method | Noise | Recovered | Close, at any length | Median, s | Slowest, s |",
        "|---|---|---|---|---|---|",
        sep="\n",
    )
    for noise in options.noise:
        for name, method in methods.items():
            verdicts, times = [], []
            for law in laws:
                rows, began = law.draw(noise, options.seed), time.process_time()
                with limit_threads():
                    printed = method(*rows)
                times.append(time.process_time() - began)
                verdicts.append(law.judge(printed, noise))
                if method is run_boxscan and not verdicts[-1][1]:
                    misses.append(f"Missed {law.name} at {noise:.0%}: {printed[:140]}")
            close, recovered = np.sum(verdicts, axis=0)
            seconds = f"{statistics.median(times):.2f} | {max(times):.1f}"
            print(f"| {name} | {noise:.0%} | {recovered} of {len(laws)} | {close} | {seconds} |", flush=True)
    print("", *misses, sep="\n")


if __name__ == "__main__":
    main()
