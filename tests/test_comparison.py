"""Comparing two designs says only what was measured."""

from dataclasses import replace

import numpy as np
import pytest

from boxscan.core.examples import load_example
from boxscan.core.findings.comparison import describe_differences, fit_rival, measure_differences


def set_line(project, *parameters):
    project = project.with_design("line")
    return replace(project, model=project.model.with_parameters(np.array(parameters, float)))


def test_the_shares_are_the_areas_between_two_boundaries():
    # The rows span 120 to 177 pounds, and the boundaries stand 11.4 pounds apart.
    first, second = (set_line(load_example("cubic"), bias, 1, 0) for bias in (0, -11.4))
    assert measure_differences(first, second) == pytest.approx((1 / 5, 4 / 5 / 24), abs=0.007)
    assert "20.0% of the rows' range" in describe_differences(first, second)


def test_numbers_are_compared_in_the_targets_units():
    # The rows span 1 to 5, so the view around them spans -7 to 13.
    first, second = (set_line(load_example("three_x"), 0, slope) for slope in (3, 4))
    near = (5**3 - 1) / 3
    expected = np.sqrt([near / 4, ((13**3 + 7**3) / 3 - near) / 16])
    assert measure_differences(first, second) == pytest.approx(expected, rel=1e-3)


def test_the_rival_keeps_to_its_own_design():
    project = load_example("cubic").with_rows([{"Pounds": 170.0, "Inches": 60.0, "Sex": "F"}])
    assert len(fit_rival(project, "line").model.parameters) == 3
