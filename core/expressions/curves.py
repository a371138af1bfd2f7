"""A typed curve: an equation between columns, in table units."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..errors import InputError
from ..shared_types import Array
from .parsing import parse_sides
from .printing import TEXT, Notation, write
from .tree import Expression, Variable, evaluate, find_variables, shifted, substitute, subtract


class Constant(NamedTuple):
    name: str
    value: float = 1.0
    locked: bool = False


@dataclass(frozen=True)
class Curve:
    """The points where `left` equals `right`. Variables are column names. `label` is what was typed.

    A curve that was typed with `constants` keeps its two sides with their names in them as its `form`.
    `color` is its slot in the palette, which it keeps while other curves come and go.
    """

    left: Expression
    right: Expression
    label: str = ""
    form: tuple[Expression, ...] = ()
    constants: tuple[Constant, ...] = ()
    color: int = field(default=0, compare=False)

    @property
    def difference(self) -> Expression:
        """Zero on the curve, and positive above it when it is written y = f(x)."""
        return subtract(self.left, self.right)

    @property
    def columns(self) -> set[str]:
        return find_variables(self.left) | find_variables(self.right)

    def evaluate(self, values: Mapping[str, Array | float]) -> Array:
        """`difference` at the given column values."""
        return evaluate(self.difference, values)

    def write(self, notation: Notation = TEXT) -> str:
        return f"{write(self.left, notation)} = {write(self.right, notation)}"

    def frozen(self) -> "Curve":
        """With its constants at their present values for good."""
        return replace(self, form=(), constants=())

    def substitute(self, replacements: Mapping[str, Expression]) -> "Curve":
        """The result is `frozen`."""
        left, right = (substitute(side, replacements) for side in (self.left, self.right))
        return replace(self.frozen(), left=left, right=right)

    def renamed(self, old: str, new: str) -> "Curve":
        """With a column renamed. If a constant has that name, the result is `frozen`."""
        names = {old: Variable(new)}
        curve = self.substitute(names)
        if self.constants and all(constant.name != new for constant in self.constants):
            form = tuple(substitute(side, names) for side in self.form)
            curve = replace(curve, form=form, constants=self.constants)
        label = " = ".join(map(write, curve.form or (curve.left, curve.right)))
        return replace(curve, label=label) if old in self.label else curve


def name_variables(
    columns: Sequence[str], axes: Sequence[str], origin: Mapping[str, float] | None = None
) -> dict[str, Expression]:
    """What each name in typed text stands for.

    A column name means that column, even if it is `x`. Otherwise `x` and `y` are the `axes`, measured
    from `origin`.
    """
    names: dict[str, Expression] = {name: Variable(name) for name in columns}
    for letter, axis in zip("xy", axes, strict=False):
        if letter not in names and letter.upper() not in names:
            names[letter] = shifted(axis, (origin or {}).get(axis, 0.0))
    return names


def parse_curve(
    text: str,
    columns: Sequence[str],
    axes: Sequence[str],
    origin: Mapping[str, float] | None = None,
    subject: str | None = None,
    more_names: Mapping[str, Expression] | None = None,
) -> Curve:
    """Read an equation. Text with no equals sign, or after "f(x) =", gives `subject`, or else y."""
    names = {**name_variables(columns, axes, origin), **(more_names or {})}
    # Blanking the prefix keeps the positions in error messages right.
    sides = parse_sides(re.sub(r"^\s*f\s*\(\s*x\s*\)\s*=", lambda found: " " * found.end(), text), names)
    vertical = subject or axes[-1]
    if len(sides) == 1:
        if vertical in find_variables(sides[0]):
            raise InputError(f"{text.strip()} needs an equals sign, as in x² + y² = 25.")
        y = names.get("y")
        sides = (y if y and find_variables(y) == {vertical} else Variable(vertical), sides[0])
    curve = Curve(sides[0], sides[1], " ".join(text.split()))
    if not curve.columns:
        raise InputError("A curve needs at least one column in it, as in y = 3 or x = 3.")
    return curve
