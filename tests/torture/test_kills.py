"""Four processes open a store of the first format, and are killed in each phase of their work on it."""

import signal
import time
from collections import Counter
from contextlib import closing
from random import Random

from support import old_stores
from support.compatibility import losses
from support.corpora import document, put_all
from support.vaults import ACME, append, pages_of
from torture import victim
from torture.children import PATIENCE_SECONDS, Child
from torture.history import WRITERS, History

from sourcebook import Sourcebook
from sourcebook.vault import Vault
from sourcebook.vault.compiler.current import current_graph
from sourcebook.vault.compiler.pipeline import compile_vault
from sourcebook.vault.markdown.page_file import parse

KILLS = dict(zip(victim.PHASES, (20, 40, 30, 35, 25, 20, 30), strict=True))
SHORT_KILLS = dict.fromkeys(victim.PHASES, 3)
MOST_A_ROUND = 8
WRITES_A_ROUND = 250
EDIT = "\nA line that the user wrote.\n"


class Crew:
    """A killed process is replaced at once. `landed` counts kills by the phase that each died in."""

    def __init__(self, home, seed, landed):
        self.board, self._home, self._seed, self._landed = victim.Board(), home, seed, landed
        self._random = Random(seed)
        self._children = [self._start(slot) for slot in range(len(WRITERS))]

    def kill_during(self, phase):
        """Whether the kill landed there: the process may have moved on."""
        self.board.compiles_wanted.value = phase in ("compile", "publish")
        slot = self._wait_for(phase)
        if slot is None:
            return False
        time.sleep(self._random.random() * self.board.seconds[phase].value)
        self._kill(slot)
        hit = bool(self.board.inside[phase][slot])
        self._landed[phase if hit else "elsewhere"] += 1
        for inside in self.board.inside.values():
            inside[slot] = False
        self._children[slot] = self._start(slot)
        return hit

    def let_write(self, writes):
        self.board.compiles_wanted.value = False
        self._wait_until(lambda: sum(self.board.acknowledged) >= writes, "write enough")

    def close(self):
        for child in self._children:
            child.process.kill()
        for slot in range(len(WRITERS)):
            self._kill(slot)

    def _start(self, slot):
        return Child(victim.work, self._home, self._seed, slot, self.board)

    def _kill(self, slot):
        self._children[slot].process.kill()
        outcome = self._children[slot].outcome()
        assert outcome == (-signal.SIGKILL, "", ""), outcome.err

    def _wait_for(self, phase):
        """None once the one migration is over."""

        def slots():
            if phase == "migration" and any(self.board.acknowledged):
                return [None]
            return [slot for slot, inside in enumerate(self.board.inside[phase]) if inside]

        return self._random.choice(self._wait_until(slots, f"reach the phase {phase}"))

    def _wait_until(self, check, goal):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (result := check()):
            assert all(child.process.is_alive() for child in self._children), "a process failed"
            assert time.monotonic() < deadline, f"the processes did not {goal}"
            time.sleep(0.0005)
        return result


def settle_in(book, vault, random):
    """Adds documents that never change, and edits the wiki as a user would. Returns the edited pages."""
    put_all(book, (document(random, number) for number in range(10)))
    book.put_many({"doc_id": name, "text": text} for name, text in ACME.items())
    with vault.lock("compile"):
        compile_vault(vault)
        sources = sorted(path for path in pages_of(vault) if path.startswith("sources/"))
        rewritten = [path for path in sources if any(writer in path for writer in WRITERS)]
        edited = ["mine.md", sources[-1], *rewritten[:1]]
        for path in edited:
            append(vault, path, EDIT)
    return {path: pages_of(vault)[path] for path in edited}


def check_at_rest(book, history, acknowledged):
    assert {gap.kind for gap in book.doctor().problems} <= {"pending_vectors", "index_lag"}
    history.check(lambda: [c for one in book.documents() for c in book.get(one.doc_id).chunks], acknowledged)
    for mode in victim.MODES:
        history.check_search(book, mode, acknowledged)
    book.sync()
    assert book.doctor().problems == []


def check_wiki(vault, edits, fresh):
    """One compile gives what it gives in an empty folder, apart from the user's edits."""
    compile_vault(vault)
    assert compile_vault(vault).changed_pages == []
    compile_vault(fresh)
    pages, wanted = pages_of(vault), pages_of(fresh)
    assert {path: pages.get(path) for path in edits} == edits
    # A community keeps the name that it had, which a new folder cannot know.
    listed = {page.path for page in current_graph(vault).pages if page.kind == "community_summary"}
    anew = {path for path in wanted if path.startswith("graph/communities/")}
    assert pages.keys() == (wanted.keys() - anew) | listed | edits.keys() and len(listed) == len(anew)
    for path in (path for path in wanted if path.startswith("sources/") and path not in edits):
        assert parse(pages[path])[1] == parse(wanted[path])[1]
    assert list(vault.root.rglob("*.tmp")) == []


def play_round(home, seed, wanted, landed):
    recorded = old_stores.unpack(min(old_stores.STORES.glob("*.zip")), home)
    history, random = History(seed), Random(seed)
    aims = [phase for phase in wanted for _ in range(min(wanted[phase] - landed[phase], MOST_A_ROUND))]
    later = [phase for phase in aims if phase != "migration"]
    with closing(Crew(home, seed, landed)) as crew:
        for _ in range(aims.count("migration")):  # Another process takes over each time.
            crew.kill_during("migration")
        with victim.open_book(home) as book:
            edits = settle_in(book, Vault(book, home / "vault"), random)
        for phase in random.sample(later, len(later)):
            any(crew.kill_during(phase) for _ in range(10))
            with victim.open_book(home) as book:
                history.check_search(book, "lexical", crew.board.acknowledged)
        crew.let_write(WRITES_A_ROUND if later else 0)
    with victim.open_book(home) as book:
        check_at_rest(book, history, crew.board.acknowledged)
        check_wiki(Vault(book, home / "vault"), edits, Vault(book, home / "fresh"))
    with Sourcebook(home / "store", create=False) as book:
        assert list(losses(recorded["observed"], old_stores.observe(book))) == []
    return sum(crew.board.acknowledged)


def test_kills_lose_no_acknowledged_write_and_bring_back_no_deleted_passage(tmp_path, pytestconfig, capsys):
    wanted = Counter(SHORT_KILLS if pytestconfig.getoption("short") else KILLS)
    seed, landed, writes = pytestconfig.getoption("seed"), Counter(), 0
    for number in range(20):
        if wanted - landed:
            writes += play_round(tmp_path.resolve() / str(number), f"{seed}.{number}", wanted, landed)
    with capsys.disabled():
        print(f"\nSeed {seed}: {writes:,} acknowledged writes. Kills: {dict(landed)}")
    assert not wanted - landed, "too few kills landed in these phases"
