"""The built-in examples, as projects that are ready to be optimized."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from .project import Project
from .tables.generators import generate_function, generate_shape, generate_sides
from .tables.reading import read_table
from .tables.roles import Roles
from .tables.table import Table

_DATA = Path(__file__).parent.parent / "data"
_RECONSTRUCTED = "The rows are a reconstruction of the table in Darren Lott's CT scan article."


@dataclass(frozen=True)
class Recipe:
    """The knobs of a generated example. `text` is the typed curve or function, where it takes one."""

    size: int = 200
    noise: float = 0.0
    seed: int = 0
    text: str = ""


@dataclass(frozen=True)
class Example:
    """`recipe` holds the default knobs, or is None for a fixed table."""

    title: str
    about: str
    make: Callable[[Recipe], Project]
    recipe: Recipe | None = None


@cache
def _read(name: str) -> Table:
    table = read_table((_DATA / f"{name}.csv").read_bytes()).table
    return replace(table, lines=0 * table.lines)


def _article(rows: int, design: str, curve: str | None, recipe: Recipe) -> Project:
    roles = Roles(("Pounds", "Inches"), "Sex", "classes", ("M", "F"), "Name")
    project = Project.start(
        _read("cubic_challenge").take(slice(rows)), roles, design, aim="exact", center=(144, 66)
    )
    project = replace(project, centered_axes=True)
    return project.with_curve(curve) if curve else project


def _gate(name: str, design: str, recipe: Recipe) -> Project:
    roles = Roles(("a", "b"), name.upper(), "classes", ("0", "1"))
    return Project.start(_read(name), roles, design, aim="exact", center=(0, 0))


def _numbers(name: str, design: str, recipe: Recipe) -> Project:
    table = _read(name)
    *inputs, target = (column.name for column in table.columns if column.is_numeric)
    label = None if table.columns[0].is_numeric else table.names[0]
    return Project.start(
        table,
        Roles(tuple(inputs), target, "number", name=label),
        design,
        aim="exact",
        center=[0] * len(inputs),
    )


def _iris(recipe: Recipe) -> Project:
    table = _read("iris")
    return Project.start(table, Roles(table.names[:4], "Species", "classes")).with_telling_axes()


def _generated(table: Table, design: str, recipe: Recipe, classes: tuple[str, ...]) -> Project:
    *inputs, target = table.names
    roles = Roles(tuple(inputs), target, "classes" if classes else "number", classes)
    aim = "general" if recipe.noise else "exact"
    project = Project.start(table, roles, design, aim=aim, center=[0] * len(inputs))  # type: ignore[arg-type]
    return project.with_curve(recipe.text) if recipe.text else project


def _shape(shape: str, design: str, recipe: Recipe) -> Project:
    return _generated(
        generate_shape(shape, recipe.size, recipe.noise, recipe.seed), design, recipe, ("B", "A")
    )


def _sides(recipe: Recipe) -> Project:
    table = generate_sides(recipe.text, recipe.size, recipe.noise, recipe.seed)
    return _generated(table, "8:tanh", recipe, ("below", "above"))


def _function(recipe: Recipe) -> Project:
    return _generated(
        generate_function(recipe.text, recipe.size, recipe.noise, recipe.seed), "8:tanh", recipe, ()
    )


EXAMPLES = {
    "cubic": Example(
        "CT scan: a cubic (16 rows)", _RECONSTRUCTED, partial(_article, 16, "cubic", "y = 0.008x³")
    ),
    "line": Example(
        "CT scan: a line (10 rows)", _RECONSTRUCTED, partial(_article, 10, "sigmoid", "y = x + 1")
    ),
    "start": Example("CT scan: the start (6 rows)", _RECONSTRUCTED, partial(_article, 6, "sigmoid", None)),
    "blobs": Example(
        "Blobs", "Two clouds. One neuron is enough.", partial(_shape, "blobs", "line"), Recipe()
    ),
    "circle": Example("Circle", "One class inside another.", partial(_shape, "circle", "8:tanh"), Recipe()),
    "quadrants": Example(
        "XOR quadrants", "Opposite corners match.", partial(_shape, "quadrants", "8:tanh"), Recipe()
    ),
    "moons": Example(
        "Moons", "Two arcs that interlock.", partial(_shape, "moons", "8:tanh"), Recipe(noise=0.4)
    ),
    "spirals": Example(
        "Spirals", "No short formula fits these.", partial(_shape, "spirals", "8,8:tanh"), Recipe(500)
    ),
    "sides": Example("Above and below a curve", "Type any curve.", _sides, Recipe(text="y = 3sin(x/2)")),
    "and": Example("AND gate", "One neuron can do it.", partial(_gate, "and", "line")),
    "or": Example("OR gate", "One neuron can do it.", partial(_gate, "or", "line")),
    "xor": Example("XOR gate", "It takes a hidden layer.", partial(_gate, "xor", "2:tanh")),
    "three_x": Example("y = 3x", "One input and a numeric target.", partial(_numbers, "three_x", "line")),
    "function": Example(
        "Samples of a function", "Type any function.", _function, Recipe(40, text="y = sin(x) + x/3")
    ),
    "squares": Example(
        "x² + y²", "A power sum learns its exponents.", partial(_numbers, "sum_of_squares", "power:2")
    ),
    "planets": Example(
        "The planets", "Distance in AU, period in years.", partial(_numbers, "planets", "power:1")
    ),
    "iris": Example(
        "Iris flowers", "Three species, measured by Anderson and published by Fisher (1936).", _iris
    ),
}


def load_example(name: str, recipe: Recipe | None = None) -> Project:
    example = EXAMPLES[name]
    return replace(example.make(recipe or example.recipe or Recipe()), title=example.title)
