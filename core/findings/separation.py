"""What separates a project's rows: ranges of coefficients, and baselines simpler than a network."""

from ..analysis.baselines import Baseline, rule_out
from ..analysis.ranges import find_ranges
from ..caching import remember
from ..expressions.curves import name_variables
from ..project import Project
from ..shared_types import Progress, ignore_progress


def find_coefficient_ranges(
    project: Project, family: str, progress: Progress = ignore_progress
) -> dict[str, tuple[float, float]]:
    """The range of each letter in a `family` such as k·y = x³, over the curves that separate the rows."""
    inputs, samples, origin = project.roles.inputs, project.samples, project.origin
    names = name_variables(inputs, [name for name in project.plotted if name in inputs], origin)
    return remember(
        ("ranges", family, samples.digest, inputs, project.plotted, *origin.items()),
        lambda: find_ranges(family, names, inputs, samples, progress),
    )


def find_baselines(project: Project, progress: Progress = ignore_progress) -> tuple[Baseline, ...]:
    inputs, samples = project.roles.inputs, project.samples
    return remember(
        ("baselines", samples.digest, hash(samples.rows.tobytes()), inputs),
        lambda: rule_out(samples, inputs, progress),
    )
