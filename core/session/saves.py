"""One piece of work and its file. Only one `Save` may write to a file, so no work overwrites other work."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from weakref import WeakValueDictionary

from ..errors import InputError
from ..keeping.files import read_project, write_project
from ..project import Project
from .store import SaveStore, Stamp, list_files, make_number, read_stamp
from .summary import Summary, summarize, summarize_file
from .writer import write_soon

lock = threading.RLock()
"""Held while a file is read or written, or passes from one `Save` to another."""
_holders: WeakValueDictionary[tuple[SaveStore, int], "Save"] = WeakValueDictionary()


class Save:
    """`project` is the latest state. Until it `is_kept` it is an untouched example or copy, with no file.

    `on_news` is called, from another thread, when its number changes or writing it fails or recovers.
    """

    def __init__(self, store: SaveStore, project: Project, number: int | None = None) -> None:
        self.store, self.project, self.is_kept = store, project, False
        self.changed = time.time()
        self.on_news: Callable[[], None] = lambda: None
        self.number = number or make_number()
        self._claim(self.number)

    @classmethod
    def read(cls, store: SaveStore, number: int) -> "Save":
        """The work under `number`, with the right to write there. Whoever had that is left with a copy."""
        with lock:
            if held := find_holder(store, number):
                is_kept, held.is_kept = held.is_kept, False
                project, written, stamp = held.project, held._written, held._stamp
                held._claim(make_number())
            else:
                stamp, is_kept = read_stamp(store.path(number)), True
                try:
                    project = written = read_project(store.path(number).read_bytes())
                except OSError as error:
                    raise InputError(f"The save can't be read ({error.strerror}).") from None
            save = cls(store, project, number)
            save._written, save._stamp = written, stamp
            save.update(project, keep=is_kept)
            return save

    @property
    def is_unsaved(self) -> bool:
        return self.is_kept and self.project is not self._written

    def update(self, project: Project, *, keep: bool) -> None:
        """This takes no lock, so that an edit never waits for the disk."""
        self.project = project
        if keep:
            self.is_kept = True
        if self.is_unsaved:
            self.changed = time.time()
            write_soon(self.store, self, self._write, lambda: self.on_news())

    def _claim(self, number: int) -> None:
        with lock:
            if _holders.get(old := (self.store, self.number)) is self:
                del _holders[old]
            self.number = number
            self._stamp: Stamp | None = None
            self._written: Project | None = None
            _holders[self.store, number] = self

    def _yield_if_overtaken(self) -> None:
        """Another server on this computer may have changed the file. This work then goes on in a new one.

        A file that is gone, or out of reach for now, holds nothing that could be overwritten.
        """
        is_changed = read_stamp(self.store.path(self.number)) not in (None, self._stamp)
        if is_changed or _holders.get((self.store, self.number)) is not self:
            self.is_kept = self.is_unsaved
            self._claim(make_number())
            self.on_news()

    def _write(self) -> None:
        project = self.project
        data = write_project(project)
        with lock:
            if self.is_unsaved:
                self._yield_if_overtaken()
                self.store.save(self.number, data)
                self._written, self._stamp = project, read_stamp(self.store.path(self.number))


class Entry(NamedTuple):
    """A line in a list of saves. `changed` is in seconds since 1970."""

    number: int
    changed: float
    summarize: Callable[[], Summary]


def find_holder(store: SaveStore, number: int) -> Save | None:
    """The `Save` in this process that has the latest state of `number`, if any does."""
    with lock:
        if held := _holders.get((store, number)):
            held._yield_if_overtaken()
        return _holders.get((store, number))


def list_saves(store: SaveStore) -> list[Entry]:
    """The newest first, along with work that is still on its way to the disk."""
    with lock:
        waiting = [save for save in _holders.values() if save.store == store and save.is_unsaved]
        for save in waiting:
            save._yield_if_overtaken()
        entries = {
            int(path.stem): Entry(int(path.stem), stamp.changed / 1e9, partial(summarize_file, path, stamp))
            for path, stamp in list_files(store.folder.name).items()
        }
        entries |= {s.number: Entry(s.number, s.changed, partial(summarize, s.project)) for s in waiting}
    return sorted(entries.values(), key=lambda entry: -entry.changed)


def delete_save(store: SaveStore, number: int) -> None:
    """A tab that shows it is left with a copy, which is saved only if it changes."""
    with lock:
        held = find_holder(store, number)
        try:
            store.path(number).unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"The save can't be deleted ({error.strerror}).") from None
        if held:
            held.is_kept = False
            held._claim(make_number())
