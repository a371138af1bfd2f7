"""Typed curves are read as people mean them, and never executed."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boxscan.core.errors import InputError
from boxscan.core.examples import load_example
from boxscan.core.expressions.curves import parse_curve
from boxscan.core.expressions.parsing import ParseError

SEEDED = settings(derandomize=True, max_examples=300, deadline=None, database=None)


def parse(text):
    return parse_curve(text, ("x", "y"), ("x", "y"))


@pytest.mark.parametrize(
    ("text", "difference"),
    [
        ("y=x+1", lambda x, y: y - x - 1),
        ("y = 0.008x³", lambda x, y: y - 0.008 * x**3),
        ("96y=x^3", lambda x, y: 96 * y - x**3),
        ("2x**3 + x² + 3x - 6", lambda x, y: y - (2 * x**3 + x * x + 3 * x - 6)),
        ("x²+y²=25", lambda x, y: x * x + y * y - 25),
        ("x=3", lambda x, y: x - 3),
        ("y=|x|", lambda x, y: y - abs(x)),
        ("y=||x|-2|", lambda x, y: y - abs(abs(x) - 2)),
        ("y=3sin(x/2)", lambda x, y: y - 3 * math.sin(x / 2)),
        ("f(x) = -x^2", lambda x, y: y + x * x),
        ("y = 2^-x", lambda x, y: y - 2**-x),
        ("y = 2^3^0.5", lambda x, y: y - 2 ** (3**0.5)),
        ("xy = 1e-3", lambda x, y: x * y - 0.001),
        ("Y ≥ (X − 1)(X + 1)÷4", lambda x, y: y - (x * x - 1) / 4),
        ("y = e^(-x²) + π", lambda x, y: y - math.exp(-x * x) - math.pi),
    ],
)
def test_a_curve_means_what_it_says(text, difference):
    for x, y in ((-1.7, 0.4), (2.5, -3.0)):
        assert parse(text).evaluate({"x": x, "y": y}) == pytest.approx(difference(x, y))


def test_x_and_y_are_centered_and_column_names_are_not():
    project, point = load_example("cubic"), {"Pounds": 150.0, "Inches": 70.0}
    assert project.parse_curve("y = x").evaluate(point) == 4 - 6
    assert project.parse_curve("inches = Pounds/2").evaluate(point) == 70 - 75
    assert project.parse_curve("y = x").write() == "Inches - 66 = Pounds - 144"


def test_any_column_name_can_be_typed():
    columns = ("Größe (cm)", "y.1", "e", "lambda")
    curve = parse_curve('Größe (cm) = 2y.1 + e lambda + "y.1"', columns, columns[:2])
    assert curve.evaluate(dict(zip(columns, (100.0, 2.0, 3.0, 5.0), strict=True))) == 100 - 4 - 15 - 2


@pytest.mark.parametrize(
    ("text", "position"),
    [
        ("y = 2x +* 3", 8),
        ("y = (x + 1", 10),
        ("y = 0,5x", 5),
        ("y = sinx", 7),
        ("y = 2z", 5),
        ("y = 9^9^9", 4),
    ],
)
def test_a_mistake_is_pointed_at(text, position):
    with pytest.raises(ParseError) as refusal:
        parse(text)
    assert refusal.value.position == position


def test_text_is_never_executed(tmp_path):
    with pytest.raises(InputError):
        parse(f"y = __import__('pathlib').Path({str(tmp_path / 'ran')!r}).touch()")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("text", ["(" * 1500 + "x" + ")" * 1500 + "^x" * 400, "-" * 3000 + "x", "x+" * 9999])
def test_absurd_text_is_refused(text):
    with pytest.raises(InputError):
        parse(text)


PIECES = [*"xy0129.,+-*/^()|= ²e", "sin(", "max(", "sqrt(", "**", "1e308", '"', "√", "\n", "π"]


@SEEDED
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join) | st.text(max_size=20))
def test_any_text_gives_a_curve_that_reads_back_or_a_refusal(text):
    try:
        curve = parse(text)
    except InputError:
        return
    values = {"x": np.array([0.7, -2.0]), "y": np.array([1.3, 0.2])}
    np.testing.assert_allclose(parse(curve.write()).evaluate(values), curve.evaluate(values), 1e-5, 1e-9)
