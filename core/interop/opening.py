"""From another library's model and a table to a project, for Python, the command line and the dashboard."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from .. import limits
from ..errors import InputError
from ..fitting.metrics import find_wrong, measure_mse
from ..models.editing import name_shape
from ..models.model import Model
from ..models.network import Network
from ..optimizing import optimize
from ..project import Project
from ..shared_types import Array
from ..tables.frames import to_frame
from ..tables.guessing import find_column, guess_roles
from ..tables.roles import Kind, Roles
from ..tables.table import Column, Table
from .answers import Meaning, interpret
from .black_box import BlackBox, draw_nearby
from .columns import Codec, Decoder, match_columns
from .foreign import Foreign, ask
from .probing import are_same, choose_scorer, find_codes, hold_names
from .rebuilding import TOLERANCE, find_form, follow_network, measure_gap, rebuild

_PROBES = 1_000  # the model is tried out on up to so many rows, and on so many points near them


class Opened(NamedTuple):
    """`project` holds a network if the model came in whole, and then `gap` is the most that they differ.

    Otherwise it holds `box`, and `obstacle` says what stood in the way, for a model that might have come in.
    """

    project: Project
    box: BlackBox
    notes: tuple[str, ...]
    gap: float | None = None
    obstacle: str = ""


def open_model(
    foreign: Foreign,
    table: Table,
    target: str | None,
    *,
    frame: pd.DataFrame | None = None,
    inputs: Sequence[str] | None = None,
    kind: Kind | None = None,
    classes: Sequence[Hashable] | None = None,
) -> Opened:
    """`frame` is `table` with the types that the model expects. With no `target`, its answers are one."""
    if not len(table):
        raise InputError("The table has no rows. It needs some, to show where the model is used.")
    goal = None if target is None else find_column(table, target)
    names, notes = _choose_columns(foreign, table, goal, inputs)
    frame = (to_frame(table) if frame is None else frame).iloc[:, list(map(table.names.index, names))]
    frame = frame.reset_index(drop=True)
    answers = _ask_rows(foreign, frame)
    codecs = (
        Codec.of(frame.iloc[:, at], table[name], foreign.vocabularies.get(at))
        for at, name in enumerate(names)
    )
    some = slice(None, None, 1 + len(frame) // _PROBES)
    decoder = Decoder(tuple(codecs), foreign.unused)
    decoder = hold_names(foreign.answer, decoder, frame.iloc[some], answers.iloc[some])
    limits.require_at_most(len(decoder.inputs), limits.INPUTS, "inputs")
    decoder = find_codes(foreign.answer, decoder)
    points = np.vstack([decoder.points[some], draw_nearby(decoder.points, decoder.encoder, _PROBES, 0)])
    probes = decoder.to_frame(points)
    probed = ask(foreign.answer, probes)
    if not are_same(answers.iloc[some], probed.iloc[:-_PROBES]):
        raise InputError(
            "Asked twice about the same rows, the model gave different answers. Each answer must depend on "
            "its own row alone, and on nothing random such as dropout."
        )
    outputs, obstacle = None, ""
    try:
        outputs = follow_network(foreign.trace, decoder) if foreign.trace else None
    except InputError as error:
        obstacle = str(error)
    if outputs:
        foreign = replace(foreign, form=foreign.form or find_form(outputs))
    meaning, guesses = interpret(foreign, pd.concat([answers, probed]), goal, kind, classes)
    box = BlackBox.of(*choose_scorer(foreign, meaning, probes, probed), decoder, foreign.splits)
    project = _start(foreign.title, table, box, goal or _tabulate_answers(table, meaning, answers))
    if box.classes > 2 and box.meaning.form == "margins":
        guesses.append("The probabilities shown are the softmax of the model's scores, and not its own.")
    opened = Opened(project, box, (*notes, *guesses), obstacle=obstacle)
    if outputs:
        try:
            opened = _take_whole(opened, rebuild(outputs, box), points)
        except InputError as error:
            opened = opened._replace(obstacle=str(error))
    if goal is not None and foreign.columns is None and _is_no_better_than_guessing(opened.project):
        doubt = "On this table it does no better than plain guessing. Check the columns' order and units."
        opened = opened._replace(notes=(*opened.notes, doubt))
    return opened


def _choose_columns(
    foreign: Foreign, table: Table, goal: Column | None, inputs: Sequence[str] | None
) -> tuple[list[str], list[str]]:
    """The columns to hand to the model, in its order, and a note if that order is a guess."""
    target = goal.name if goal else None
    if foreign.columns is not None:
        return match_columns(foreign, table.names, target), []
    if inputs is None:
        names = [name for name in table.names if name != target]
        if goal and foreign.width not in (None, len(names)) and names:
            usable = list(guess_roles(table, target=target)[0].inputs)
            names = usable if len(usable) == foreign.width else names
    else:
        names = [find_column(table, name).name for name in inputs]
    if not names or len({*names, target}) <= len(names):
        raise InputError("The model needs input columns, each named once, and none of them the target.")
    if foreign.width not in (None, len(names)):
        raise InputError(
            f"The model takes {foreign.width} columns, and there are {len(names)}: {', '.join(names)}. "
            "Name its inputs, in its order."
        )
    order = f"The model doesn't name its columns. It is given, in this order: {', '.join(names)}."
    return names, [order] if foreign.goes_by_position and inputs is None and len(names) > 1 else []


def _ask_rows(foreign: Foreign, frame: pd.DataFrame) -> pd.DataFrame:
    try:
        answers = ask(foreign.answer, frame)
    except InputError as error:
        if error.__cause__ is None:
            raise
        given = ", ".join(map(str, frame.columns))
        raise InputError(
            f"{error}\nIt was given all the table's rows at once, with the columns {given}."
        ) from error
    is_lost = (answers.isna() | answers.isin([np.inf, -np.inf])).any(axis=1).to_numpy()
    if is_lost.any():
        row = int(is_lost.argmax())
        blank = [str(label) for label in frame.columns[frame.iloc[row].isna()]]
        cause = f", which has no {', '.join(blank)}" if blank else ""
        raise InputError(
            f"The model returned NaN or infinity for {is_lost.sum():,} of the table's rows. "
            f"The first is row {row + 1}{cause}. Leave out the rows that it can't answer."
        )
    return answers


def _tabulate_answers(table: Table, meaning: Meaning, answers: pd.DataFrame) -> Column:
    name = "prediction"
    while name in table.names:
        name = f"model's {name}"
    if meaning.classes:
        return Column(name, np.array(meaning.classes, object)[meaning.to_choices(answers)])
    return Column(name, meaning.to_scores(answers)[:, 0])


def _start(title: str, table: Table, box: BlackBox, goal: Column) -> Project:
    """A project around the black box. Whatever only asks for answers works on it."""
    columns = {column.name: column for column in (*table.columns, goal)}
    columns |= {codec.column.name: codec.column for codec in box.decoder.inputs}
    table = replace(table, columns=tuple(columns.values()), forcing=np.zeros(len(table), bool))
    roles = Roles(
        box.inputs, goal.name, "classes" if box.classes else "number", box.meaning.classes, keeps_classes=True
    )
    project = Project.start(table, roles, "line", title=title)
    project = replace(project, model=cast(Model, box), refits=False)
    if not len(project.samples):
        raise InputError(f"The target {goal.name} is blank in every row.")
    return project.with_telling_axes()


def _take_whole(opened: Opened, network: Network, points: Array) -> Opened:
    project, box = opened.project, opened.box
    network = network.recentered(list(project.center.values()))
    gap = measure_gap(network, box, points)
    if not gap <= TOLERANCE:
        raise InputError("Its answers aren't those that its weights alone give.")
    project = replace(project, model=network, design=name_shape(network), refits=True, pretrained=True)
    return opened._replace(project=optimize(project)[0], gap=gap)


def _is_no_better_than_guessing(project: Project) -> bool:
    samples = project.samples
    if not np.ptp(samples.targets):
        return False
    if samples.classes:
        return bool((~find_wrong(project.model, samples)).sum() <= np.bincount(samples.targets).max())
    return bool(measure_mse(project.model, samples) >= samples.targets.var())
