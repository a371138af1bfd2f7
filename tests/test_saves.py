"""Automatic saves: whatever happens, nothing that a person made is lost."""

import errno
import json
import os
import random
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from weakref import WeakSet, WeakValueDictionary

import pytest

from boxscan.core.cli import main
from boxscan.core.examples import load_example
from boxscan.core.keeping import files
from boxscan.core.keeping.files import read_project
from boxscan.core.keeping.links import write_link
from boxscan.core.session import autosave, saves, writer
from boxscan.core.session import store as stores
from boxscan.core.session.autosave import Tab, open_autosave
from boxscan.core.session.handover import accept_offer, offer_project
from boxscan.core.session.notes import read_note, write_note
from boxscan.core.session.saves import list_saves
from boxscan.core.session.store import SaveStore, expire_saves

FIXTURES = Path(__file__).parent / "fixtures"
SEEDS = range(*map(int, os.environ.get("SAVE_SEEDS", "0,3").split(",")))
DAY = 86_400
write_project = lru_cache(maxsize=512)(files.write_project)


class Disk:
    """Fails every write while it `is_full`."""

    is_full = False

    def sync(self, _):
        if self.is_full:
            raise OSError(errno.ENOSPC, "No space left on device")


class BrowserTab(Tab):
    is_closed, redraws = False, 0

    def is_open(self):
        return not self.is_closed

    def redraw(self):
        self.redraws += 1


@pytest.fixture(autouse=True)
def disk(tmp_path, monkeypatch):
    """Nothing is written in the background: the tests say when."""
    writer.flush()
    monkeypatch.setenv("BOXSCAN_HOME", str(tmp_path))
    monkeypatch.delenv("BOXSCAN_KEEP_DAYS", raising=False)
    monkeypatch.setattr(writer, "_schedule", lambda seconds: None)
    monkeypatch.setattr(writer, "_tasks", {})
    restart(monkeypatch)
    monkeypatch.setattr(os, "fsync", (disk := Disk()).sync)
    return disk


def restart(monkeypatch):
    monkeypatch.setattr(saves, "_holders", WeakValueDictionary())
    monkeypatch.setattr(autosave, "_tabs", WeakSet())


def visit(store, wanted=None):
    return open_autosave(store, BrowserTab(), wanted)


def retitle(tab, title):
    tab.edit(lambda project: replace(project, title=title))


def list_titles(store):
    return sorted(entry.summarize().title for entry in list_saves(store))


def age(days):
    for path in stores.find_home().glob("*/*"):
        os.utime(path, (0, path.stat().st_mtime - days * DAY))


