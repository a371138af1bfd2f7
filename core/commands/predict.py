"""boxscan predict"""

import sys
from argparse import Namespace

from ..predicting import predict_table
from ..tables.writing import write_csv
from .console import read_file
from .projects import open_project


def run(options: Namespace) -> None:
    project = open_project(options.project)
    table = read_file(options, numeric=project.roles.inputs, keep_unreadable=True).table
    sys.stdout.write(write_csv(predict_table(project, table), for_spreadsheet=options.for_spreadsheet))
