import json
import re
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from boxscan.core.charts.figure import Figure
from boxscan.core.charts.labeling import add_names
from boxscan.core.keeping.files import read_project, write_project
from boxscan.core.lessons.catalog import CLASS_PLANS, Place, find_place, list_lessons, list_places
from boxscan.core.lessons.controls import Button, Choice, Slider
from boxscan.core.lessons.lesson import Lesson
from boxscan.core.lessons.progress import LessonProgress
from boxscan.core.results import measure_fit
from boxscan.core.scanning.view import View

every_step = pytest.mark.parametrize("place", list_places(), ids=lambda p: f"{p.lesson.name}-{p.number}")


def get_step(name, number):
    return Place(list_lessons()[name], number).step


def show(name, number):
    step = get_step(name, number)
    return step.play(step.answer)


def list_extremes(control):
    match control:
        case Slider():
            return [control.low, control.high]
        case Choice():
            return control.options
        case Button():
            return [0, 1, min(control.most, 2 * control.answer)]
    return [control.start]


def list_words(scene):
    return [scene.text, scene.task, scene.takeaway if scene.is_done else scene.hint, *scene.readings.values()]


@every_step
def test_the_check_fails_at_first_and_passes_after_show_me(place):
    lesson_progress, step = LessonProgress(), place.step
    assert not lesson_progress.play(step)[0].is_done
    assert not lesson_progress.passed
    lesson_progress.show_answer(step)
    scene, refusal = lesson_progress.play(step)
    assert scene.is_done and not refusal
    assert lesson_progress.passed == {step}
    lesson_progress.start_over(step)
    assert not lesson_progress.play(step)[0].is_done
    assert not lesson_progress.passed


@every_step
def test_show_me_does_only_what_the_controls_can(place):
    for control, answer in zip(place.step.controls, place.step.answer, strict=True):
        match control:
            case Slider():
                assert control.snap(control.start) == control.start
                assert callable(control.answer) or answer == control.answer
            case Choice():
                assert answer in control.options
            case Button():
                assert 0 < answer <= control.most


@every_step
def test_a_step_stays_short_and_whole_at_the_ends_of_its_controls(place):
    step = place.step
    first = step.play(step.start)
    assert 2 <= len(re.findall(r"[.?!](?: |$)", first.text)) <= 3
    for values in [step.answer, *product(*map(list_extremes, step.controls))]:
        scene = step.play(values)
        # Words that changed would move the control from under the person's hand.
        assert (scene.text, scene.task) == (first.text, first.task)
        assert not re.search(r"\b(nan|inf|None)\b|[{}]", " ".join(list_words(scene)))
        assert 1 <= len(scene.figures) <= 2
        assert all(figure.lines or figure.dots or figure.backdrop for figure in scene.figures.values())


@every_step
def test_the_workbench_gets_the_rows_and_weights_of_the_step(place):
    step = place.step
    for values in (step.start, step.answer):
        shown, carried = step.play(values).project, read_project(write_project(step.export(values)))
        assert step.title in carried.title and carried.pinned
        assert measure_fit(carried) == pytest.approx(measure_fit(shown), abs=1e-12)
        has_weights_to_keep = not shown.refits or shown.outcome is not None
        assert carried.is_due != has_weights_to_keep


def test_the_figures_agree_with_the_articles():
    assert "signed sum is 30, and the MSE is 44" in show("neuron", 2).text
    assert show("cubic", 5).readings["MSE"] == "0.007246"
    assert show("cubic", 6).readings["Error"] == "0.000065"
    assert show("cubic", 7).readings["Error"] == "0.268941"
    assert "between 81 and 144" in show("cubic", 10).takeaway
    assert show("powers", 1).readings["f(4, 5)"] == "41"
    assert float(show("powers", 4).readings["Exponent"]) == pytest.approx(1.5, abs=0.005)


def test_the_scan_of_ten_rows_gives_the_articles_line():
    assert get_step("line", 5).answer == (1, 1)
    assert "y = x + 1" in show("line", 5).takeaway
    assert not get_step("line", 5).play((1.0, 0.0)).is_done


@pytest.mark.parametrize(
    ("name", "number", "values", "is_done"),
    [
        ("gates", 1, (0.7, 0.3, -0.8), True),
        ("gates", 1, (0.1, 0.2, -0.3), False),  # The sum is 0, though not in binary.
        ("gates", 2, (0.9, 0.2, -0.1), True),
        ("gates", 2, (0.5, 0.5, 0.1), False),
        ("gates", 5, (-0.75,), True),
        ("gates", 5, (-0.5,), False),
        ("cubic", 2, ("100y = x^3",), True),
        ("cubic", 2, ("y = 0.02x^3",), False),
        ("cubic", 5, (0.2, -2.0), False),
        ("cubic", 9, ("step search", 20), False),
        ("cubic", 9, ("auto", 1), False),
        ("cubic", 10, (70,), False),
        ("sigmoid", 2, ("step", 1), False),
        ("sigmoid", 2, ("sigmoid", 0), False),
    ],
)
def test_a_check_judges_the_result_and_not_the_route(name, number, values, is_done):
    assert get_step(name, number).play(values).is_done == is_done


