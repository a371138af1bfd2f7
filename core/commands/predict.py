"""boxscan predict"""

from argparse import Namespace

from ..predicting import expect_inputs, predict_table
from .console import print_table, read_file
from .projects import open_project


def run(options: Namespace) -> None:
    project = open_project(options.project)
    reading = read_file(options, expect_inputs(project))
    print_table(predict_table(project, reading), options)
