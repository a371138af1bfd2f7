"""A step's controls, as widgets on the values in a person's progress."""

from functools import partial
from typing import Any

import streamlit as st

from boxscan.core.lessons.catalog import Place
from boxscan.core.lessons.controls import MOST_CHARACTERS, Button, Choice, Slider, Typed
from boxscan.core.lessons.lesson import Step
from boxscan.core.lessons.progress import LessonProgress

from ..shared.widgets import bound, segments

_MOST_SEGMENTS = 4


def show_controls(lesson_progress: LessonProgress, place: Place) -> None:
    step = place.step
    for index, (control, value) in enumerate(
        zip(step.controls, lesson_progress.get_values(step), strict=True)
    ):
        use, key = (
            partial(lesson_progress.set_value, step, index),
            f"{place.lesson.name}-{place.number}-{index}",
        )
        match control:
            case Slider():
                _show_slider(control, float(value), use, key)
            case Choice() if len(control.options) <= _MOST_SEGMENTS:
                bound(segments, control.label, value, use, options=control.options, key=key)
            case Choice():
                bound(st.selectbox, control.label, value, use, options=control.options, key=key)
            case Typed():
                bound(st.text_input, control.label, value, use, max_chars=MOST_CHARACTERS, key=key)
            case Button():
                st.button(
                    control.label,
                    key=key,
                    on_click=_press,
                    args=(lesson_progress, step, index, control),
                    disabled=value == control.most,
                    type="primary",
                    icon=":material/play_arrow:",
                )


def _show_slider(slider: Slider, value: float, use: partial[None], key: str) -> None:
    options: dict[str, Any] = {"min_value": slider.low, "max_value": slider.high, "step": slider.step}
    shown = type(slider.step)(value)
    bound(st.slider, slider.label, shown, lambda new: use(slider.snap(new)), format="%g", key=key, **options)


def _press(lesson_progress: LessonProgress, step: Step, index: int, button: Button) -> None:
    lesson_progress.set_value(step, index, min(button.most, int(lesson_progress.get_values(step)[index]) + 1))
