"""Reference curves with constants, such as y = a·exp(-b·x): each is a formula model of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..expressions.curves import Constant, Curve, name_variables, parse_curve
from ..expressions.tree import Number, Variable, call
from ..fitting.driver import fit
from ..fitting.settings import Settings
from ..models.formula import FormulaModel, find_bare_variables, put_numbers
from ..models.typed_formula import STEEPNESS, build_formula, find_constants, find_tests
from ..tables.encoding import Encoder
from ..tables.roles import Roles
from ..tables.samples import Samples


@dataclass(frozen=True)
class CurveFitter:
    """Fits curves to `samples`."""

    roles: Roles
    encoder: Encoder
    samples: Samples
    settings: Settings

    def parse(
        self, text: str, axes: Sequence[str], origin: Mapping[str, float], columns: Sequence[str]
    ) -> Curve:
        """Read and fit a curve, in which each word that is none of the table's `columns` is a constant."""
        roles, own = self.roles, (*self.roles.inputs, self.roles.target)
        tests = find_tests(text, roles.inputs, self.encoder)
        words = find_constants(text, {**name_variables(own, axes, origin), **tests}, columns)
        subject = roles.target if roles.kind == "number" else axes[1]
        curve = parse_curve(
            text, own, axes, origin, subject, {**tests, **{word: Variable(word) for word in words}}
        )
        constants = tuple(Constant(word) for word in words if word in curve.columns)
        return self.fit(replace(curve, form=(curve.left, curve.right), constants=constants))

    def build_model(self, curve: Curve) -> FormulaModel:
        """The model that `curve` is, with its constants at their present values."""
        names = [constant.name for constant in curve.constants if constant.name != STEEPNESS]
        model = build_formula(curve.form, names, self.roles.inputs, self.roles.target, self.samples.classes)
        known = {constant.name: constant for constant in curve.constants}
        constants = [known.get(name, Constant(name)) for name in model.constants]
        values, locked = np.array([c.value for c in constants]), np.array([c.locked for c in constants], bool)
        return replace(model, parameters=values, locked=locked).with_encoder(self.encoder)

    def select_rows(self, model: FormulaModel) -> Samples:
        """The samples that aren't blank in a column that `model` needs."""
        needed = np.isin(model.inputs, list(find_bare_variables(model.formulas[0])))
        return self.samples.take(np.flatnonzero(~np.isnan(self.samples.inputs[:, needed]).any(axis=1)))

    def fit(self, curve: Curve, *, fresh: bool = True) -> Curve:
        """`curve` with its free constants fitted, afresh or on from their present values."""
        model = self.build_model(curve)
        settings = Settings(seed=self.settings.seed, relative=self.settings.relative)
        model = model.with_parameters(
            fit(model, self.select_rows(model), settings, fresh=fresh).model.parameters
        )
        height, score = Variable(self.roles.target), model.expressions()[0]
        if STEEPNESS in model.constants:
            left, right = (put_numbers(side, model.values) for side in curve.form)
        elif not model.classes:
            left, right = height, score
        else:
            left, right = (height, call("sigmoid", score)) if len(model.inputs) == 1 else (score, Number(0.0))
        constants = map(Constant, model.constants, model.parameters.tolist(), model.locked.tolist())
        return replace(curve, left=left, right=right, constants=tuple(constants))

    def follow(self, curve: Curve) -> Curve:
        """`curve` after a change to the rows. One that they no longer suit stays where it was."""
        try:
            return self.fit(curve, fresh=False) if curve.constants else curve
        except InputError:
            return curve
