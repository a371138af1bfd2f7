"""Which browser tab works on which save. No two tabs ever write to the same one."""

import logging
import secrets
import threading
from collections.abc import Callable
from weakref import WeakValueDictionary

from ..errors import InputError
from ..examples import load_example
from ..keeping.files import read_project, require_savable, write_project
from ..project import Project
from .history import Workspace
from .store import SaveStore, prune_all

FIRST_EXAMPLE = "cubic"
_PRUNE_EVERY = 50
_PAUSE_SECONDS = 0.15

_lock = threading.Lock()
_open: WeakValueDictionary[tuple[SaveStore, int], "Autosave"] = WeakValueDictionary()


class Autosave:
    """A workspace that saves itself to `store` in the background. `owner` names the tab that is using it.

    `is_own` is false while it holds an untouched example, which isn't worth a save of its own.
    """

    def __init__(self, store: SaveStore, owner: str, project: Project, number: int | None = None) -> None:
        self.store, self.owner, self.is_own, self.problem = store, owner, True, ""
        self.workspace = Workspace(project, self._claim(number), self._save_soon)
        self._unsaved: dict[int, Project] = {}
        self._saving, self._saves = threading.Lock(), 0

    def edit(self, change: Callable[[Project], Project]) -> None:
        self.workspace.edit(change)
        self.is_own = True

    def open(self, project: Project, *, is_own: bool = True) -> None:
        """Put `project` in the place of the present work, whose save stays as it is. This can be undone."""
        require_savable(project)
        self.workspace.edit(lambda _: project, self._claim() if self.is_own else self.workspace.number)
        self.is_own = is_own

    def travel(self, *, back: bool) -> None:
        (self.workspace.undo if back else self.workspace.redo)()
        self.is_own = True

    def flush(self) -> None:
        """Write what is unsaved, now."""
        with self._saving:
            while self._unsaved:
                number = next(iter(self._unsaved))
                try:
                    self.store.save(number, write_project(self._unsaved.pop(number)))
                    self.problem = ""
                except OSError as error:
                    logging.getLogger("boxscan").warning("Could not save: %s", error)
                    self.problem = (
                        f"The server can't save your work ({error.strerror}). Download the project file."
                    )
                if self._saves % _PRUNE_EVERY == 0:
                    prune_all()
                self._saves += 1

    def _claim(self, number: int | None = None) -> int:
        number = number or 1 + secrets.randbelow(10**9)
        _open[self.store, number] = self
        return number

    def _save_soon(self) -> None:
        workspace = self.workspace
        if self.is_own or workspace.past:
            self._unsaved[workspace.number] = workspace.project
            # The pause keeps saving out of the way of the redraw, and an edit and its refit make one save.
            saver = threading.Timer(_PAUSE_SECONDS, self.flush)
            saver.daemon = False  # The server waits for it before it exits.
            saver.start()


def open_autosave(
    store: SaveStore, owner: str, wanted: int | None, is_present: Callable[[str], bool]
) -> Autosave:
    """The desk for a tab that has just opened: on the save `wanted`, or else the newest, or else an example.

    After a reload the old desk is taken over, with its history and any running fit. If another tab that
    `is_present` is still using the save, this one gets a copy, which is saved only once it changes.
    """
    numbers = store.list_numbers()
    is_known = wanted is not None and (wanted in numbers or (store, wanted) in _open)
    problem = ""
    for number in [wanted] if wanted and is_known else numbers[:1]:
        with _lock:
            live = _open.get((store, number))
            if live and live.workspace.number == number:
                if not is_present(live.owner):
                    live.owner = owner
                    return live
                copy = Autosave(store, owner, live.workspace.project)
                copy.is_own = False
                return copy
        try:
            project = read_save(store, number)
        except InputError as error:
            problem = f"Your saved work was left as it is, because it can't be opened. {error}"
        else:
            with _lock:
                return Autosave(store, owner, project, None if (store, number) in _open else number)
    autosave = Autosave(store, owner, load_example(FIRST_EXAMPLE))
    autosave.is_own, autosave.problem = False, problem
    return autosave


def read_save(store: SaveStore, number: int) -> Project:
    try:
        return read_project(store.path(number).read_bytes())
    except OSError as error:
        raise InputError(f"The save can't be read ({error.strerror}).") from None
