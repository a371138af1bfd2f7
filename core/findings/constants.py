"""The constants of a formula model or of a reference curve: their values, standard errors and band."""

import math
from collections.abc import Iterable
from dataclasses import replace

from ..caching import remember
from ..errors import InputError
from ..expressions.curves import Curve
from ..fitting.uncertainty import Uncertainty, estimate_uncertainty
from ..models.formula import FormulaModel
from ..optimizing import settings_for
from ..project import Project
from ..tables.reading import parse_typed_number

_ERROR_DIGITS = 2
_USUAL_DIGITS, _MOST_DIGITS = 6, 12


def parse_starts(texts: Iterable[str]) -> dict[str, float]:
    """Starting values that are typed as a=500."""
    starts = {}
    for text in texts:
        name, _, value = text.partition("=")
        if not name.strip() or not value.strip():
            raise InputError(f"Write a starting value as a=500, not as {text!r}.")
        starts[name.strip()] = parse_typed_number(value)
    return starts


def get_formula_model(project: Project) -> FormulaModel | None:
    """The model without any bumps, if it is a formula."""
    model = project.ungrown.model
    return model if isinstance(model, FormulaModel) else None


def find_uncertainty(project: Project, curve: Curve | None = None) -> Uncertainty | None:
    """That of the constants of `curve`, or else of the model. None unless they are those of a fit."""
    if curve is not None and curve.constants:
        model = project.curve_fitter.build_model(curve)
        samples = project.curve_fitter.select_rows(model)
    elif curve is None and project.is_fitted and (own := get_formula_model(project)):
        model, samples = own, project.split[0]
        if project.bumps:  # The rows under them aren't the formula's to fit.
            samples = samples.take(~project.table.forcing[samples.rows])
    else:
        return None
    relative = (settings_for(project) if curve is None else project.settings).relative
    return remember(
        ("uncertainty", model.digest, samples.digest, relative),
        lambda: estimate_uncertainty(model, samples, relative=relative),
    )


def list_constants(project: Project) -> dict[str, dict[str, float | None]]:
    """The `value` and `standard_error` of each constant, if the model is a formula."""
    if not (model := get_formula_model(project)):
        return {}
    uncertainty = find_uncertainty(project)
    errors = uncertainty.standard_errors if uncertainty else {}
    return {
        name: {"value": value, "standard_error": errors.get(name)} for name, value in model.values.items()
    }


def format_constant(value: float, error: float | None) -> tuple[str, str]:
    """A value to the digits that its standard error leaves meaningful, and that error or nothing."""
    if not error or not value:
        return f"{value:.{_USUAL_DIGITS}g}", "" if error is None else f"± {error:.{_ERROR_DIGITS}g}"
    digits = math.floor(math.log10(abs(value))) - math.floor(math.log10(error)) + _ERROR_DIGITS
    digits = min(max(digits, _ERROR_DIGITS), _MOST_DIGITS)
    return _write_digits(value, digits), f"± {_write_digits(error, _ERROR_DIGITS)}"


def _write_digits(value: float, digits: int) -> str:
    """With its trailing zeros, and with an exponent only if it is very large or small."""
    rounded = float(f"{value:.{digits}g}")
    if 10 ** (digits - 1) <= abs(rounded) < 10**_USUAL_DIGITS:
        return f"{rounded:.0f}"
    return f"{rounded:#.{digits}g}".removesuffix(".")


def explain_missing_errors(uncertainty: Uncertainty | None) -> list[str]:
    """Why some free constants have no standard error."""
    if uncertainty is None:
        return []
    pairs = zip(uncertainty.standard_errors.items(), uncertainty.model.locked, strict=True)
    if not (loose := [name for (name, error), is_locked in pairs if error is None and not is_locked]):
        return []
    return [
        uncertainty.obstacle
        or f"The rows don't pin down {', '.join(loose)}. Lock one, or simplify the formula."
    ]


def describe_constants(project: Project) -> list[str]:
    """A line for each constant of a typed formula, as value ± standard error."""
    lines = [
        f"{name} = {' '.join(format_constant(constant['value'] or 0.0, constant['standard_error']))}".strip()
        for name, constant in list_constants(project).items()
    ]
    return [*lines, *explain_missing_errors(find_uncertainty(project))]


def set_constant(project: Project, curve: Curve | None, name: str, value: float, *, locked: bool) -> Project:
    """Set a constant of `curve`, or else of the model. The free ones are then fitted again."""
    if curve is None:
        project = project.ungrown
        if name not in (names := project.model.parameter_names()):
            return project
        model = project.model.with_parameter(names.index(name), value, locked=locked)
        return replace(project.with_structure(model), refits=True, outcome=None)
    constants = (c._replace(value=value, locked=locked) if c.name == name else c for c in curve.constants)
    fitted = project.curve_fitter.fit(replace(curve, constants=tuple(constants)))
    return replace(project, curves=tuple(fitted if other == curve else other for other in project.curves))
