"""The Formula page's main view: a short list of formulas, and the chosen one beside the plot."""

import math
from dataclasses import dataclass, replace

import streamlit as st

from boxscan.core.charts.choices import draw_choices, overlay_formula
from boxscan.core.charts.plot import Layers, draw_plot
from boxscan.core.findings.constants import get_formula_model
from boxscan.core.findings.formulas import FormulaChoice
from boxscan.core.formulas.readout import Formula, Readout
from boxscan.core.models.typed_formula import is_typed
from boxscan.core.project import Project
from boxscan.core.trust import describe_trust

from ..shared.plot_controls import show_tools
from ..shared.plots import get_view, show_figure, show_plot
from ..shared.state import Session
from ..shared.widgets import action, bound, plain, preference, segments, show_notes, show_refusal
from .constants import show_formula_model
from .reading import peek_at_formula, wait_for_formula
from .strip import AGREEMENT_HELP
from .trimming import show_trim_button, show_trimming

_LIST_HELP = (
    "**Error** is measured on rows that were left out of the formula's fit: the RMS error, or the share that "
    f"is wrong, for the worst of many classes. **Agreement**: {AGREEMENT_HELP}"
)
_TYPING_HELP = (
    "It becomes the model. Each name that isn't a column is a constant, and is fitted with no starting "
    "value. Test a category as in `b*(sex is female)`. For two classes, type a score or a boundary."
)
_PLOT_HEIGHT, _CHOICES_HEIGHT = 400, 175
_NOTES_HEIGHT, _LINE_HEIGHT, _TALLEST_BOX = 135, 27, 280
_LINE_CHARACTERS, _LISTED_CHARACTERS, _BADGE_CHARACTERS = 60, 66, 16
_MOST_STACKED = 4  # rules, one for each class


@dataclass
class _Pick:
    """The text of the formula that the person picked. It counts for as long as that one is on the list."""

    text: str = ""


@dataclass
class _Draft:
    """A typed formula that was refused, kept for mending."""

    text: str = ""


def list_choices(session: Session, readout: Readout) -> tuple[list[FormulaChoice], FormulaChoice]:
    """All of them, and the one that the person picked, or else the recommended one."""
    recommended, text = FormulaChoice(session.project, readout), session.state(_Pick).text
    choices = recommended.list_all()
    return choices, next((choice for choice in choices if choice.text == text), recommended)


def show_choices(session: Session) -> None:
    """A slow search doesn't hold up the plot: the page is drawn without the formula, and then again."""
    project, readout = session.project, peek_at_formula(session)
    choices, shown = list_choices(session, readout) if readout else ([], None)
    left, right = st.columns([11, 9], gap="medium")
    with right:
        figure = draw_plot(project, get_view(session), Layers(band=False))
        if shown:
            overlay_formula(figure, shown)
        show_tools(session, is_editable=False)
        show_plot(figure, _PLOT_HEIGHT, is_editable=False)
        if shown and len(choices) > 1:
            show_figure(draw_choices(choices, shown), _CHOICES_HEIGHT, "choices")
    with left:
        _show_own_formula(session)
        first, rest = st.container(), st.container()
    with rest:
        above, below = st.container(), st.container()
        # Whoever typed a formula is after its constants. Otherwise the choice comes first.
        with above if is_typed(project.design) else below:
            show_formula_model(session)
        if readout and shown and len(choices) > 1:
            with below if is_typed(project.design) else above:
                _show_list(session, choices, shown, readout)
        show_notes(describe_trust(project))
    with first:
        if shown:
            _show_chosen(session, shown, _measure_box(choices))
        elif wait_for_formula(session):
            st.rerun()