class Person:
    """Uses one browser carelessly. `made` is the model: the last state of each thing they made or changed."""

    def __init__(self, chance):
        self.chance, self.store, self.tabs, self.made = chance, SaveStore(), [], []

    def list_projects(self):
        """By save number, just as Earlier work would open them."""
        found = {}
        for number, *_ in list_saves(self.store):
            held = saves.find_holder(self.store, number)
            found[number] = write_project(held.project) if held else self.store.path(number).read_bytes()
        return found

    def change(self, tab, action):
        """A change replaces the state that it was made to, if the list had that as the tab's own save."""
        before = self.list_projects().get(tab.number)
        action()
        if before in self.made:
            self.made.remove(before)
        self.made.append(write_project(tab.workspace.project))

    def act(self, link):
        chance, saved = self.chance, self.list_projects()
        number = chance.choice([None, *saved])
        if not self.tabs or chance.random() < 0.1:
            self.tabs.append(tab := visit(self.store, number))
            assert number is None or write_project(tab.workspace.project) == saved[number]
            return
        tab, mark = chance.choice(self.tabs), chance.random()
        workspace = tab.workspace
        match chance.choices(
            ["edit", "travel", "example", "import", "link", "resume", "rename", "delete", "close", "reload"],
            (8, 6, 1, 1, 1, 4, 1, 0.5, 1, 1),
        )[0]:
            case "edit":
                row = dict.fromkeys(workspace.project.roles.inputs, mark)
                self.change(tab, lambda: tab.edit(lambda project: project.with_rows([row])))
            case "travel":
                trail = workspace.past if (back := mark < 0.7) else workspace.future
                if trail and trail[-1].number == workspace.number:
                    self.change(tab, lambda: tab.travel(back=back))
                else:
                    tab.travel(back=back)
            case "example":
                tab.open(load_example("xor"), is_own=False)
            case "import":
                tab.open(replace(load_example("and"), title=str(mark)))
                self.made.append(write_project(workspace.project))
            case "link":
                tab.open_link(link)
            case "resume" if number:
                tab.resume(number)
                assert write_project(workspace.project) == saved[number]
            case "rename" if number:
                tab.rename(number, str(mark))
                renamed = write_project(replace(read_project(saved[number]), title=str(mark)))
                self.made = [*(made for made in self.made if made != saved[number]), renamed]
            case "delete" if number:
                tab.delete(number)
                self.made = [made for made in self.made if made != saved[number]]
                assert number not in self.list_projects()
            case "close" | "reload" as leaving:
                tab.owner.is_closed = True
                self.tabs.remove(tab)
                if leaving == "reload":
                    self.tabs.append(visit(self.store, tab.number))
                    assert self.tabs[-1].workspace.project is workspace.project


@pytest.mark.parametrize("seed", SEEDS)
def test_every_project_that_a_person_changed_can_still_be_reached_whole(seed, disk, monkeypatch):
    chance, link = random.Random(seed), write_link(load_example("or"))
    people = [Person(chance), Person(chance)]
    for _ in range(250):
        chance.choice(people).act(link)
        event = chance.choices(["none", "write", "disk", "time", "restart"], [10, 8, 2, 1, 0.4])[0]
        if event == "disk":
            disk.is_full = not disk.is_full
        if event == "time":
            age(chance.choice([1, 91, 1_000]))
            expire_saves()
        if event in ("write", "restart"):
            writer.flush()
            for person in people:
                is_behind = any(s.is_unsaved and s.store == person.store for s in saves._holders.values())
                assert disk.is_full or not is_behind
                assert not is_behind or all("isn't saved yet" in tab.problem for tab in person.tabs)
                assert disk.is_full or not any(tab.problem for tab in person.tabs)
        if event == "restart" and not disk.is_full:
            restart(monkeypatch)
            for person in people:
                person.tabs.clear()
        for person in people:
            assert len({tab.number for tab in person.tabs}) == len(person.tabs)
            assert set(person.made) <= set(person.list_projects().values())
    assert sum(len(person.made) for person in people) > 10


def test_switching_between_saves_makes_no_copies_and_can_be_undone():
    tab = visit(store := SaveStore())
    retitle(tab, "First")
    first = tab.number
    tab.open(replace(load_example("xor"), title="Second"))
    second = tab.number
    for _ in range(40):
        tab.resume(first), writer.flush(), tab.resume(second), writer.flush()
    tab.open(load_example("and"), is_own=False), writer.flush()
    assert list_titles(store) == ["First", "Second"]
    tab.travel(back=True), tab.travel(back=True)
    assert (tab.workspace.project.title, tab.number) == ("First", first)


def test_a_second_tab_gets_a_copy_and_a_stranger_gets_nothing():
    first = visit(store := SaveStore())
    retitle(first, "Mine")
    second = visit(store, first.number)
    assert second.workspace.project.title == "Mine" and list_titles(store) == ["Mine"]
    retitle(second, "Variation")
    assert list_titles(store) == ["Mine", "Variation"]
    assert visit(SaveStore(), first.number).workspace.project.title == load_example("cubic").title


