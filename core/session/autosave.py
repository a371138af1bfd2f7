"""Which browser tab works on which save."""

import itertools
from collections.abc import Callable
from dataclasses import replace
from weakref import WeakSet

from ..errors import InputError
from ..examples import load_example
from ..keeping.files import require_savable
from ..keeping.links import read_link
from ..project import Project
from . import saves
from .history import Workspace
from .saves import Save, delete_save, find_holder, list_saves
from .store import SaveStore, make_number
from .writer import find_failure

FIRST_EXAMPLE = "cubic"

_tabs: WeakSet["Autosave"] = WeakSet()
_keys = itertools.count(1)


class Tab:
    """A browser tab, as far as saving needs to know it."""

    def is_open(self) -> bool:
        return True

    def redraw(self) -> None:
        """Called from another thread when there is news of a save."""


class Autosave:
    """A workspace that saves itself in the background, for the tab that is its `owner`.

    Each piece of work that is opened gets a `Save`, and a key by which the undo history refers to that.
    """

    def __init__(self, owner: Tab, save: Save) -> None:
        self.store, self.owner, self._notice = save.store, owner, ""
        self._saves: dict[int, Save] = {}
        self.workspace = Workspace(save.project, self._enter(save), self._record)
        with saves.lock:
            _tabs.add(self)

    @property
    def save(self) -> Save:
        return self._saves[self.workspace.number]

    @property
    def number(self) -> int:
        """Names the present work among this browser's saves."""
        return self.save.number

    @property
    def problem(self) -> str:
        if failure := find_failure(self.store):
            return (
                f"Your latest work isn't saved yet: {failure}. Saving is tried again and again. "
                "In the Project menu, you can download the project, or delete earlier work to make room."
            )
        return self._notice

    def edit(self, change: Callable[[Project], Project]) -> None:
        self.workspace.edit(change)

    def travel(self, *, back: bool) -> None:
        (self.workspace.undo if back else self.workspace.redo)()

    def open(self, project: Project, *, is_own: bool = True, number: int | None = None) -> None:
        """Turn to `project`, as a new save. Unless it `is_own`, it is saved only once it changes."""
        require_savable(project)
        # The history takes the very same object for no change at all.
        save = Save(self.store, replace(project), number)
        self._turn_to(save)
        save.update(save.project, keep=is_own)

    def resume(self, number: int, *, insist: bool = False) -> None:
        """Go on with a save. If another tab is showing it, this one gets a copy, unless it insists."""
        with saves.lock:
            held, other = find_holder(self.store, number), _find_tab(self.store, number)
            if held and held in self._saves.values():
                save = held
            elif other and other.owner.is_open() and not insist:
                save = Save(self.store, other.save.project)
            else:
                save = Save.read(self.store, number)
        if save is not self.save:
            self._turn_to(save)

    def open_link(self, packed: str) -> bool:
        """Open a shared link, with nothing to undo. True if this browser's earlier work on it is resumed."""
        project, number = read_link(packed), make_number(packed)
        if is_known := any(entry.number == number for entry in list_saves(self.store)):
            self.resume(number, insist=True)
        else:
            self.open(project, number=number)
        with self.workspace.lock:
            past = self.workspace.past
            while any(step.number != self.workspace.number for step in past):
                past.popleft()
        return is_known

    def rename(self, number: int, title: str) -> None:
        def change(project: Project) -> Project:
            return replace(project, title=title.strip() or project.title)

        with saves.lock:
            if not (tab := _find_tab(self.store, number)):
                save = Save.read(self.store, number)
                save.update(change(save.project), keep=True)
                return
        tab.edit(change)

    def delete(self, number: int) -> None:
        """Deleting the present work turns to the example that a first visit starts with."""
        if number == self.number:
            self.open(load_example(FIRST_EXAMPLE), is_own=False)
        delete_save(self.store, number)

    def _enter(self, save: Save) -> int:
        save.on_news = lambda: self.owner.redraw()
        self._saves[key := next(_keys)] = save
        return key

    def _turn_to(self, save: Save) -> None:
        workspace = self.workspace
        with workspace.lock:
            if save.project is workspace.project:
                save.update(replace(save.project), keep=False)
            workspace.edit(lambda _: save.project, self._enter(save))
            reachable = {workspace.number, *(snapshot.number for snapshot in workspace.past)}
            self._saves = {key: kept for key, kept in self._saves.items() if key in reachable}
        self._notice = ""

    def _record(self) -> None:
        """The person has changed this piece of work if a step of undo or redo lies within it."""
        workspace, save = self.workspace, self.save
        steps = (trail[-1] for trail in (workspace.past, workspace.future) if trail)
        if workspace.project is not save.project:
            save.update(workspace.project, keep=any(step.number == workspace.number for step in steps))


def open_autosave(store: SaveStore, owner: Tab, wanted: int | None) -> Autosave:
    """For a tab that has just opened: on the save `wanted`, or else the newest, or else an example.

    After a reload the old workspace is taken over, with its history and any running fit. If another tab
    is still showing the save, this one gets a copy, which is saved only once it changes.
    """
    with saves.lock:
        numbers = [entry.number for entry in list_saves(store)]
        is_known = wanted is not None and (wanted in numbers or _find_tab(store, wanted))
        notice = ""
        for number in [wanted] if wanted and is_known else numbers[:1]:
            if other := _find_tab(store, number):
                if other.owner.is_open():
                    return Autosave(owner, Save(store, other.save.project))
                other.owner = owner
                return other
            try:
                return Autosave(owner, Save.read(store, number))
            except InputError as error:
                notice = f"Your saved work was left as it is, because it can't be opened. {error}"
    autosave = Autosave(owner, Save(store, load_example(FIRST_EXAMPLE)))
    autosave._notice = notice
    return autosave


def _find_tab(store: SaveStore, number: int) -> Autosave | None:
    """The one that is showing the save `number`."""
    held = find_holder(store, number)
    return next((tab for tab in _tabs if tab.save is held), None)
