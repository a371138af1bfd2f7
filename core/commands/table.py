"""boxscan table"""

import sys
from argparse import Namespace

from ..tables.writing import write_csv
from .console import read_file


def run(options: Namespace) -> None:
    sys.stdout.write(write_csv(read_file(options).table, for_spreadsheet=options.for_spreadsheet))
