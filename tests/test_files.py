"""Project files and links restore everything, or are refused with the reason."""

import base64
import json
import zlib
from dataclasses import fields, replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boxscan.core.challenges.challenge import Challenge
from boxscan.core.charts.plot import draw_plot
from boxscan.core.errors import InputError
from boxscan.core.examples import EXAMPLES, load_example
from boxscan.core.keeping.files import read_project, write_project
from boxscan.core.keeping.links import read_link, write_link
from boxscan.core.keeping.schema import VERSION, SavedProject
from boxscan.core.optimizing import optimize
from boxscan.core.project import Project
from boxscan.core.results import find_readout, measure_fit

FIXTURES = Path(__file__).parent / "fixtures"


@cache
def make_rich_project():
    """A project that uses every part of the format."""
    project = load_example("line").with_rows(
        [{"Pounds": 150.25, "Inches": 61.0, "Sex": "M"}, {"Pounds": 1.0}]
    )
    project = project.with_design("2:tanh").with_derived("x*y").with_aim("general").with_held_out(0.2)
    project = project.with_structure(project.model.with_parameter(0, 0.125, locked=True)).with_settings(
        seed=7
    )
    challenge = Challenge(
        project.parse_curve("y = |x|"), project.view(0), 0.03, 11, project.samples.digest, 4
    )
    return optimize(replace(project, challenge=challenge, axes=("Inches", "Pounds"), title="Größe"))[0]


def assert_same(first, second):
    for field in fields(Project):
        ours, theirs = getattr(first, field.name), getattr(second, field.name)
        assert getattr(ours, "digest", ours) == getattr(theirs, "digest", theirs), field.name
    assert first.model.parameters.tobytes() == second.model.parameters.tobytes()
    assert (first.model.locked == second.model.locked).all()
    assert (first.table.forcing == second.table.forcing).all()
    assert first.is_stale == second.is_stale


@pytest.mark.parametrize("name", [*EXAMPLES, None])
def test_a_file_restores_everything_bit_for_bit(name):
    project = optimize(load_example(name).with_settings(budget=5))[0] if name else make_rich_project()
    reopened = read_project(write_project(project))
    assert_same(project, reopened)
    assert write_project(reopened) == write_project(project)


def test_a_link_restores_everything():
    assert_same(make_rich_project(), read_link(write_link(make_rich_project())))


def test_the_format_has_a_place_for_every_part_of_a_project():
    assert {field.name for field in fields(Project)} == set(SavedProject.model_fields) - {"format", "version"}


def holds(new, old):
    """Whether `new` is `old`, apart from fields that were added since."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    return len(new) == len(old) and all(map(holds, new, old)) if isinstance(old, list) else new == old


def test_version_1_files_and_links_open_whole():
    by_hand = read_project((FIXTURES / "hand_set_v1.json").read_bytes())
    assert f"{measure_fit(by_hand)[0]:.6f}" == "0.007246" and not by_hand.refits
    rich = read_project(data := (FIXTURES / "rich_v1.json").read_bytes())
    assert holds(json.loads(write_project(rich)), json.loads(data) | {"version": VERSION})
    assert not rich.is_stale and rich.challenge.start_digest == rich.samples.digest
    assert_same(rich, read_link((FIXTURES / "rich_v1.link").read_text().strip()))
    power = read_project((FIXTURES / "power_v1.json").read_bytes())
    assert power.model.predict(np.array([[4.0, 5.0]])) == pytest.approx(41) and not power.is_stale


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda data: data[:-9], "cut short"),
        (lambda data: b"Name,Pounds\n", "not a boxscan project"),
        (lambda data: data.replace(b'"version":', b'"version":9'), "Upgrade boxscan"),
        (lambda data: data.replace(b'"tanh"', b'"bogus"'), "bogus"),
        (lambda data: data.replace(b'"parameters":[', b'"parameters":[1,'), "damaged"),
        (lambda data: b"[" * 5_000_000, "limit"),
    ],
)
def test_a_bad_file_is_refused_with_the_reason(damage, reason):
    with pytest.raises(InputError, match=reason):
        read_project(damage(write_project(make_rich_project())))


def test_a_small_link_cannot_expand_without_bound():
    with pytest.raises(InputError, match="more than a link may"):
        read_link(base64.urlsafe_b64encode(zlib.compress(b" " * 10**7, 9)).decode())


def test_a_large_project_is_pointed_to_a_file():
    with pytest.raises(InputError, match="too large for a link"):
        write_link(load_example("moons", replace(EXAMPLES["moons"].recipe, size=5000)))


def list_places(value, path=()):
    parts = (
        value.items() if isinstance(value, dict) else enumerate(value[:4]) if isinstance(value, list) else ()
    )
    return [place for key, part in parts for place in [(*path, key), *list_places(part, (*path, key))]]


STRANGERS = [
    None,
    True,
    -1,
    0,
    1,
    3,
    10**30,
    1e300,
    -0.5,
    "",
    "Sex",
    "Pounds",
    "number",
    "power",
    [],
    [0],
    {},
]


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.data())
def test_any_damage_gives_a_working_project_or_a_refusal(data):
    saved = json.loads(
        (FIXTURES / data.draw(st.sampled_from(["rich_v1.json", "power_v1.json"]))).read_bytes()
    )
    *parents, last = data.draw(st.sampled_from(list_places(saved)))
    holder = saved
    for key in parents:
        holder = holder[key]
    if data.draw(st.integers(0, 5)):
        holder[last] = data.draw(st.sampled_from(STRANGERS))
    else:
        del holder[last]
    try:
        project = read_project(json.dumps(saved).encode())
    except InputError:
        return
    assert_same(project, read_project(write_project(project)))
    draw_plot(project)
    try:
        find_readout(project)
    except InputError as error:
        assert str(error)


@pytest.mark.parametrize("name", ["grown_v2", "formula_v2"])
def test_version_2_files_open_whole(name):
    data = (FIXTURES / f"{name}.json").read_bytes()
    project = read_project(data)
    assert holds(json.loads(write_project(project)), json.loads(data) | {"version": VERSION})
    assert project.is_fitted and len(project.bumps) == 1
    placed = project.samples.take(project.table.forcing[project.samples.rows])
    assert project.model.predict(placed.inputs) == pytest.approx(placed.targets)
