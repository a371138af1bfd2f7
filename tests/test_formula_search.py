"""The formula search: its arithmetic, the laws it finds, and what it refuses to find."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import boxscan
from boxscan.core.expressions.parsing import parse_expression
from boxscan.core.expressions.printing import PYTHON, write
from boxscan.core.expressions.tree import Variable, evaluate
from boxscan.core.formulas.search.finding import find_formulas
from boxscan.core.formulas.search.forms import FUNCTIONS, ROOT, Form
from boxscan.core.formulas.search.regression import Circuit, Slack, fit_form, leave_out
from boxscan.core.formulas.search.simplifying import is_sensible
from boxscan.core.formulas.search.targets import Target
from boxscan.core.formulas.search.writing import express, rebalance
from boxscan.core.models.formula import FormulaModel
from boxscan.core.results import find_readout
from boxscan.core.tables.encoding import Encoder
from boxscan.core.tables.samples import Samples
from tests.benchmarks.laws import Law, calculate

from .test_formula_exact import read

FAULTS = Path(__file__).parent / "fixtures" / "faults"
X, Y = np.random.default_rng(0).uniform([[0.5], [-2]], [[2], [2]], (2, 40))


def search(columns, targets, **options):
    samples = Samples.of(np.array(list(columns.values())).T, targets)
    return find_formulas(samples, list(columns), Encoder(), **options)


def aim(wanted):
    return Target({"x": X, "y": Y}, wanted, np.ones(len(X)))


def build(function):
    """2x^1.3·f(0.1 + 0.2y/x)³ - y, with every number free."""
    form, node = Form.of(map(Variable, "xy")).with_base(function)
    form = form.with_term(node, 0.9 if function == "log" else 0.1, {}).with_term(node, 0.2, {1: -1, 2: 1})
    form = form.with_term(ROOT, 2.0, {1: 1.3, node: 3}).with_term(ROOT, -1.0, {2: 1})
    return replace(form, free=form.numbers != 0)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_forms_slopes_match_finite_differences_and_its_values_match_its_text(function):
    form = build(function)
    circuit = Circuit(form, aim(X))
    nudges = [
        1e-6 * (np.arange(form.free.size) == at).reshape(form.free.shape) for at in np.flatnonzero(form.free)
    ]
    slopes = [circuit.forward(circuit.numbers + n) - circuit.forward(circuit.numbers - n) for n in nudges]
    values = circuit.forward(circuit.numbers)
    assert circuit.jacobian(circuit.numbers, np.ones(40), form.free) == pytest.approx(
        np.array(slopes) / 2e-6, abs=1e-5
    )
    fit = rebalance(fit_form(form, aim(values), 0))
    assert evaluate(express(fit), {"x": X, "y": Y}) == pytest.approx(values)


def test_pinning_a_number_and_leaving_out_a_row_match_fitting_anew():
    lines, wanted = np.array([X, Y, X * Y]), np.sin(X + Y)
    best, (cost,), *_ = np.linalg.lstsq(lines.T, wanted)
    rest, (raised,), *_ = np.linalg.lstsq(lines[1:].T, wanted - 0.5 * X)
    slack = Slack(lines, best)
    assert slack.measure_rises(0.5)[0] == pytest.approx(raised - cost)
    assert slack.move(0, 0.5) == pytest.approx([0.5, *rest])
    target = aim(wanted)
    without = np.linalg.lstsq(lines.T[1:], wanted[1:])[0]
    guesses = leave_out(lines * target.roots, best @ lines, target, np.arange(40))
    assert guesses[0] == pytest.approx(without @ lines[:, 0])


@pytest.mark.parametrize(
    ("formula", "ranges", "noise"),
    [
        ("3*a*b**2/(c*sqrt(d))", dict.fromkeys(["a", "b", "c", "d", "idle"], (1, 4)), 0.01),
        ("m/sqrt(1-v**2/c**2)", {"m": (1, 5), "v": (1, 2), "c": (3, 10)}, 0),
        ("a*log(b/c)", dict.fromkeys("abc", (1, 5)), 0),
        ("exp(-(a-b)**2/c**2)", dict.fromkeys("abc", (1, 3)), 0),
        ("5+2*sin(1.7*t+0.9)", {"t": (0, 20)}, 0),
        ("4*exp(-0.15*t)*sin(2.2*t)", {"t": (0, 15)}, 0),
        ("2+7*exp(-(x-5.2)**2/1.8)", {"x": (0, 10)}, 0),
        ("3+10/(1+exp(-1.3*(x-4)))", {"x": (0, 9)}, 0),
    ],
)
def test_a_law_is_recovered(formula, ranges, noise):
    law = Law("law", formula, ranges)
    printed = write(search(*law.draw(noise, rows=150)).recommended.expression, PYTHON)
    assert law.judge(printed, noise) == (True, True) and "idle" not in printed


def test_the_rule_of_recovery_refuses_a_formula_that_strays_or_runs_on():
    law = Law("law", "a*b", dict.fromkeys("ab", (1, 5)))
    assert law.judge("1.02*a*b", 0) == (False, False)
    assert law.judge("a*b" + " + 0*a" * 6, 0) == (True, False)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("ratio", r"y = (0.7a/\(b \+ 1\) \+ 0.25c|0.25c \+ 0.7a/\(b \+ 1\))"),
        ("five_inputs", "force = m1·m2·dx/r³"),
        ("exponents", r"y = 2\^a·3\^b·5\^c"),
        ("cube_root", r"y = cbrt\(x\)"),
        ("cooling", r"celsius = 6[345][.\d]*·exp\(-0.1[567]\d*·minutes\) \+ 2[01][.\d]*"),
        ("replicates", r"rate = (19|20|21)\d[.\d]*·dose/\(dose \+ 0.0[56]\d*\)"),
        ("noisy_power_law", r"y = 1.[4-7]\d*d\^0.2[6-9]\d*/(N\^0.5[1-4]\d*|sqrt\(N\))"),
    ],
)
def test_the_small_tables_give_their_laws(name, text):
    frame = pd.read_csv(FAULTS / f"{name}.csv")
    assert re.fullmatch(text, boxscan.fit(frame, frame.columns[-1]).formula.text)


def test_a_constant_with_no_slope_is_still_a_number():
    x = np.linspace(0, 9, 20)
    model = FormulaModel.of(
        "x", 0, [parse_expression("a*max(x - k, 0) + b", tuple("xakb"))], {"a": 2, "k": 12.5, "b": 1}
    )
    formula = read(model, x[:, None]).rules[0].formula
    assert "nan" not in formula.text and formula.agreement == 1


def test_the_planets_follow_keplers_exponent():
    assert (
        find_readout(boxscan.example("planets").project, is_quick=True)
        .rules[0]
        .formula.text.endswith("Distance^1.5")
    )


def test_noise_gets_a_constant_even_from_a_line_that_was_fitted_to_it():
    for seed, rows in enumerate([12, 60, 300]):
        frame = pd.DataFrame(np.random.default_rng(seed).normal(5, 1, (rows, 3)), columns=["a", "b", "t"])
        rule = find_readout(boxscan.fit(frame, "t", design="line").project).rules[0]
        assert rule.formula.form == "constant" and "better than a constant" in rule.text


def test_a_wave_needs_cycles_and_terms_may_not_cancel():
    noise = np.random.default_rng(1).normal(0, 0.1, 40)
    for rate, is_allowed in ((1.5, False), (9.0, True)):
        form, node = Form.of([Variable("x")]).with_base("sin")
        form = form.with_term(node, rate, {1: 1}).with_term(ROOT, 1.0, {node: 1})
        assert is_sensible(fit_form(form, aim(np.sin(rate * X) + noise))) == is_allowed
    pair = Form.of([Variable("x")]).with_term(ROOT, 1.0, {1: 0.01}).with_term(ROOT, 1.0, {1: -0.01})
    assert not is_sensible(fit_form(pair, aim(np.log(X) + noise / 100)))


def test_the_search_reports_progress_and_ignores_row_order():
    columns, shares = {"x": X, "y": Y}, []
    targets = calculate("x/(x+2)+y**2", columns) + np.random.default_rng(2).normal(0, 0.2, 40)
    forward = search(columns, targets, progress=lambda share, doing: shares.append(share))
    backward = search({"x": X[::-1], "y": Y[::-1]}, targets[::-1])
    assert forward.recommended.expression == backward.recommended.expression
    assert len(shares) > 5 and shares == sorted(shares) and shares[-1] <= 1


def test_an_ordinary_table_gets_a_list_whose_errors_hold_on_new_rows():
    random = np.random.default_rng(3)
    frame = pd.DataFrame({"age": random.integers(18, 80, 3_000), "plan": random.choice(list("abc"), 3_000)})
    frame["idle"] = np.where(random.random(3_000) < 0.1, np.nan, random.integers(0, 50, 3_000))
    frame["cost"] = 0.5 * (frame.age - 50).clip(0) + 6 * (frame.plan == "b") + random.normal(0, 1, 3_000)
    result, new = boxscan.fit(frame[:600], "cost", design="4:tanh"), frame[600:]
    assert [f.terms for f in result.formulas] == sorted({f.terms for f in result.formulas})
    assert (
        "plan is b" in result.formula.text
        and "max(" in result.formula.text
        and "idle" not in result.formula.text
    )
    for formula in result.formulas:
        error = np.sqrt(np.mean((formula.predict(new).iloc[:, 0] - new.cost) ** 2))
        assert formula.error == pytest.approx(error, rel=0.15)
    assert find_readout(result.project).within(2).rules[0].formula.terms == 2


def test_a_rule_is_led_by_the_input_that_matters():
    random = np.random.default_rng(4)
    frame = pd.DataFrame({"balance": random.uniform(0, 2_600, 500), "income": random.uniform(1e4, 7e4, 500)})
    frame["defaults"] = frame.balance + 0.002 * frame.income + random.normal(0, 60, 500) > 2_000
    assert boxscan.fit(frame, "defaults", design="line").formula.text.startswith("True when balance > ")


def test_a_model_from_elsewhere_is_read_for_what_it_learned():
    frame = pd.DataFrame({"x": X, "y": Y, "t": 2 * X + Y})
    assert boxscan.inspect(lambda rows: 5 * rows.x * rows.y, frame, "t").formula.text == "t = 5x·y"


def test_a_click_adds_a_correction_to_the_old_formula():
    before = boxscan.example("cubic")
    after = before.add_rows(
        pd.DataFrame({"Pounds": [168.3], "Inches": [61.16], before.project.roles.target: ["F"]})
    )
    old, new = (find_readout(result.project).rules[0].formula for result in (before, after))
    assert new.text.startswith(old.text) and new.centered_text.startswith(old.centered_text)
    assert new.terms == old.terms + 1 and "x - 24.3" in new.centered_text
    assert new.agreement > 0.98 and not new.differing
