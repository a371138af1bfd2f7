"""boxscan table"""

from argparse import Namespace

from .console import print_table, read_file


def run(options: Namespace) -> None:
    print_table(read_file(options).table, options)
