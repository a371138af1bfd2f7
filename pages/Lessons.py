"""Guided lessons: short steps, each with something to try and a check on the result."""

from pages.ui.lesson_list import show_lesson_list
from pages.ui.lesson_place import follow_address
from pages.ui.lesson_step import show_step
from pages.ui.shell import shell

with shell("Lessons") as visit:
    if place := follow_address(visit):
        show_step(visit, place)
    else:
        show_lesson_list(visit)
