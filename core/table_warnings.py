"""What a person should know about how a project's table is being used."""

import numpy as np

from .caching import remember
from .project import Project
from .tables.encoding import Encoder
from .tables.formats.grid import quote
from .tables.guessing import explain_unused
from .tables.leaks import find_leaks
from .tables.outliers import find_wild_values
from .tables.roles import Roles, counts_as_blank, find_usable_rows, fit_encoder, mask_set_aside, name_rows
from .tables.table import Column, Table, spell_number

_MOST_NAMED = 5
_RARE, _ROWS_TO_BE_RARE = 2, 20  # a category's rows, and the table's


def list_table_warnings(project: Project) -> list[str]:
    """Sentences on inputs that may give the answer away, wild values, rare categories and blanks."""
    warnings, remarks = _describe(project.table, project.roles, project.model.encoder)
    return [*warnings, *remarks]


def describe_table_use(table: Table, roles: Roles) -> tuple[list[str], list[str]]:
    """For choosing the roles: what calls for a decision, and remarks, such as why a column is no input."""
    warnings, remarks = _describe(table, roles, None)
    unused = remember(("unused columns", table.digest, roles), lambda: explain_unused(table, roles))
    return list(warnings), [*unused, *remarks]


def _describe(table: Table, roles: Roles, encoder: Encoder | None) -> tuple[tuple[str, ...], tuple[str, ...]]:
    def describe() -> tuple[tuple[str, ...], tuple[str, ...]]:
        used = encoder or fit_encoder(table, roles)
        return (
            (*_describe_leaks(table, roles), *_describe_wild_values(table, roles)),
            (*_describe_rare_categories(table, roles, used), *_describe_blanks(table, roles, used)),
        )

    return remember(("table warnings", table.digest, roles, encoder), describe)


def list_wild_values(table: Table, roles: Roles) -> list[tuple[str, float]]:
    """The wild values in the columns that have a role, whether or not they are set aside."""
    found = ((name, value) for name in roles.measured for value in _find_wild(table[name]))
    present = (
        pair for pair in roles.set_aside if pair[0] in roles.measured and pair[1] in table[pair[0]].values
    )
    return list(dict.fromkeys([*present, *found]))


def _find_wild(column: Column) -> tuple[float, ...]:
    return remember(("wild values", column.digest), lambda: find_wild_values(column))


def _list_some(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _describe_leaks(table: Table, roles: Roles) -> list[str]:
    leaks = find_leaks(table, list(roles.inputs), roles.target, has_classes=roles.kind == "classes")
    return [
        f"{name} {leak.reason}. Leave it out of the inputs unless it is known before {roles.target} is."
        for name, leak in leaks.items()
    ]


def _describe_wild_values(table: Table, roles: Roles) -> list[str]:
    sentences = []
    for name, value in list_wild_values(table, roles):
        rows = np.flatnonzero(table[name].values == value)
        if (name, value) not in roles.set_aside:
            fate = "It is kept, and may spoil the fit"
        elif counts_as_blank(table, roles, name, value):
            fate = "It counts as a blank"
        else:
            fate = "That row is set aside" if len(rows) == 1 else "Those rows are set aside"
        lines = table.lines[rows[:_MOST_NAMED]].tolist()
        places = name_rows(table, roles, rows)
        places[: len(lines)] = [f"{p} (line {n})" if n else p for p, n in zip(places, lines, strict=False)]
        sentences.append(
            f"{name} is {spell_number(value)} in {_list_some(places)}, far from all its other values. {fate}."
        )
    return sentences


def _describe_rare_categories(table: Table, roles: Roles, encoder: Encoder) -> list[str]:
    sentences = []
    for name, encoding in zip(roles.inputs, encoder.encodings, strict=False):
        for group in (group for group in encoding.groups if len(group) > 1):
            labels = [encoding.categories[index] if index >= 0 else "(blank)" for index in group]
            sentences.append(f"In {name}, {len(group):,} rare categories count as one: {_list_some(labels)}.")
        if encoding.is_category and len(table) >= _ROWS_TO_BE_RARE:
            labels, which = table[name].levels
            counts = dict(zip(labels, np.bincount(which).tolist(), strict=True))
            own = (
                encoding.categories[group[0]]
                for group in encoding.groups
                if len(group) == 1 and group[0] >= 0
            )
            if rare := [quote(label) for label in own if 0 < counts.get(label, 0) <= _RARE]:
                sentences.append(f"Rare in {name}, with one or two rows to learn from: {_list_some(rare)}.")
    return sentences


def _describe_blanks(table: Table, roles: Roles, encoder: Encoder) -> list[str]:
    masked, rows, parts = mask_set_aside(table, roles), find_usable_rows(table, roles, encoder), []
    for name, encoding in zip(roles.inputs, encoder.encodings, strict=False):
        if encoding.fill is not None and (count := int(masked[name].blank[rows].sum())):
            parts.append(f"{count:,} in {name} with {encoding.spell(encoding.fill)}")
    return [f"Blanks are filled in with the median: {_list_some(parts)}."] if parts else []