def test_two_servers_on_one_computer_never_overwrite_each_other(monkeypatch):
    first = visit(store := SaveStore())
    retitle(first, "Start"), writer.flush()
    with monkeypatch.context() as other_server:
        restart(other_server)
        second = visit(store)
        assert second.number == first.number
        retitle(second, "Two"), writer.flush()
    retitle(first, "One"), writer.flush()
    assert list_titles(store) == ["One", "Two"] and first.owner.redraws == 1


def test_a_failed_save_is_told_at_once_and_retried_until_it_works(disk):
    tab = visit(store := SaveStore())
    disk.is_full = True
    retitle(tab, "Precious"), write_note(store, "lessons", {"step": 3}), writer.flush()
    assert "No space left" in tab.problem and tab.owner.redraws == 1
    assert read_note(store, "lessons") == {"step": 3} and not list(store.folder.iterdir())
    disk.is_full = False
    writer.flush()
    assert not tab.problem and tab.owner.redraws == 2
    assert read_project(store.path(tab.number).read_bytes()).title == "Precious"
    assert read_note(store, "lessons") == {"step": 3} and read_note(SaveStore(), "lessons") is None


@pytest.mark.parametrize("bound", ["BYTES_PER_BROWSER", "BYTES_IN_ALL"])
def test_at_a_bound_nothing_is_evicted_and_deleting_makes_room(bound, monkeypatch):
    monkeypatch.setattr(stores, bound, 2 * stores._BLOCK)
    tab = visit(store := SaveStore())
    for title in "ABC":
        tab.open(replace(load_example("xor"), title=title)), writer.flush()
    assert "reached their limit" in tab.problem and list_titles(store) == ["A", "B", "C"]
    tab.delete(next(entry.number for entry in list_saves(store) if entry.summarize().title == "A"))
    writer.flush()
    assert not tab.problem and store.path(tab.number).exists() and list_titles(store) == ["B", "C"]


def test_saves_expire_only_if_the_host_says_so(monkeypatch):
    tab = visit(store := SaveStore())
    for title in ("Old", "New"):
        tab.open(replace(load_example("xor"), title=title)), writer.flush(), age(20)
    expire_saves()
    assert list_titles(store) == ["New", "Old"]
    monkeypatch.setenv("BOXSCAN_KEEP_DAYS", "30")
    expire_saves()
    assert list_titles(store) == ["New"]


def test_a_save_that_cannot_be_opened_is_left_alone():
    (store := SaveStore()).save(5, b"{broken")
    tab = visit(store)
    assert "left as it is" in tab.problem
    retitle(tab, "New"), writer.flush()
    assert store.path(5).read_bytes() == b"{broken" and list_titles(store) == ["New", "Unreadable"]


def test_the_same_link_resumes_the_work_even_with_the_first_tab_still_open():
    link, store = write_link(load_example("xor")), SaveStore()
    for title in ("Monday", "Tuesday", "Wednesday"):
        tab = visit(store)
        assert tab.open_link(link) == (title != "Monday") and not tab.workspace.past
        retitle(tab, title), writer.flush()
    assert list_titles(store) == ["Wednesday"]
    assert not visit(SaveStore()).open_link(link)


def test_an_offer_goes_to_the_first_browser_alone():
    token = offer_project(load_example("xor")).removeprefix("?open=").split("&")[0]
    accept_offer(first := SaveStore(), token), accept_offer(second := SaveStore(), token)
    assert (list_titles(first), list_titles(second)) == ([load_example("xor").title], [])


def test_the_owner_of_the_computer_can_find_every_save(capsys):
    for title in ("Ann's", "Bo's"):
        retitle(visit(SaveStore()), title), writer.flush(), age(1)
    assert main(["saves", "--json"]) == 0
    listed = json.loads(capsys.readouterr().out)
    assert [read_project(Path(save["file"]).read_bytes()).title for save in listed] == ["Bo's", "Ann's"]
    assert main(["saves"]) == 0 and "Ann's (16 rows · Sex from Pounds, Inches" in capsys.readouterr().out