def _show_own_formula(session: Session) -> None:
    project, draft = session.project, session.state(_Draft)
    roles = project.roles
    if len(roles.classes) > 2:
        return

    def use(text: str) -> None:
        design = (
            text if is_typed(text) else f"y = {text}" if not roles.classes else f'"{roles.target}" = {text}'
        )
        is_done = not text.strip() or session.edit(lambda p: p.with_design(design), "own formula")
        draft.text = "" if is_done else text

    numbers = [name for at, name in enumerate(roles.inputs) if not project.model.encoder[at].is_category]
    name = next(iter([n for n in project.plotted if n in numbers] or numbers), "x")
    example = f"{roles.target} = a + b*{name}" if roles.classes else f"{roles.target} = a*exp(-b*{name}) + c"
    text = draft.text or (project.design if is_typed(project.design) else "")
    bound(st.text_input, "Type your own formula", text, use, placeholder=example, help=_TYPING_HELP)
    show_refusal("own formula")


def _measure_box(choices: list[FormulaChoice]) -> int | None:
    """Room for the longest choice, so that the list stays put under the pointer. None if all are one line."""
    lines = max(math.ceil(len(choice.text) / _LINE_CHARACTERS) for choice in choices)
    if lines == 1 or len(choices) == 1 or len(choices[0].parts) > 1:
        return None
    return min(_NOTES_HEIGHT + lines * _LINE_HEIGHT, _TALLEST_BOX)


def _show_chosen(session: Session, shown: FormulaChoice, height: int | None) -> None:
    rules = shown.readout.rules
    if len(rules) > _MOST_STACKED:
        labels = [rule.label for rule in rules]
        options = {"options": range(len(labels)), "format_func": labels.__getitem__}
        rules = (rules[preference(st.selectbox, "The rule for", 0, **options)],)
    formulas = [rule.formula for rule in rules if rule.formula]
    with st.container(border=True, gap="xsmall", height=height or "content", key="formula-strip-large"):
        for rule in rules:
            if rule.formula and len(rules) == 1:
                _show_latex(session.project, rule.formula)
            elif rule.formula:
                st.latex(rule.formula.latex)
            st.caption(plain(("\n" if len(rules) == 1 else " ").join(rule.notes)))
    curves = [formula.curve for formula in formulas if formula.curve.columns]

    def pin(project: Project) -> Project:
        for curve in curves:
            project = project.with_curve(curve)
        return project

    with st.container(horizontal=True):
        if shown.parts and not (shown.readout.exact and get_formula_model(session.project)):
            told = "Its numbers are then fitted to the rows, and get standard errors. Undo goes back."
            action(
                "Make it the model",
                lambda p: replace(shown, project=p).adopt(),
                icon=":material/function:",
                help=told,
            )
        if curves:
            action("Pin as a curve", pin, icon=":material/keep:")
        show_trim_button(session)
    show_trimming(session)


def _show_latex(project: Project, formula: Formula) -> None:
    """In the person's choice of the ways that there are to write it."""
    is_centered = any(project.origin.values())
    spellings = {
        "Column names": formula.latex,
        "x and y": formula.centered_latex if is_centered else None,
        "Whole numbers": formula.whole_number_latex,
    }
    known = {style: latex for style, latex in spellings.items() if latex}
    options = {"options": list(known), "label_visibility": "collapsed", "size": "small"}
    st.latex(
        known[preference(segments, "Written in", "Column names", **options)]
        if len(known) > 1
        else formula.latex
    )


def _show_list(
    session: Session, choices: list[FormulaChoice], shown: FormulaChoice, readout: Readout
) -> None:
    best, labels = FormulaChoice(session.project, readout).text, {}
    mark = ":green-badge[recommended]" if readout.is_good else ":orange-badge[best found]"
    for choice in choices:
        room = _LISTED_CHARACTERS - (_BADGE_CHARACTERS if choice.text == best else 0)
        text = choice.abridge(room)
        labels[choice.text] = (
            f":gray[{plain(choice.describe())}]&emsp;{plain(text)} {mark if choice.text == best else ''}"
        )

    def pick(text: str) -> None:
        session.state(_Pick).text = text

    options = {"options": list(labels), "format_func": labels.__getitem__, "width": "stretch"}
    bound(st.radio, "Choose a formula", shown.text, pick, help=_LIST_HELP, **options)
