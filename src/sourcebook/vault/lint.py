"""What is wrong with the wiki: stale or edited pages, broken links and pins, and sources that disagree."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import PurePosixPath
from typing import Literal

from sourcebook.records import Resolution
from sourcebook.vault.compiler import restore
from sourcebook.vault.derived_files import tracked
from sourcebook.vault.graph import files
from sourcebook.vault.layout import Vault, text_of
from sourcebook.vault.markup import links_in, pins_in, sources_in
from sourcebook.vault.packs.records import PACKS
from sourcebook.vault.pages import is_untouched, page_of, parse
from sourcebook.vault.publisher import is_compiled, read_wiki
from sourcebook.vault.records import Page, Record
from sourcebook.vault.sessions import record_session
from sourcebook.vault.tasks.records import TASKS
from sourcebook.vault.topics.analysis import analyse_all
from sourcebook.vault.topics.contradictions import find_contradictions

Severity = Literal["error", "warning", "info"]

_CLAIMS = re.compile(r"(?ims)^## Claims[ \t]*$(.*?)(?=^##? |\Z)")
_BULLET = re.compile(r"(?m)^[-*+] .*")
_COMPILE = "Run `sourcebook compile`."
_REVIEW = "Run `sourcebook compile`, then `sourcebook review` to take the new text over your edit."


class Finding(Record):
    severity: Severity
    code: str
    message: str
    page_path: str | None = None
    related_source_ids: list[str] | None = None
    related_page_ids: list[str] | None = None


def lint_vault(vault: Vault) -> list[Finding]:
    """Errors and warnings first."""
    restore(vault)
    graph = files.load(vault)
    if graph is None:
        return [Finding(severity="warning", code="graph_missing", message=f"Nothing is compiled. {_COMPILE}")]
    with tracked(vault):
        findings = [
            *_page_findings(vault, read_wiki(vault)),
            *_replaced_pages(vault),
            *_contradictions(vault),
        ]
    if new := sorted(vault.source_hashes().keys() - {source.source_id for source in graph.sources}):
        message = f"Sources that are not in the wiki yet: {len(new):,}. {_COMPILE}"
        findings.append(Finding(severity="info", code="uncompiled", message=message, related_source_ids=new))
    for fault in (*TASKS.faults(vault), *PACKS.faults(vault)):
        findings.append(Finding(severity="error", code="damaged_record", message=str(fault)))
    record_session(vault, "lint", "wiki", {"findings": len(findings)})
    return sorted(findings, key=lambda finding: finding.severity == "info")


def _page_findings(vault: Vault, texts: Mapping[str, str]) -> Iterator[Finding]:
    parsed = {path: parse(text) for path, text in texts.items()}
    links = {path: links_in(body) for path, (_, body) in parsed.items()}
    linked = {target for path, targets in links.items() for target in targets if target != path}
    # Obsidian also finds a page by its file name alone.
    known = {name for path in texts for name in (path, PurePosixPath(path).name)}
    resolve, hashes, schema = cache(vault.book.resolve), vault.source_hashes(), vault.schema_hash()
    for path, (fields, body) in parsed.items():
        page, compiled = page_of(path, fields), is_compiled(path, texts[path])
        edited = compiled and not is_untouched(texts[path])
        advice = _REVIEW if edited else _COMPILE if compiled else "Check that it still holds."
        faults = list(_staleness(page, hashes, schema if compiled else page.schema_hash, advice))
        if faults or edited or not compiled:  # Else its pins hold, since its sources are as they were.
            faults += _broken_pins(body, resolve)
        if not compiled and any(code == "broken_pin" for _, code, _ in faults):
            faults += _companions(vault, path)
        if any(not sources_in(line) for part in _CLAIMS.findall(body) for line in _BULLET.findall(part)):
            faults.append(("warning", "uncited_claims", "A bullet under Claims cites no source."))
        lost = [t for t in links[path] if t not in known and not (vault.wiki / t[:-3]).suffix]
        if lost and not PACKS.shows(path):  # A pack names the topics of its day.
            faults.append(
                ("warning", "broken_link", f"It links to what is not there: {', '.join(lost[:5])}.")
            )
        if edited:
            faults.append(("info", "edited_page", "It was edited by hand, so compile leaves it as it is."))
        if path not in linked and page.kind not in ("index", "insight"):
            faults.append(("info", "orphan_page", "No page links to it."))
        for severity, code, message in faults:
            yield Finding(
                severity=severity,
                code=code,
                message=f"{page.title}: {message}",
                page_path=str(vault.wiki / path),
                related_source_ids=page.source_ids,
                related_page_ids=[page.id],
            )


def _companions(vault: Vault, path: str) -> Iterator[tuple[Severity, str, str]]:
    """Name the record of a pack and the pictures of an answer, which quote what the page does."""
    name = PurePosixPath(path).stem
    if PACKS.shows(path):
        other = vault.state / PACKS.state_folder / f"{name}.json"
    else:
        other = vault.wiki / "outputs" / "assets" / name
    if other.exists():
        yield "info", "quoted_elsewhere", f"{other} holds its quotations too."


def _replaced_pages(vault: Vault) -> Iterator[Finding]:
    """Check the pins of the hand-edited pages that a review set aside."""
    for name, path in vault.files(vault.state / "approvals", ".md").items():
        if name.partition("/")[2].startswith("replaced/"):
            for severity, code, message in _broken_pins(text_of(path) or "", vault.book.resolve):
                yield Finding(severity=severity, code=code, message=message, page_path=path.path)


def _staleness(
    page: Page, hashes: Mapping[str, str], schema: str, advice: str
) -> Iterator[tuple[Severity, str, str]]:
    was = page.source_semantic_hashes
    changed = [s for s in page.source_ids if s not in hashes or hashes[s] != was.get(s, hashes[s])]
    if changed:
        yield "warning", "stale_page", f"Changed or deleted since: {', '.join(changed[:5])}. {advice}"
    elif page.schema_hash != schema:
        yield "warning", "stale_page", f"The schema file has changed since. {advice}"


def _broken_pins(body: str, resolve: Callable[[str], Resolution]) -> Iterator[tuple[Severity, str, str]]:
    for pin in pins_in(body):
        if (now := resolve(pin)).status == "moved":
            yield "info", "moved_pin", f"The passage {pin} is now {now.citation}."
        elif now.status != "current":
            yield "warning", "broken_pin", f"The passage {pin} was {now.status}."


def _contradictions(vault: Vault) -> Iterator[Finding]:
    """Between the documents as they are now, compiled or not."""
    for pair in find_contradictions(analyse_all(vault, vault.book.inventory.versions())[0]):
        yield Finding(
            severity="warning",
            code="contradiction",
            message=" disagrees with ".join(f"“{claim.quote.text}” [{claim.quote.pin}]" for claim in pair),
            related_source_ids=[claim.source_id for claim in pair],
            related_page_ids=[f"source:{claim.source_id}" for claim in pair],
        )
