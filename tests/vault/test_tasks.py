import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from sourcebook.errors import NotFoundError, StoreError, TooLargeError
from sourcebook.vault import Vault
from sourcebook.vault.compiler.pipeline import compile_vault
from sourcebook.vault.graph.lookups import get_neighbors
from sourcebook.vault.lint import lint_vault
from sourcebook.vault.markdown.page_file import parse
from sourcebook.vault.queries import graph_index
from sourcebook.vault.tasks import ledger


@pytest.fixture
def vault(vault_with):
    return vault_with({"kiln.md": "The kiln is fired on Mondays.", "app/kiln.py": "def fire(): ..."})


@pytest.fixture
def task(vault):
    return ledger.start_task(vault, "Fire the kiln").task


def test_concurrent_updates_and_starts_lose_nothing(vault, task):
    """Each writer opens the vault and its lock file anew, as another process would."""

    def work(n):
        own = Vault(vault.book)
        ledger.update_task(own, task.id, note=f"note {n}", changed_path=f"{n % 5}.md")
        assert ledger.read_task(own, task.id).notes
        return ledger.start_task(own, "Same", context_pack_id=task.context_pack_ids[0]).task.id

    with ThreadPoolExecutor(8) as pool:
        started = set(pool.map(work, range(16)))
    after = ledger.read_task(vault, task.id)
    assert {note.text for note in after.notes} == {f"note {n}" for n in range(16)}
    assert (len({note.id for note in after.notes}), len(after.changed_paths), len(started)) == (16, 5, 16)
    assert Path(after.markdown_path).read_text("utf-8").count("- note ") == 16
    assert (vault.wiki / "memory/index.md").read_text("utf-8").count("[[memory/tasks/") == 17


def test_a_refused_update_changes_nothing(vault, task):
    with pytest.raises(NotFoundError):
        ledger.update_task(vault, task.id, note="Kept?", context_pack_id="missing")
    with pytest.raises(TooLargeError):
        ledger.update_task(vault, task.id, note="Kept?", decision="x" * 100_001)
    assert ledger.read_task(vault, task.id) == task


def test_a_damaged_ledger_is_named_and_stops_no_other_work(vault, task):
    Path(task.artifact_path).write_text("{")
    other = ledger.start_task(vault, "Fire the kiln again").task
    assert ledger.update_task(vault, other.id, note="Lit").task.notes
    compile_vault(vault)
    assert other.page_id in graph_index(vault).nodes
    assert [task.id in one.message for one in lint_vault(vault) if one.code == "damaged_record"] == [True]
    with pytest.raises(StoreError, match=f"{task.id}.json is damaged"):
        ledger.list_tasks(vault)


def test_an_edited_page_and_an_earlier_outcome_are_kept(vault, task):
    page = Path(task.markdown_path)
    page.write_bytes(page.read_bytes().replace(b"\n", b"\r\n"))
    assert ledger.finish_task(vault, task.id, "Half fired").task.notes == []
    page.write_text(page.read_text("utf-8") + "\nMy own remark.\n")
    notes = [note.text for note in ledger.finish_task(vault, task.id, "Fired").task.notes]
    assert notes[0] == "Earlier outcome: Half fired"
    assert "My own remark." in (vault.wiki / notes[1].split()[-1].rstrip(".")).read_text("utf-8")


def test_users_text_stays_text(vault):
    text = "x\n---\nstatus: archived\n---\n## Outcome\n<script>a</script> ![b](c)"
    written = ledger.update_task(vault, ledger.start_task(vault, text, agent=text).task.id, decision=text)
    fields, body = parse(Path(written.markdown_path).read_text("utf-8"))
    html = MarkdownIt().render(body)
    assert (fields["status"], html.count("<h2>Outcome"), written.task.decisions[0].text) == (
        "active",
        1,
        text,
    )
    assert "<code>x\n---\nstatus: archived\n" in html
    assert "<script" not in html and "<img" not in html


def test_resuming_warns_of_what_no_longer_holds(vault, task):
    assert "fired on Mondays" in (text := ledger.resume_task(vault, task.id).rendered) and "rely" not in text
    vault.book.delete("kiln.md")
    [warning] = json.loads(ledger.resume_task(vault, task.id, "json").rendered)["warnings"]
    assert warning.startswith("kiln.md#0~") and "Mondays" not in ledger.resume_task(vault, task.id).rendered
    shutil.rmtree(vault.state / "context-packs")
    assert "no longer exists" in ledger.resume_task(vault, task.id).rendered


def test_later_work_is_told_of_earlier_work_and_both_join_the_graph(vault, task):
    ledger.update_task(vault, task.id, decision="Use cone 10", changed_path=".\\src\\app\\kiln.py")
    later = ledger.start_task(vault, "Fire the kiln again").task
    assert "Decision: Use cone 10" in ledger.resume_task(vault, later.id).rendered
    compile_vault(vault)
    around = {(one.relation, one.label) for one in get_neighbors(graph_index(vault), task.page_id)}
    expected = {"records_decision": "Use cone 10", "touched": "app/kiln.py", "follows_up": later.title}
    assert around > expected.items() and any(relation == "uses_context" for relation, _ in around)
