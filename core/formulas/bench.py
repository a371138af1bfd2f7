"""What all the formulas of one model share: their variables, the points to work on, and the final check."""

from collections.abc import Mapping
from dataclasses import replace

from ..expressions.tree import Call, Expression, Number, Variable, evaluate
from ..models.model import Model
from ..models.network import Network
from ..models.predictor import Predictor
from ..shared_types import Array
from .formatting import Formula
from .polynomials import collapse
from .probes import Probes, Space, lay_probes
from .sketches import Sketch


class Bench:
    """`scores` are the model's own, multiplied out, and empty if it has no such form.

    `points` are the `working` probes in the variables of `space`. Formulas are fitted and rounded on those,
    and then checked on other points, the `checking` probes.
    """

    def __init__(self, model: Predictor, rows: Probes, origin: Mapping[str, float]) -> None:
        self.model, self.rows = model, rows
        self.is_formula = isinstance(model, Model) and not isinstance(model, Network)
        space = Space.around(model.inputs, model.encoder.fill(rows.columns.T).T, origin)
        extras: list[Expression] = [
            e for e in model.encoder.expressions(model.inputs) if not isinstance(e, Variable)
        ]
        found = None
        if isinstance(model, Network):
            found, extras = collapse(model, (space.middle + space.origin).tolist()), [*extras, *model.derived]
        self.space = replace(space, extras=tuple(found[1] if found else extras))
        self.scores = [Sketch.of(score, self.space.middle) for score in found[0]] if found else []
        self.working, self.checking = lay_probes(model, rows, self.space, whole_box=bool(self.scores))
        self.points = self.space.place(self.working.columns)
        self.named = dict(zip(model.inputs, self.checking.columns, strict=True))

    def evaluate(self, expression: Expression) -> Array:
        """The value at the checking probes. A long polynomial repeats its powers, so each is raised once."""
        values = dict(self.named)
        names: dict[Expression, Variable] = {}

        def share(part: Expression) -> Expression:
            match part:
                case Call("power", (_, Number(exponent))) if exponent % 1 == 0:
                    if part not in names:
                        # Column names are stripped, so a leading space keeps this name apart from them.
                        names[part] = Variable(f" {len(names)}")
                        values[names[part].name] = evaluate(part, self.named)
                    return names[part]
                case Call(operation, arguments):
                    return Call(operation, tuple(map(share, arguments)))
            return part

        return evaluate(share(expression), values)

    def check(self, formula: Formula, chosen: int | None, values: Array | None = None) -> Formula:
        """Measure `formula`, as printed, for the class `chosen` or for the number."""
        values = self.evaluate(formula.expression) if values is None else values
        agreement, differing = self.checking.compare(values, chosen)
        return replace(formula, agreement=agreement, differing=differing)
