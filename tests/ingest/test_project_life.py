"""A project's ordinary life, at random: after every step, the store keeps its promises."""

import shutil
import tempfile
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from support.folders import ids, open_book, text_of, traces, write

PASSWORD = "zqxjvkwpfb"
ANCHOR = "docs/anchor.txt"
"""Never touched, since a folder that loses all its files at once is taken to be unmounted."""
names = st.sampled_from([f"docs/{folder}{name}.txt" for folder in ("", "sub/") for name in "ab"])
picks = st.integers(0, 3)


@dataclass(frozen=True)
class Stored:
    text: str
    title: str | None = None


class Project(RuleBasedStateMachine):
    """`files` models the disk and `stored` the store. Each edit has a text of its own."""

    def __init__(self, home):
        super().__init__()
        self.home, self.numbers = Path(tempfile.mkdtemp(dir=home)), count(100)
        self.folder, self.secrets = self.home / "project", "docs/cfg"
        self.files, self.stored, self.kept_titles, self.held_out = {}, {}, {}, set()
        write(self.folder, {ANCHOR: "Anchor.", "docs/cfg/core.cfg": f"enable secret 5 {PASSWORD}"})
        self.book = open_book(self.folder / ".sourcebook")
        self.book.add(self.folder / "docs/cfg", embed=False, redact=True)
        self.book.add(self.folder / "docs", embed=False)
        self.edit("docs/a.txt")
        self.sync()

    def teardown(self):
        self.book.close()

    def pick(self, among, number):
        return sorted(among)[number % len(among)]

    def save(self, name, text):
        self.files[name] = text
        write(self.folder, {name: text})

    def catch_up(self):
        """What a sync does. A title stays with its name, and follows its text to a new name."""
        readable = {name: text for name, text in self.files.items() if name not in self.held_out}
        for name in self.stored.keys() - readable.keys():
            self.kept_titles[name] = self.stored.pop(name)
        for name, text in readable.items():
            if name in self.stored:
                self.stored[name] = replace(self.stored[name], text=text)
            else:
                self.stored[name] = Stored(text, self.title_on_arrival(name, text))
        for name in readable:
            self.kept_titles.pop(name, None)

    def title_on_arrival(self, name, text):
        """Where several earlier files have a claim on a new one, the title of any of them will do."""
        claims = {old.title for other, old in self.kept_titles.items() if other == name or old.text == text}
        title = self.book.get(name).title
        if title in claims:
            return title
        assert not (name in self.kept_titles and self.kept_titles[name].title), "its labels did not return"
        return None

    @rule(name=names)
    def edit(self, name):
        self.save(name, f"The refund takes {next(self.numbers)} days.")

    @precondition(lambda self: self.files)
    @rule(number=picks, target_name=names, keep=st.booleans())
    def copy_or_rename(self, number, target_name, keep):
        name = self.pick(self.files, number)
        text = self.files[name]
        if not keep:
            self.delete_file(number)
        self.save(target_name, text)

    @precondition(lambda self: self.files)
    @rule(number=picks)
    def delete_file(self, number):
        name = self.pick(self.files, number)
        del self.files[name]
        (self.folder / name).unlink()

    @rule(edited=st.booleans())
    def rename_the_redacted_folder(self, edited):
        old, self.secrets = self.secrets, f"docs/cfg{next(self.numbers)}"
        (self.folder / old).rename(self.folder / self.secrets)
        if edited:
            text = f"enable secret 5 {PASSWORD}{next(self.numbers)}"
            write(self.folder / self.secrets, {"core.cfg": text, "new.cfg": text + "0"})

    @rule(move=st.booleans())
    def copy_or_move_the_project(self, move):
        self.book.close()
        old, self.folder = self.folder, self.home / f"project{next(self.numbers)}"
        (shutil.move if move else shutil.copytree)(old, self.folder)
        write(old, dict.fromkeys(self.files, "The original's text."))
        self.book = open_book(self.folder / ".sourcebook")

    @precondition(lambda self: self.stored)
    @rule(number=picks)
    def label(self, number):
        name, title = self.pick(self.stored, number), f"Title {next(self.numbers)}"
        self.book.update(name, title=title)
        self.stored[name] = replace(self.stored[name], title=title)

    @precondition(lambda self: self.stored)
    @rule(number=picks)
    def remove(self, number):
        name = self.pick(self.stored, number)
        assert self.book.remove(name).removed == [name]
        text = self.stored.pop(name).text
        self.kept_titles = {other: old for other, old in self.kept_titles.items() if old.text != text}
        self.held_out.add(name)

    @precondition(lambda self: self.held_out & self.files.keys())
    @rule(number=picks)
    def add_again(self, number):
        name = self.pick(self.held_out & self.files.keys(), number)
        assert self.book.add(self.folder / name, embed=False).added == [name]
        self.held_out.remove(name)
        self.stored[name] = Stored(self.files[name], self.title_on_arrival(name, self.files[name]))

    @rule()
    def sync(self):
        assert self.book.sync(embed=False).failed == []
        self.catch_up()

    @precondition(lambda self: self.stored)
    @rule(number=picks)
    def cite_without_a_sync(self, number):
        """A reader that may not write is never given the old text as current."""
        name, reader = self.pick(self.stored, number), self.book.handle(reread=False)
        old = self.stored[name].text
        pin, is_current = self.book.get(name).chunks[0].pin, self.files.get(name) == old
        assert (reader.resolve(pin).status == "current") == is_current
        assert reader.verify(f"{old} [{name}#0]").passed == is_current
        assert (old in reader.ask("How long does the refund take?", doc_id=name).text) <= is_current

    @invariant()
    def the_store_holds_what_the_model_does(self):
        assert [name for name in ids(self.book) if "cfg" not in name] == sorted([ANCHOR, *self.stored])
        for name, (text, title) in ((name, (one.text, one.title)) for name, one in self.stored.items()):
            document = self.book.get(name)
            assert (text_of(self.book, name), document.title) == (text, title or Path(name).stem)
            assert document.source == str(self.folder / name)
        assert self.book.inventory.held_out() == sorted(self.folder / name for name in self.held_out)
        assert traces(self.folder / ".sourcebook", PASSWORD) == []


@pytest.mark.usefixtures("read_here")
def test_nothing_is_lost_leaked_or_served_stale(tmp_path):
    run_state_machine_as_test(
        lambda: Project(tmp_path), settings=settings(max_examples=12, stateful_step_count=25)
    )