def test_equal_sizes_are_equal():
    for nodes in (2, 4, 6, 8):
        readings = get_step("approximation", 3).play((nodes,)).readings
        assert readings["Wide: weights"] == readings["Deep: weights"]
        assert int(readings["Wide: pieces"]) <= nodes + 1
        assert int(readings["Deep: pieces"]) == 2 ** (nodes // 2)


@pytest.mark.parametrize("text", ["", "y = (x", "x = 3", "y = sqrt(-1 - x^2)", "y = z"])
def test_a_refused_entry_keeps_the_last_scene(text):
    lesson_progress, step = LessonProgress(), get_step("approximation", 1)
    before = lesson_progress.play(step)[0]
    lesson_progress.set_value(step, 0, text)
    scene, refusal = lesson_progress.play(step)
    assert refusal and scene.readings == before.readings
    assert lesson_progress.get_accepted(step) == step.start


@pytest.mark.parametrize("text", ["y = 3", "y = 1/x", "y = sqrt(x)", "y = exp(9x)", "y = tan(x)"])
def test_an_awkward_function_still_gets_a_scene(text):
    scene = get_step("approximation", 1).play((text, 6))
    assert not re.search("nan|inf", " ".join(list_words(scene)))


def test_every_step_has_a_link_and_a_bad_link_lands_somewhere():
    places = list_places()
    assert [find_place(place.lesson.name, str(place.number)) for place in places] == places
    assert [place.moved(1) for place in places] == [*places[1:], None]
    assert places[0].moved(-1) is None
    cubic = list_lessons()["cubic"]
    assert find_place("6", "2") == Place(cubic, 2)
    assert {find_place("cubic", number) for number in ("", "0", "-1", "99", "²")} == {Place(cubic, 1)}
    assert find_place("nothing", "1") is None


def test_continuing_goes_to_the_first_step_still_to_do():
    gates = list_lessons()["gates"]
    lesson_progress = LessonProgress(passed={gates.steps[0], gates.steps[2], get_step("neuron", 2)})
    assert lesson_progress.count_passed(gates) == 2
    assert lesson_progress.find_next(gates) == Place(gates, 2)


def test_progress_is_read_back_and_what_does_not_fit_is_left_out():
    progress = LessonProgress()
    for place in list_places():
        progress.show_answer(place.step)
        progress.passed.add(place.step)
    saved = json.loads(json.dumps(progress.write()))
    again = LessonProgress.read(saved)
    assert again.passed == progress.passed
    assert all(repr(again.get_values(place.step)) == repr(place.step.answer) for place in list_places())
    for junk in ([1e9], ["x" * 300], [2.5, 1, 1, 1], [float("nan")], []):
        odd = LessonProgress.read({name: [False, junk] for name in saved})
        assert not odd.passed and all(odd.get_values(p.step) == p.step.start for p in list_places())
    assert not any(LessonProgress.read(junk).passed for junk in (None, 3, {"a": 1}, {"a": [True, []]}))


def test_the_class_plans_fit_in_50_minutes():
    assert all(sum(list_lessons()[name].minutes for name in names) < 50 for names in CLASS_PLANS.values())


def test_names_keep_clear_of_lines_and_edges():
    figure, points = Figure(View((0.0, 1.0), (0.0, 1.0))), np.array([(0.5, 0.5), (0.99, 0.2), (2.0, 0.5)])
    figure.add_lines([[(0.5, 0.5), (1.0, 0.5)]])
    add_names(figure, points, ["on a line", "at the edge", "out of view"], (400, 400))
    assert [(label[2], label[4] < 0) for label in figure.labels] == [
        ("on a line", True),
        ("at the edge", True),
    ]


def test_the_lesson_in_the_manual_works():
    manual = (Path(__file__).parents[1] / "docs" / "lessons.md").read_text()
    module = {"__name__": "boxscan.core.lessons.example", "__package__": "boxscan.core.lessons"}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], module)
    assert isinstance(module["LESSON"], Lesson)
    (step,) = module["LESSON"].steps
    assert [step.play(values).is_done for values in (step.start, step.answer)] == [False, True]


def test_the_manual_lists_every_lesson():
    manual = (Path(__file__).parents[1] / "docs" / "lessons.md").read_text()
    for lesson in list_lessons().values():
        assert (
            f"| {lesson.number}. {lesson.title} | `{lesson.name}` | {len(lesson.steps)} | {lesson.minutes} |"
            in manual
        )
