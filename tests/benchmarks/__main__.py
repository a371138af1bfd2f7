"""Run the benchmarks, or the ones named, and print their tables as Markdown."""

import argparse
import subprocess
import sys

BENCHMARKS = {
    "fit": ["fit_speed"],
    "scan": ["scan_speed"],
    "power": ["power_tasks", "--sums", "20", "--seed", "5000"],
    "laws": ["laws"],
    "honesty": ["honesty"],
    "clicks": ["clicks"],
    "inspect": ["inspect_speed"],
    "discs": ["inspect_discs"],
    "growth": ["growth"],
    "playing": ["playing"],
    "crowd": ["crowd"],
    "everything": ["everything"],
}

parser = argparse.ArgumentParser("python -m tests.benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
names = parser.parse_args().names or list(BENCHMARKS)
if unknown := set(names) - set(BENCHMARKS):
    parser.error(f"there is no benchmark {min(unknown)}")
for name in names:
    print(f"\n## {name}\n", flush=True)
    # A process each, so that one's libraries and threads can't slow the next.
    module, *options = BENCHMARKS[name]
    subprocess.run([sys.executable, "-m", f"tests.benchmarks.{module}", *options], check=True)
