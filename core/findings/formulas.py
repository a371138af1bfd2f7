"""A project's formulas as a choice: each can be looked at, exported, or made the model."""

import textwrap
from dataclasses import dataclass, replace
from typing import Any, Self

from ..expressions.printing import PYTHON, with_names, write
from ..formulas.exporting import Exporter
from ..formulas.formatting import Formula
from ..formulas.programs import build_as_printed, build_trainable
from ..formulas.readout import Readout, format_agreement
from ..formulas.trimming import Trimming, trim
from ..models.formula import FormulaModel
from ..optimizing import settings_for
from ..project import Project
from ..reports import count
from ..shared_types import Progress, ignore_progress


def build_exporter(project: Project, readout: Readout | None = None) -> Exporter:
    """For the formulas of `readout`, or else for the whole model."""
    slice_at = dict(zip(project.columns, project.view().anchor, strict=True))
    return Exporter(project.model, project.roles, project.table, readout, project.plotted, slice_at)


@dataclass(frozen=True, eq=False, repr=False)
class FormulaChoice:
    """One of a project's formulas. With more than two classes it has a rule for each."""

    project: Project
    readout: Readout

    @property
    def parts(self) -> list[Formula]:
        return [rule.formula for rule in self.readout.rules if rule.formula]

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.parts)

    @property
    def latex(self) -> str:
        return self.export("latex")

    @property
    def expressions(self) -> dict[str, str]:
        """Each rule's Python expression over x1, x2 and so on, by its class or by the target's name."""
        inputs = self.project.roles.inputs
        notation = with_names(PYTHON, {name: f"x{number}" for number, name in enumerate(inputs, start=1)})
        return {
            rule.label: write(rule.formula.expression, notation)
            for rule in self.readout.rules
            if rule.formula
        }

    @property
    def expression(self) -> str | None:
        """The prediction, or a score that is positive for the second of two classes. None for more."""
        return next(iter(self.expressions.values()), None) if len(self.readout.rules) == 1 else None

    @property
    def terms(self) -> int:
        """Of the longest rule."""
        return max((part.terms for part in self.parts), default=0)

    @property
    def error(self) -> float | None:
        """On rows left out of its fit: the RMS error, or the share that is wrong by the worst rule.

        None with too few rows.
        """
        return max((part.error for part in self.parts if part.error is not None), default=None)

    @property
    def agreement(self) -> float:
        """With the model: R², or the share of points on and near the rows that get the same class."""
        return self.readout.agreement

    @property
    def python(self) -> str:
        return self.export("python")

    @property
    def excel(self) -> str:
        return self.export("excel")

    @property
    def desmos(self) -> str:
        return self.export("desmos")

    def export(self, notation: str, *, score: bool = False, semicolons: bool = False) -> str:
        """As latex, python, excel or desmos. The two options are for Excel."""
        return (
            build_exporter(self.project, self.readout)
            .write(notation, score=score, semicolons=semicolons)
            .text
        )

    def list_all(self) -> list[Self]:
        """This and its rivals, shortest first."""
        rules = self.readout.rules
        if len(rules) == 1:
            readouts = [self.readout.choosing(formula) for formula in rules[0].choices]
        else:
            sizes = sorted({formula.terms for rule in rules for formula in rule.choices})
            readouts = [self.readout.within(size) for size in sizes]
        choices = {choice.text: choice for choice in (*(replace(self, readout=r) for r in readouts), self)}
        return sorted(
            (choice for choice in choices.values() if choice.parts), key=lambda choice: choice.terms
        )

    def describe(self) -> str:
        """Its size, error and agreement."""
        is_number, facts = not self.project.model.classes, [count(self.terms, "term")]
        if self.error is not None:
            facts.append(f"error {format_error(self.error, is_number=is_number)}")
        return " · ".join([*facts, f"agreement {format_agreement(self.agreement, is_number=is_number)}"])

    def abridge(self, width: int) -> str:
        """The start of its longest rule."""
        return textwrap.shorten(max(self.parts, key=lambda part: part.terms).text, width, placeholder=" …")

    def summarize(self) -> dict[str, Any]:
        names = ("text", "expression", "expressions", "terms", "error", "agreement")
        return {name: getattr(self, name) for name in names}

    def build_model(self) -> FormulaModel:
        """A model that answers exactly as it is printed."""
        return build_as_printed(self.readout, self.project.model, self.project.roles)

    def adopt(self) -> Project:
        """The project with this as its model, whose numbers are then due to be fitted to the rows."""
        project = self.project
        model = build_trainable(self.readout, project.model, project.roles, project.samples.inputs)
        return project.with_formula(model)

    def __repr__(self) -> str:
        return f"{self.text}  ({self.describe()})"

    def _repr_latex_(self) -> str:
        return f"$${self.latex}$$"


def format_error(error: float, *, is_number: bool) -> str:
    return f"{float(f'{error:.3g}'):g}" if is_number else f"{error:.1%}"


def trim_project(project: Project, progress: Progress = ignore_progress) -> tuple[Project, Trimming]:
    """Without what its fit doesn't need."""
    # Only a network holds its bumps as parts of its own. Those of other models are grown again afterwards.
    base = replace(project.ungrown, outcome=None) if project.growth and project.growth.base else project
    trimming = trim(base.model, project.split[0], settings_for(project), progress)
    return base.with_structure(trimming.model) if trimming.removed else project, trimming
