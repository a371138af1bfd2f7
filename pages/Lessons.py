"""Guided lessons: short steps, each with something to try and a check on the result."""

from boxscan.pages.ui.lessons.address import follow_address
from boxscan.pages.ui.lessons.catalog import show_lesson_list
from boxscan.pages.ui.lessons.step import show_step
from boxscan.pages.ui.shared.shell import shell

with shell("Lessons") as session:
    if place := follow_address(session):
        show_step(session, place)
    else:
        show_lesson_list(session)
