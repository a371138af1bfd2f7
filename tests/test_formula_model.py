"""A formula as a model: its derivatives, its fit with no starting values, and its standard errors."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import curve_fit

from boxscan.core.charts.plot import draw_plot
from boxscan.core.errors import InputError
from boxscan.core.expressions.derivatives import PARTIALS
from boxscan.core.expressions.intervals import Enclosure
from boxscan.core.expressions.parsing import parse_expression
from boxscan.core.expressions.printing import write
from boxscan.core.expressions.tree import Number, Variable, call, evaluate
from boxscan.core.findings.constants import find_uncertainty, format_constant, set_constant
from boxscan.core.fitting.driver import fit
from boxscan.core.fitting.uncertainty import estimate_uncertainty
from boxscan.core.keeping.files import read_project, write_project
from boxscan.core.models.formula import FormulaModel
from boxscan.core.models.typed_formula import parse_formula
from boxscan.core.optimizing import optimize
from boxscan.core.project import Project
from boxscan.core.tables.frames import from_frame
from boxscan.core.tables.roles import Roles
from boxscan.core.tables.samples import Samples

NOISE = np.random.default_rng(0).standard_normal(60)


def build_operation(operation):
    arguments = [parse_expression(text, ("a", "b", "x")) for text in ("a*x + b/9", "b - x*a^2")]
    formula = call(operation, *arguments[: len(PARTIALS[operation])])
    return FormulaModel.of(["x"], 0, [formula], {"a": 0.8, "b": 0.7})


@pytest.mark.parametrize("operation", PARTIALS)
def test_derivatives_match_differences_and_bounds_hold_the_values(operation):
    model, points = build_operation(operation), np.linspace(0.1, 0.9, 7)[:, None]
    evaluator = model.evaluator(model.features(points))
    evaluator.forward(model.parameters)
    for slopes, nudge in zip(evaluator.jacobian(np.ones((1, 7))), 1e-6 * np.eye(2), strict=True):
        up, down = (
            model.with_parameters(model.parameters + step).predict(points) for step in (nudge, -nudge)
        )
        assert slopes == pytest.approx((up - down) / 2e-6, abs=1e-7)
    bounds = model.enclose_scores({"x": Enclosure(points[:, 0], np.full(7, 0.05)).rounded_outward()})
    for place in (-1, -0.3, 0.5, 1):
        gaps = model.predict(points + 0.05 * place) - (bounds.middle + bounds.across * place)[0]
        assert (np.abs(gaps) <= bounds.error[0]).all()
    assert np.median(bounds.radius) < 0.3


@pytest.mark.parametrize(
    ("text", "low", "high", "truth"),
    [
        ("y = V*x/(K + x)", 0.01, 1, {"V": 210, "K": 0.065}),
        ("y = a*exp(-b*x) + c", 0, 3e6, {"a": 5e-4, "b": 2e-6, "c": 1e-4}),
        ("y = top/(1 + exp(-k*(x - mid)))", 1950, 2020, {"top": 8e9, "k": 0.12, "mid": 1987}),
        ("y = h*exp(-((x - m)/w)^2) + c", 18_000, 18_300, {"h": 4, "m": 18_210, "w": 14, "c": 1}),
        ("y = a*exp(-x/T)*sin(w*x + p)", 0, 9, {"a": 3, "T": 6, "w": 4.1, "p": 0.9}),
    ],
)
def test_constants_are_found_with_no_starts_at_any_scale(text, low, high, truth):
    x, model = np.linspace(low, high, 60), parse_formula(text, ["x"], "y", 0)
    y = model.with_starts(truth).predict(x[:, None])
    fitted = fit(model, Samples.of(x, y + 1e-4 * y.std() * NOISE)).model
    assert fitted.values == pytest.approx(truth, rel=2e-3)


def test_a_start_picks_its_valley_and_a_lock_holds():
    x = np.linspace(0, 5, 60)
    samples, model = (
        Samples.of(x, 3 * np.exp(-x) + np.exp(-5 * x)),
        parse_formula("y = a*e^(-b*x) + c*e^(-d*x)", ["x"], "y", 0),
    )
    for starts, rate in (({"b": 0.5, "d": 9}, 1), ({"b": 9, "d": 0.5}, 5)):
        assert fit(model.with_starts(starts), samples).model.values["b"] == pytest.approx(rate)
    fitted = fit(model.with_parameter(0, 1.0, locked=True), samples).model
    assert fitted.values == pytest.approx({"a": 1, "b": 5, "c": 3, "d": 1})
    assert estimate_uncertainty(fitted, samples).standard_errors["a"] is None


def test_standard_errors_and_the_band_match_the_textbook_line():
    x = np.linspace(3, 9, 60)
    samples, known = Samples.of(x, 2 * x + NOISE), stats.linregress(x, 2 * x + NOISE)
    uncertainty = estimate_uncertainty(
        fit(parse_formula("y = mx + b", ["x"], "y", 0), samples).model, samples
    )
    assert uncertainty.standard_errors == pytest.approx({"m": known.stderr, "b": known.intercept_stderr})
    width = stats.t.ppf(0.975, 58) * known.stderr * np.sqrt(x.var() + (12 - x.mean()) ** 2)
    assert uncertainty.measure_band(np.array([[12.0]])) == pytest.approx(width)
    tangled = fit(parse_formula("y = a*b*x + c", ["x"], "y", 0), samples).model
    errors = estimate_uncertainty(tangled, samples).standard_errors
    assert errors == {"a": None, "b": None, "c": pytest.approx(known.intercept_stderr)}


def test_a_score_for_classes_gives_the_log_odds_ratio_and_its_error():
    counts = [30, 10, 15, 25]
    samples = Samples.of(np.repeat([0, 0, 1, 1], counts), np.repeat([0, 1, 0, 1], counts), 2)
    fitted = fit(parse_formula("ill = a + b*dose", ["dose"], "ill", 2), samples).model
    assert fitted.values["b"] == pytest.approx(np.log(5), rel=1e-4)
    error = estimate_uncertainty(fitted, samples).standard_errors["b"]
    assert error == pytest.approx(np.sqrt(np.reciprocal(counts, dtype=float).sum()), rel=1e-4)
    wary = fit(replace(fitted, threshold=0.2), samples).model
    assert wary.values == pytest.approx(fitted.values, rel=1e-4)
    assert estimate_uncertainty(wary, samples).standard_errors["b"] == pytest.approx(error, rel=1e-4)
    assert evaluate(wary.expressions()[0], {"dose": 0.0}) == pytest.approx(np.log(10 / 30 * 4), rel=1e-3)
    assert wary.predict(np.zeros((1, 1))) == 1


def test_an_equation_between_inputs_is_a_boundary():
    points = np.random.default_rng(1).uniform(-5, 5, (300, 2))
    samples = Samples.of(points, np.hypot(points[:, 0] - 1, points[:, 1]) < 3, 2)
    fitted = fit(parse_formula("(x - c)² + y² = r²", ["u", "v"], "inside", 2), samples).model
    assert (fitted.predict(points) == samples.targets).all()
    assert (fitted.values["c"], fitted.values["r"]) == pytest.approx((1, 3), abs=0.1)


def test_a_found_formula_keeps_its_form_and_frees_its_numbers():
    formula = parse_expression("0.7*a/(b + 1.2) - c^1.5 + max(a - 2, 0) + 4*step(b - 2)", ("a", "b", "c"))
    model, points = (
        FormulaModel.from_numbers("abc", 0, [formula]),
        np.random.default_rng(2).uniform(1, 3, (9, 3)),
    )
    assert model.predict(points) == pytest.approx(evaluate(formula, dict(zip("abc", points.T, strict=True))))
    assert write(model.formulas[0]) == "d·a/(b + f) + g·c^1.5 + h·max(a + k, 0) + m·step(b - 2)"
    renamed = model.renamed("a", "d")
    assert renamed.predict(points) == pytest.approx(model.predict(points))
    scores = FormulaModel.from_numbers("a", 3, [Variable("a"), Number(4.0), formula.arguments[-2]])
    assert scores.predict(np.array([[1.0], [5.0]])).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("text", "constants"),
    [
        ("rate = Vmax*Dose/(dose50 + dose)", ("Vmax", "dose50")),
        ('y = a + b*"air temp" + e*air temp^2 + 1e-3*e2', ("a", "b", "e", "e2")),
        ("k*log10(dose) = rate", ("k",)),
        ("f(dose) = f*dose", ("f",)),
        ("Y = A*dose", ("A",)),
    ],
)
def test_each_name_that_is_no_column_is_a_constant(text, constants):
    assert parse_formula(text, ["dose", "air temp"], "rate", 0).constants == constants


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("rate = v*dose/(k + dsoe)", "Did you mean 'dose'"),
        ("rate = a*dose + b*temp", "Did you mean 'air temp'"),
        ("rat = a*dose", "Did you mean 'rate'"),
        ("rate = a*sqr(dose)", "Did you mean sqrt"),
        ("rate = a*exp(-b*t)", "uses no input"),
        ("rate = a*x + dose", "x isn't a column"),
        ("rate = a*dose + batch", "'batch' isn't one of the inputs"),
        ("log(rate) = a*dose", "rate alone on the left"),
    ],
)
def test_a_slip_is_pointed_out_and_not_fitted(text, said):
    with pytest.raises(InputError, match=said):
        parse_formula(text, ["dose", "air temp"], "rate", 0, ["batch"])


def test_a_row_with_no_value_is_named():
    with pytest.raises(InputError, match="row 3"):
        fit(parse_formula("y = a*log(x)", ["x"], "y", 0), Samples.of([2, 1, 0], [1, 2, 3]))


def test_a_typed_design_takes_categories_and_blanks_and_survives_saving_and_renaming():
    dose, lot = np.linspace(1, 9, 60), np.tile(["A", "B or C", "D"], 20)
    frame = pd.DataFrame({"dose": dose, "lot": lot, "idle": NOISE, "rate": 3 * dose + 2 * (lot != "A")})
    frame.loc[0, "dose"] = frame.loc[1, "idle"] = np.nan
    start = Project.start(from_frame(frame), Roles(("dose", "lot", "idle"), "rate", "number"))
    project = optimize(start.with_design("rate = K*dose + k*(lot is d or 'B or C')"))[0]
    assert len(project.samples) == 59
    assert project.model.values == pytest.approx({"K": 3, "k": 2})
    assert len(start.with_design("rate = a*fill(dose, 1) + isnan(idle)").samples) == 60
    renamed = project.with_starts({"k": 4}).with_column_renamed("dose", "K")
    reopened = read_project(write_project(renamed))
    assert reopened.model.digest == renamed.model.digest
    assert reopened.with_design(reopened.design).model.formulas == renamed.model.formulas
    for text, said in (("rate = a*lot", "holds categories"), ("rate = a*(lot is E)", "no such category")):
        with pytest.raises(InputError, match=said):
            start.with_design(text)


def test_a_reference_curve_is_fitted_follows_the_rows_and_keeps_its_locks():
    x = np.linspace(0, 30, 60)
    frame = pd.DataFrame({"minutes": x, "celsius": 21 + 64 * np.exp(-x / 6) + 0.2 * NOISE})
    project = Project.start(from_frame(frame), Roles(("minutes",), "celsius", "number"), "line")
    project = project.with_curve("y = room + a*exp(-minutes/T)")
    values, covariance = curve_fit(
        lambda x, room, a, t: room + a * np.exp(-x / t), x, frame.celsius, [20, 60, 5]
    )
    assert [constant.value for constant in project.curves[0].constants] == pytest.approx(values, rel=1e-6)
    errors = find_uncertainty(project, project.curves[0]).standard_errors
    assert list(errors.values()) == pytest.approx(np.sqrt(covariance.diagonal()), rel=1e-4)
    assert "95% confidence" in draw_plot(project).keys
    project = set_constant(project, project.curves[0], "room", 20.0, locked=True)
    project = project.with_column_renamed("minutes", "t").with_rows([{"t": 0.0, "celsius": 200.0}])
    (curve,) = read_project(write_project(project)).curves
    assert (curve, curve.label) == (project.curves[0], "celsius = room + a·exp(-t/T)")
    assert curve.constants[0] == ("room", 20, True) and curve.constants[1].value > 80
    assert curve.evaluate({"t": 0.0, "celsius": 20 + curve.constants[1].value}) == pytest.approx(0)
    with pytest.raises(InputError, match="Did you mean 'celsius'"):
        project.with_curve("celcius = a*t")


def test_a_value_is_shown_to_the_digits_that_its_error_leaves():
    assert format_constant(212.6837, 6.947) == ("212.7", "± 6.9")
    assert format_constant(1987.123456, 0.00123) == ("1987.1235", "± 0.0012")
    assert format_constant(0.16001, 0.002) == ("0.1600", "± 0.0020")
    assert format_constant(3.85e13, 4.04e12) == ("3.85e+13", "± 4.0e+12")
    assert format_constant(0.31234, 250.0) == ("0.31", "± 250")
