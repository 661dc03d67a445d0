"""Finds problems in the wiki: stale or edited pages, broken links and pins, and sources that disagree."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import PurePosixPath
from typing import Literal

from sourcebook.records import Resolution
from sourcebook.vault.compiler.current import as_compiled
from sourcebook.vault.compiler.derived_files import tracked
from sourcebook.vault.compiler.pipeline import restore
from sourcebook.vault.compiler.publisher import is_compiled, read_wiki
from sourcebook.vault.graph import files
from sourcebook.vault.graph.records import Graph
from sourcebook.vault.layout import Vault, text_of
from sourcebook.vault.markdown.markup import links_in, pins_in, sources_in
from sourcebook.vault.markdown.page_file import is_untouched, page_of, parse
from sourcebook.vault.records import Page, VaultRecord
from sourcebook.vault.storage.packs import PACKS
from sourcebook.vault.storage.sessions import record_session
from sourcebook.vault.storage.tasks import TASKS
from sourcebook.vault.topics.analysis import analyse_all
from sourcebook.vault.topics.contradictions import find_contradictions

Severity = Literal["error", "warning", "info"]

_CLAIMS = re.compile(r"(?ims)^## Claims[ \t]*$(.*?)(?=^##? |\Z)")
_BULLET = re.compile(r"(?m)^[-*+] .*")
_COMPILE = "Run `sourcebook compile`."
_REVIEW = "Run `sourcebook compile`, then `sourcebook review` to take the new text over your edit."


class LintFinding(VaultRecord):
    severity: Severity
    code: str
    message: str
    page_path: str | None = None
    related_source_ids: list[str] | None = None
    related_page_ids: list[str] | None = None


def lint_vault(vault: Vault) -> list[LintFinding]:
    """Return the findings, with errors and warnings first."""
    restore(vault)
    graph = files.load(vault)
    if graph is None:
        message = f"Nothing is compiled. {_COMPILE}"
        return [LintFinding(severity="warning", code="graph_missing", message=message)]
    with tracked(vault):
        findings = [
            *_page_findings(vault, graph, read_wiki(vault)),
            *_replaced_pages(vault),
            *_contradictions(vault),
        ]
    if new := sorted(vault.source_hashes().keys() - {source.source_id for source in graph.sources}):
        message = f"Sources that are not in the wiki yet: {len(new):,}. {_COMPILE}"
        findings.append(
            LintFinding(severity="info", code="uncompiled", message=message, related_source_ids=new)
        )
    for error in (*TASKS.errors(vault), *PACKS.errors(vault)):
        findings.append(LintFinding(severity="error", code="damaged_record", message=str(error)))
    record_session(vault, "lint", "wiki", {"findings": len(findings)})
    return sorted(findings, key=lambda finding: finding.severity == "info")


def _page_findings(vault: Vault, graph: Graph, texts: Mapping[str, str]) -> Iterator[LintFinding]:
    parsed = {path: parse(text) for path, text in texts.items()}
    links = {path: links_in(body) for path, (_, body) in parsed.items()}
    linked = {target for path, targets in links.items() for target in targets if target != path}
    # Obsidian also finds a page by its file name alone.
    known = {name for path in texts for name in (path, PurePosixPath(path).name)}
    resolve, hashes, schema = cache(vault.book.resolve), vault.source_hashes(), vault.schema_hash()
    for path, (fields, body) in parsed.items():
        page, compiled = as_compiled(page_of(path, fields), graph), is_compiled(path, texts[path])
        edited = compiled and not is_untouched(texts[path])
        advice = _REVIEW if edited else _COMPILE if compiled else "Check that it still holds."
        issues = list(_staleness(page, hashes, schema if compiled else page.schema_hash, advice))
        if issues or edited or not compiled:  # Otherwise its sources are unchanged, and so are its pins.
            issues += _broken_pins(body, resolve)
        if not compiled and any(code == "broken_pin" for _, code, _ in issues):
            issues += _other_copies(vault, path)
        if any(not sources_in(line) for part in _CLAIMS.findall(body) for line in _BULLET.findall(part)):
            issues.append(("warning", "uncited_claims", "A bullet under Claims cites no source."))
        lost = [t for t in links[path] if t not in known and not (vault.wiki / t[:-3]).suffix]
        if lost and not PACKS.owns_page(path):  # A pack links to the topics that existed when it was built.
            issues.append(
                ("warning", "broken_link", f"It links to what is not there: {', '.join(lost[:5])}.")
            )
        if edited:
            issues.append(("info", "edited_page", "It was edited by hand, so compile leaves it as it is."))
        if path not in linked and page.kind not in ("index", "insight"):
            issues.append(("info", "orphan_page", "No page links to it."))
        for severity, code, message in issues:
            yield LintFinding(
                severity=severity,
                code=code,
                message=f"{page.title}: {message}",
                page_path=str(vault.wiki / path),
                related_source_ids=page.source_ids,
                related_page_ids=[page.id],
            )


def _other_copies(vault: Vault, path: str) -> Iterator[tuple[Severity, str, str]]:
    """Point to a pack's record or an answer's images, which hold the same quotations as the page."""
    name = PurePosixPath(path).stem
    if PACKS.owns_page(path):
        other = vault.state / PACKS.state_folder / f"{name}.json"
    else:
        other = vault.wiki / "outputs" / "assets" / name
    if other.exists():
        yield "info", "quoted_elsewhere", f"{other} holds its quotations too."


def _replaced_pages(vault: Vault) -> Iterator[LintFinding]:
    """Check the pins of the hand-edited pages that a review set aside."""
    for name, path in vault.files(vault.state / "approvals", ".md").items():
        if name.partition("/")[2].startswith("replaced/"):
            for severity, code, message in _broken_pins(text_of(path) or "", vault.book.resolve):
                yield LintFinding(severity=severity, code=code, message=message, page_path=path.path)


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


def _contradictions(vault: Vault) -> Iterator[LintFinding]:
    """Find contradictions between the stored documents, whether or not they are compiled."""
    for pair in find_contradictions(analyse_all(vault, vault.book.inventory.versions())[0]):
        yield LintFinding(
            severity="warning",
            code="contradiction",
            message=" disagrees with ".join(f"“{claim.quote.text}” [{claim.quote.pin}]" for claim in pair),
            related_source_ids=[claim.source_id for claim in pair],
            related_page_ids=[f"source:{claim.source_id}" for claim in pair],
        )
