"""Everything a person has made. It is immutable: each edit returns a new project."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from . import limits
from .analysis.curve_fits import CurveFitter
from .challenges.challenge import Challenge
from .errors import InputError
from .expressions.curves import Curve, name_variables, parse_curve
from .expressions.parsing import UnknownNameError, parse_expression
from .expressions.tree import Expression, Variable, find_variables, substitute
from .fitting.selection.model_selection import Aim, AimSetting, Selection
from .fitting.settings import Settings
from .fitting.stopping import Stop
from .models.designs import build_model
from .models.editing import with_classes, with_derived
from .models.formula import FormulaModel, find_bare_variables
from .models.graph import BIAS
from .models.model import Model
from .models.network import Network
from .models.power_sum import PowerSum
from .models.typed_formula import find_tests, is_typed, parse_formula, rewrite_design
from .scanning.view import View
from .shared_types import Array
from .tables.encoding import Encoder, Encoding
from .tables.roles import Roles, fit_encoder, name_rows, select_samples
from .tables.samples import Samples
from .tables.table import Cell, Table

SEARCHES = ("auto", "power")
"""Designs that stand for a search: among all designs, or for a power sum's number of terms."""

_FEW_VALUES = 10
_SELECTED: WeakKeyDictionary[Table, tuple[Roles, Encoder, Samples]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Outcome:
    """How the present weights came about. `digest` is that of the rows that they were fitted to."""

    stop: Stop
    explanation: str
    digest: str


@dataclass(frozen=True)
class Growth:
    """The `bumps` that were added to meet placed rows. `base` is the model before, unless it is a network."""

    bumps: tuple[Expression, ...]
    base: Model | None = None


@dataclass(frozen=True, eq=False)
class Project:
    """`center` maps each input to its pinned center. With `centered_axes`, typed x and y start there.

    `design` is what the person chose, and `model` may since have been edited by hand. `choice` is the last
    search for a design or penalty. `held_out` is the share of rows kept from training. `axes` names the two
    plotted inputs, and `slice_at` fixes any of the others, which otherwise sit at their medians.

    A `pinned` design never grows. `pretrained` weights came from elsewhere, and a refit keeps them.
    `handout` is the project as it was when its `challenge` was set, by which answers are marked.
    """

    title: str
    table: Table
    roles: Roles
    center: Mapping[str, float]
    model: Model
    design: str
    aim: AimSetting
    settings: Settings = field(default_factory=Settings)
    curves: tuple[Curve, ...] = ()
    centered_axes: bool = False
    refits: bool = True
    outcome: Outcome | None = None
    choice: Selection | None = None
    held_out: float = 0.0
    axes: tuple[str, ...] = ()
    slice_at: Mapping[str, float] = field(default_factory=dict)
    challenge: Challenge | None = None
    pinned: bool = False
    pretrained: bool = False
    growth: Growth | None = None
    handout: "Project | None" = None

    @classmethod
    def start(
        cls,
        table: Table,
        roles: Roles,
        design: str = "auto",
        *,
        title: str = "My table",
        aim: AimSetting | None = None,
        center: Sequence[float] | None = None,
    ) -> "Project":
        """A project that is ready to be optimized."""
        roles = roles.checked_against(table)
        encoder = fit_encoder(table, roles)
        samples = select_samples(table, roles, encoder)
        center = _round_means(samples.inputs, encoder) if center is None else list(map(float, center))
        if len(center) != len(roles.inputs) or not all(abs(c) <= limits.LARGEST_NUMBER for c in center):
            raise InputError(f"The center needs one finite number for each input: {', '.join(roles.inputs)}.")
        design = _tidy(design)
        model = _build(design, table, roles, center, (), encoder)
        return cls(
            title, table, roles, dict(zip(roles.inputs, center, strict=True)), model, design, aim or "auto"
        )

    @cached_property
    def samples(self) -> Samples:
        """Every row that can be trained on."""
        # Most edits leave the table alone, and their projects then share one copy.
        known, key = _SELECTED.get(self.table), (self.roles, self.model.encoder)
        if known is None or known[:2] != key:
            known = _SELECTED[self.table] = (*key, select_samples(self.table, *key))
        return known[2]

    @cached_property
    def split(self) -> tuple[Samples, Samples]:
        """The training rows and the held-out rows. A row placed to force the boundary always trains."""
        samples = self.samples
        if not self.held_out:
            return samples, samples.take(np.arange(0))
        held = samples.take(~self.table.forcing[samples.rows]).split(self.held_out, self.settings.seed)[1]
        return samples.take(~np.isin(samples.rows, held.rows)), held

    @property
    def is_stale(self) -> bool:
        """Whether the weights were optimized for other rows than these."""
        return self.outcome is not None and self.outcome.digest != self.split[0].digest

    @property
    def is_fitted(self) -> bool:
        """Whether the weights come from a run on these rows that went to its end, with none set by hand."""
        has_ended = self.outcome is not None and self.outcome.stop not in ("stopped", "diverged")
        return has_ended and self.refits and not self.is_stale

    @property
    def is_due(self) -> bool:
        """Whether an automatic refit should run."""
        return self.refits and (self.outcome is None or self.is_stale)

    @property
    def chosen_design(self) -> str:
        """`design`, or what its search came to."""
        if self.design in SEARCHES and isinstance(model := self.ungrown.model, PowerSum):
            return f"power:{len(model.terms)}"
        if self.design == "auto":
            return self.choice.chosen.design if self.choice else "line"
        return self.design

    @property
    def chosen_aim(self) -> Aim:
        """`aim`, or what its search came to. Until rows have shown noise, every one is fitted."""
        if self.aim != "auto":
            return self.aim
        return self.choice.aim if self.choice else "exact"

    @property
    def derived(self) -> tuple[Expression, ...]:
        """The inputs that the person derived."""
        if not isinstance(model := self.model, Network):
            return ()
        pairs = zip(model.derived, model.graph.nodes[len(model.owners) :], strict=False)
        return tuple(
            formula for formula, node in pairs if not node.is_automatic and formula not in self.bumps
        )

    @property
    def can_grow(self) -> bool:
        return not self.pinned and self.challenge is None and self.settings.optimizer == "auto"

    @property
    def bumps(self) -> tuple[Expression, ...]:
        return self.growth.bumps if self.growth else ()

    @property
    def ungrown(self) -> "Project":
        """Without the bumps. Edits to a grown network stay."""
        if self.growth is None:
            return self
        model, base = self.model, self.growth.base
        if isinstance(model, Network):
            model = with_derived(model, [formula for formula in model.derived if formula not in self.bumps])
        elif base:
            model = replace(base.with_encoder(model.encoder), threshold=model.threshold)
        return replace(self, model=model, growth=None)

    @property
    def columns(self) -> tuple[str, ...]:
        """What a curve can name: the inputs, then a numeric target or the output of a lone input."""
        has_height = self.roles.kind == "number" or len(self.roles.inputs) == 1
        return (*self.roles.inputs, self.roles.target) if has_height else self.roles.inputs

    @cached_property
    def coordinates(self) -> Array:
        """The samples' values in `columns`, with blanks filled in."""
        inputs = self.model.encoder.fill(self.samples.inputs)
        return np.column_stack([inputs, self.samples.targets])[:, : len(self.columns)]

    @property
    def plotted(self) -> tuple[str, str]:
        """The columns on the horizontal and vertical axes."""
        first, second, *_ = self.axes or self.columns
        return first, second

    @property
    def has_boundary(self) -> bool:
        """Whether the plot shows regions of classes, and not a curve or a surface."""
        return self.roles.kind == "classes" and len(self.roles.inputs) > 1

    @property
    def origin(self) -> Mapping[str, float]:
        """Where typed x and y are measured from."""
        return self.center if self.centered_axes else {}

    def view(self, margin: float = 0.08) -> View:
        """The rows' bounding box on the plotted axes, with a margin, in the chosen slice."""
        first, second = map(self.columns.index, self.plotted)
        view = View.around(self.coordinates, (first, second), margin)
        encoder = self.model.encoder
        # Each category has a band of width 1 around its index.
        x, y = (
            (-0.5, max(len(encoder[axis].categories), 1) - 0.5) if encoder[axis].is_category else span
            for axis, span in zip(view.axes, (view.x, view.y), strict=True)
        )
        typical = view.anchor if encoder.is_plain else encoder.find_typical(self.coordinates).tolist()
        return replace(view, x=x, y=y, anchor=tuple(map(self.slice_at.get, self.columns, typical)))

    def get_encoding(self, name: str) -> Encoding:
        """How an input, or the target, appears along an axis."""
        if name in self.roles.inputs:
            return self.model.encoder[self.roles.inputs.index(name)]
        order = self.table[name].date_order if self.roles.kind == "number" else None
        return Encoding("date", date_order=order) if order else Encoding()

    def name_rows(self, rows: Array | Sequence[int]) -> list[str]:
        return name_rows(self.table, self.roles, np.asarray(rows, int))

    def with_telling_axes(self) -> "Project":
        """Of many inputs, plot the two that say most about the target."""
        if len(self.roles.inputs) < 3:
            return self
        best, *others = np.argsort(-self.samples.measure_relevance(), kind="stable").tolist()
        # Two columns with only a few values each would pile all the rows on a few spots.
        is_fine = [len(np.unique(values)) > _FEW_VALUES for values in self.coordinates.T]
        first, second = sorted((best, next((at for at in others if is_fine[best] or is_fine[at]), others[0])))
        return replace(self, axes=(self.roles.inputs[first], self.roles.inputs[second]))

    def with_table(self, table: Table) -> "Project":
        project = replace(self, table=table).with_roles(self.roles)
        if any(curve.constants for curve in project.curves):
            return replace(project, curves=tuple(map(project.curve_fitter.follow, project.curves)))
        return project

    def with_rows(self, rows: Sequence[Mapping[str, Cell]]) -> "Project":
        """Add rows that are meant to force the boundary."""
        return self.with_table(self.table.with_rows(rows, forcing=True))

    def without_rows(self, rows: Iterable[int]) -> "Project":
        return self.with_table(self.table.without_rows(rows))

    def with_roles(self, roles: Roles) -> "Project":
        """The model starts anew only if it no longer fits the roles. Curves on lost columns are dropped."""
        old, roles = self.roles, roles.checked_against(self.table)
        # Categories keep their indices for as long as the inputs stay as they are.
        is_same_input = roles.inputs == old.inputs and all(
            self.table[name].is_numeric != self.model.encoder[at].is_category
            for at, name in enumerate(old.inputs)
        )
        encoder = fit_encoder(self.table, roles, self.model.encoder if is_same_input else None)
        if is_same_input and self.pretrained:
            encoder = self.model.encoder  # Regrouping its categories would change its answers.
        model = (
            self.model.with_encoder(encoder)
            if is_same_input
            else _build("line", self.table, roles, None, (), encoder)
        )
        project = replace(self, roles=roles, model=model)
        same_columns = is_same_input and (roles.target, roles.kind) == (old.target, old.kind)
        challenge = self.challenge if same_columns else None
        if challenge and not (roles.classes == old.classes and challenge.is_intact(project.samples)):
            raise InputError(
                "During a challenge, the starting rows and the classes are fixed. "
                "To change them, end it on the Challenge page."
            )
        if (
            same_columns
            and roles.classes[: len(old.classes)] == old.classes
            and _count_classes(roles) == self.model.classes
        ):
            return project
        shared = [label for label in roles.classes if label in old.classes]
        if same_columns and self.design not in SEARCHES and shared == sorted(shared, key=old.classes.index):
            return project._with_classes_since(old.classes)
        means = _round_means(project.samples.inputs, encoder)
        center = {name: self.center.get(name, mean) for name, mean in zip(roles.inputs, means, strict=True)}
        derived = tuple(formula for formula in self.derived if find_variables(formula) <= set(roles.inputs))
        curves = (c for c in self.curves if c.columns <= set(project.columns))
        project = replace(project, center=center, curves=tuple(c.frozen() for c in curves))
        if not same_columns:
            project = replace(
                project, axes=(), slice_at={}, challenge=None, settings=Settings(seed=self.settings.seed)
            )
        try:
            return project.with_design("auto" if self.design == "formula" else self.design, derived)
        except InputError:
            return project.with_design("auto", derived)

    def _with_classes_since(self, old: tuple[str, ...]) -> "Project":
        """A class came or went, perhaps by a slip of the finger. The design and all hand work stay."""
        model, classes = self.model, self.roles.classes
        if isinstance(model, Network):
            model = with_classes(model, [old.index(label) if label in old else None for label in classes])
        elif _count_classes(self.roles) != model.classes:
            raise InputError(
                f"This model takes {model.classes} classes, and that would make {len(classes)}: "
                f"{', '.join(classes)}. Choose a network design first."
            )
        return replace(self, model=model, outcome=None, choice=None)

    def with_design(self, design: str, derived: Sequence[Expression] | None = None) -> "Project":
        design = _tidy(design)
        derived = self.derived if derived is None else derived
        encoder = fit_encoder(self.table, self.roles, self.model.encoder)
        model = _build(design, self.table, self.roles, list(self.center.values()), derived, encoder)
        return self._restarted(design, model)

    def _restarted(self, design: str, model: Model) -> "Project":
        model = replace(model, threshold=self.model.threshold if model.classes == 2 else 0.5)
        project = replace(self, design=design, model=model, growth=None, pretrained=False)
        return replace(project, refits=True, outcome=None, choice=None)

    def with_formula(self, model: FormulaModel) -> "Project":
        """Make a formula that was found the model. Later fits keep its form, and move its constants."""
        model = model.with_encoder(fit_encoder(self.table, self.roles, self.model.encoder))
        return self._restarted("formula", model)

    def with_starts(self, starts: Mapping[str, float]) -> "Project":
        """Starting values for the constants of a typed formula."""
        if not isinstance(model := self.ungrown.model, FormulaModel):
            raise InputError('Starting values need a typed formula as the design, such as "y = a*x + b".')
        return self._restarted(self.design, model.with_starts(starts))

    def with_threshold(self, threshold: float) -> "Project":
        """Predict the second class wherever its probability is above `threshold`."""
        if self.model.classes != 2 or self.model.has_step_output:
            raise InputError("A threshold needs two classes, and a model that gives their probabilities.")
        if not 0 < threshold < 1:
            raise InputError(f"The threshold must lie between 0 and 1, not {threshold:g}.")
        project, old = self.ungrown, self.model.cutoff
        model = replace(project.model, threshold=threshold)
        if not isinstance(model, Network):
            return replace(project, model=model, refits=True, outcome=None)
        bias = model.graph.positions[BIAS, len(model.graph.nodes) - 1]
        shift = (old - model.cutoff) / model.graph.nodes[-1].steepness
        model = model.with_parameter(bias, model.parameters[bias] + shift)
        # Placed rows may now be on the wrong side.
        return replace(project, model=model, outcome=None if self.table.forcing.any() else self.outcome)

    def with_aim(self, aim: AimSetting) -> "Project":
        return replace(self, aim=aim, choice=None, refits=True, outcome=None)

    def with_pinned(self, pinned: bool) -> "Project":
        """A refit follows, if there are placed rows for the model to grow or shrink around."""
        is_affected = self.refits and bool(self.table.forcing.any())
        return replace(self, pinned=pinned, outcome=None if is_affected else self.outcome)

    def with_fit(self, fitted: "Project") -> "Project":
        """Take over what optimizing made of `fitted`, an earlier state of this project."""
        return replace(
            self, model=fitted.model, outcome=fitted.outcome, choice=fitted.choice, growth=fitted.growth
        )

    def with_settings(self, **changes: object) -> "Project":
        return replace(self, settings=replace(self.settings, **changes))  # type: ignore[arg-type]

    def with_held_out(self, share: float) -> "Project":
        if not 0 <= share <= 0.9:
            raise InputError(f"The held-out share must lie between 0 and 0.9, not {share:g}.")
        return replace(self, held_out=share)

    def with_structure(self, model: Model) -> "Project":
        """A model with other links, nodes or locks. Later fits keep them, and search no more."""
        is_kept = isinstance(model, Network)  # Only from a network can the bumps be taken off again.
        return replace(self, model=model, design=self.chosen_design, growth=self.growth if is_kept else None)

    def with_hand_set(self, model: Model) -> "Project":
        """Weights set by hand would be lost at the next refit, so this switches refitting off."""
        return replace(self.with_structure(model), refits=False, outcome=None)

    def with_center(self, center: Sequence[float] | None = None) -> "Project":
        """Move the pinned center, by default to the rows' present mean."""
        center = tuple(_round_means(self.samples.inputs, self.model.encoder) if center is None else center)
        model = self.model
        if isinstance(model, Network):
            model = model.recentered(center) if self.pretrained else replace(model, center=center)
        return replace(
            self, center=dict(zip(self.roles.inputs, center, strict=True)), model=model, outcome=None
        )

    def with_derived(self, text: str) -> "Project":
        """Add an input that is a formula of the others, such as x*y."""
        if not isinstance(self.model, Network) and self.design != "auto":
            raise InputError("Only a network has derived inputs. Choose a network design first.")
        axes = [name for name in self.plotted if name in self.roles.inputs]
        names = name_variables(self.roles.inputs, axes, self.origin)
        formula = parse_expression(text, {**names, **find_tests(text, self.roles.inputs, self.model.encoder)})
        for name in sorted(find_bare_variables(formula)):
            self.get_encoding(name).require_numbers(name)
        if not find_variables(formula):
            raise InputError("A derived input must use at least one input, as in x*y.")
        return self.with_derived_inputs((*self.derived, formula))

    def with_derived_inputs(self, derived: Sequence[Expression]) -> "Project":
        """The rest of the network stays as it is. `auto` chooses its design again."""
        limits.require_at_most(len(self.roles.inputs) + len(derived), limits.INPUTS, "inputs")
        project = self.ungrown
        if self.design == "auto" or not isinstance(project.model, Network):
            project = self.with_design(self.design, derived)
        else:
            project = replace(project, model=with_derived(project.model, derived), outcome=None)
        project.model.require_domain(self.samples)
        return project

    def parse_curve(self, text: str) -> Curve:
        subject = self.roles.target if self.roles.kind == "number" else self.plotted[1]
        return parse_curve(text, self.columns, self.plotted, self.origin, subject)

    @property
    def curve_fitter(self) -> CurveFitter:
        return CurveFitter(self.roles, self.model.encoder, self.split[0], self.settings)

    def with_curve(self, curve: Curve | str) -> "Project":
        """Each word in typed text that isn't a column is a constant, and is fitted to the rows."""
        if isinstance(text := curve, str):
            try:
                curve = self.parse_curve(text)
            except UnknownNameError:
                curve = self.curve_fitter.parse(text, self.plotted, self.origin, self.table.names)
        assert isinstance(curve, Curve)
        others = [other for other in self.curves if (other.left, other.right) != (curve.left, curve.right)]
        limits.require_at_most(len(others) + 1, limits.CURVES, "reference curves")
        # A curve that is typed again keeps its color. A new one takes the first that is free.
        colors = [other.color for other in self.curves if other not in others]
        colors += sorted({*range(limits.CURVES)} - {other.color for other in others})
        return replace(self, curves=(*others, replace(curve, color=colors[0])))

    def with_column_renamed(self, old: str, new: str) -> "Project":
        new = new.strip()
        limits.require_at_most(len(new), limits.CELL_CHARACTERS, "characters")

        def rename(name: str) -> str:
            return new if name == old else name

        roles, challenge, model = self.roles, self.challenge, self.model.renamed(old, new)
        if growth := self.growth:
            bumps = tuple(substitute(bump, {old: Variable(new)}) for bump in growth.bumps)
            growth = Growth(bumps, growth.base and growth.base.renamed(old, new))
        return replace(
            self,
            table=self.table.with_column(old, replace(self.table[old], name=new)),
            roles=roles.renamed(old, new),
            center={rename(name): value for name, value in self.center.items()},
            slice_at={rename(name): value for name, value in self.slice_at.items()},
            axes=tuple(map(rename, self.axes)),
            model=model,
            design=rewrite_design(self.design, (growth and growth.base) or model, rename(roles.target)),
            growth=growth,
            curves=tuple(curve.renamed(old, new) for curve in self.curves),
            challenge=challenge and replace(challenge, curve=challenge.curve.renamed(old, new)),
        )


def _count_classes(roles: Roles) -> int:
    return max(2, len(roles.classes)) if roles.kind == "classes" else 0


def _tidy(design: str) -> str:
    return design.strip() if is_typed(design) else design.strip().lower()


def _build(
    design: str,
    table: Table,
    roles: Roles,
    center: Sequence[float] | None,
    derived: Sequence[Expression],
    encoder: Encoder,
) -> Model:
    """A search stands in as its simplest candidate until it has run."""
    if is_typed(design):
        others = [column.name for column in table.columns]
        return parse_formula(design, roles.inputs, roles.target, _count_classes(roles), others, encoder)
    design = {"auto": "line", "formula": "line", "power": "power:1"}.get(design, design)
    return build_model(design, roles.inputs, _count_classes(roles), center, derived, encoder)


def _round_means(inputs: Array, encoder: Encoder) -> list[float]:
    """Each column's mean, to about a hundredth of its spread. Categories have none, and get 0."""
    if not len(inputs):
        return [0.0] * inputs.shape[1]
    inputs = np.where([encoder[at].is_category for at in range(inputs.shape[1])], 0.0, encoder.fill(inputs))
    pairs = zip(inputs.mean(axis=0).tolist(), np.ptp(inputs, axis=0).tolist(), strict=True)
    return [round(mean, round(2 - math.log10(spread))) + 0.0 if spread else mean for mean, spread in pairs]
