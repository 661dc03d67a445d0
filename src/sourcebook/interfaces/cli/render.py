"""Prints each kind of result for a terminal."""

import math
import re
from collections.abc import Collection, Sequence

from rich.text import Text

from sourcebook.interfaces.cli.output import plain, print_gaps, print_table, say, stdout, warn
from sourcebook.records import (
    Answer,
    Chunk,
    Document,
    GrepResult,
    Health,
    Hit,
    IngestReport,
    SearchResult,
    Snapshot,
    SourceStatus,
    Stats,
    UrlPreview,
    Verdict,
)
from sourcebook.text.passages import parse_citation
from sourcebook.text.query import match_spans

MAX_SKIPPED_SHOWN = 10
_PREVIEW_CHARS = 240
_MARKER = re.compile(r"\[((?:[^\[\]\n]|\[[^\[\]\n]*\])+)\]")
_CLAIM_STYLES = {"supported": "green", "not_a_claim": "dim"}


def place_of(passage: Hit | Chunk) -> str:
    """Describe where a passage is, such as `Timers > Hold time, page 7`."""
    return ", ".join(filter(None, [" > ".join(passage.headings), passage.location.describe(passage.page)]))


def print_heading(label: str, passage: Hit | Chunk, note: str = "") -> None:
    say(
        Text.assemble(
            label, plain(passage.citation, "bold cyan"), "  ", plain(place_of(passage)), plain(note, "dim")
        )
    )
    if isinstance(passage, Hit) and passage.link:
        say(f"   {passage.link}", "dim")


def print_search(result: SearchResult, offset: int) -> None:
    _print_corrections(result.corrections)
    for rank, hit in enumerate(result.items, offset + 1):
        print_heading(f"{rank}. ", hit, f"  ({hit.score:.3f})")
        if hit.notice:
            say(hit.notice, "yellow")
        _print_indented(_highlighted(hit.text, hit.matched_terms))
        say()
    if result.total and not result.items:
        say(f"{result.total:,} in all, so --offset {offset} is past the last.")
    elif not result.items:
        say(
            "No passage matches."
            if result.corpus_chunks
            else "There are no documents. Run `sourcebook add PATH`."
        )
    elif result.next_offset is not None:
        say(f"{result.total:,} in all; for more, pass --offset {result.next_offset}.", "dim")
    print_gaps(result.gaps)


def print_grep(result: GrepResult, *, context: int, count: bool) -> None:
    """Print only matches to stdout, so that they can be piped and counted."""
    for doc_id, number in result.counts.items() if count else ():
        say(f"{doc_id}:{number}")
    for match in result.items:
        label = Text.assemble(
            plain(match.citation, "cyan"), plain(f" {match.location.describe(match.page)}".rstrip())
        )
        lines = [*match.before, match.text.replace("\n", " "), *match.after]
        for at, line in enumerate(lines):
            say(
                Text.assemble(label, ": ", plain(line))
                if at == len(match.before)
                else plain(f"  {line}", "dim")
            )
        if context and match is not result.items[-1]:
            say("--", "dim")
    for notice in filter(None, dict.fromkeys([result.notice, *(match.notice for match in result.items)])):
        warn(notice)
    if not result.total:
        warn("No line matches.")
    elif result.next_offset is not None:
        warn(f"{result.total:,} in all; for more, pass --offset {result.next_offset}.")
    for gap in result.gaps:
        warn(gap.describe())


class PrintedText:
    """Prints an answer's text in pieces, with short numbers for its citations."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self.has_begun = False

    def add(self, piece: str, style: str = "", citations: Collection[str] | None = None) -> None:
        """Without `citations`, which come only with the whole answer, they are known by their form."""

        def numbered(marker: re.Match[str]) -> str:
            if not (parse_citation(marker[1]) if citations is None else marker[1] in citations):
                return marker[0]
            return f"[{self.numbers.setdefault(marker[1], len(self.numbers) + 1)}]"

        # A quotation may have such numbers of its own.
        say(piece if re.search(r"\[\d+\]", piece) else _MARKER.sub(numbered, piece), style, end="")
        self.has_begun = True


def print_answer(answer: Answer, printed: PrintedText | None = None) -> None:
    """`printed` may already have the text."""
    printed, cited = printed or PrintedText(), dict[str, Hit]()
    for hit in [*answer.citations, *(hit for hit in answer.closest if hit.citation in printed.numbers)]:
        cited.setdefault(hit.citation, hit)
    if printed.has_begun:
        say()
    _print_corrections(answer.corrections)
    if not printed.has_begun:
        printed.add(answer.text + "\n", "" if answer.status == "answered" else "yellow", cited)
    if cited:
        say()
    for citation in sorted(cited, key=lambda citation: printed.numbers.get(citation, math.inf)):
        number = printed.numbers.get(citation)
        print_heading(f"[{number}] " if number else "- ", cited[citation])
    if answer.missing_terms and answer.status != "answered":
        say(f"No document holds: {', '.join(answer.missing_terms)}", "dim")
    unquoted = [hit for hit in answer.closest if f"[{hit.citation}]" not in answer.text]
    if unquoted and answer.status != "not_covered":
        say("\nClosest passages, not offered as the answer:", "dim")
        for hit in unquoted:
            print_heading("- ", hit)
            _print_indented(_highlighted(_preview(hit.quote or hit.text), hit.matched_terms))
    elif unquoted:
        say(f"Closest, but no answer: {', '.join(hit.citation for hit in unquoted)}", "dim")
    print_gaps(answer.gaps)


def print_verdict(verdict: Verdict) -> None:
    for claim in verdict.claims:
        say(Text.assemble((f"{claim.status:<13}", _CLAIM_STYLES.get(claim.status, "red")), plain(claim.text)))
        if claim.status in _CLAIM_STYLES:
            continue
        _print_indented(plain(claim.reason), 13)
        if claim.quote:
            _print_indented(plain(f"“{_preview(claim.quote)}”", "dim"), 13)
    print_gaps(verdict.gaps)
    if all(claim.status == "not_a_claim" for claim in verdict.claims):
        say("No claims to check.", "bold")
    else:
        say("Passed." if verdict.passed else "Failed.", "bold green" if verdict.passed else "bold red")


def print_report(report: IngestReport) -> None:
    lists = ("added", "updated", "unchanged", "removed", "failed", "skipped")
    say(", ".join(f"{len(getattr(report, name)):,} {name}" for name in lists))
    for doc_id, counts in report.redactions.items():
        if hidden := {kind: count for kind, count in counts.items() if count}:
            say(f"Redacted in {doc_id}: {', '.join(f'{count} {kind}' for kind, count in hidden.items())}")
    for problem in report.skipped[:MAX_SKIPPED_SHOWN]:
        say(f"Skipped {_named(problem.source, problem.reason)}", "dim")
    if len(report.skipped) > MAX_SKIPPED_SHOWN:
        say(f"And {len(report.skipped) - MAX_SKIPPED_SHOWN:,} more skipped; --json lists them all.", "dim")
    for problem in report.failed:
        say(f"Failed {_named(problem.source, problem.reason)}", "red")
    print_gaps(report.gaps)


def _named(source: str, reason: str) -> str:
    """Name the source once, though a reason may start with it."""
    return (
        f"{source}: It{reason.removeprefix(source)}"
        if reason.startswith(f"{source} ")
        else f"{source}: {reason}"
    )


def note_skipped(report: IngestReport, folder: object) -> None:
    """Warn of unsupported files and redactions after a sync that is not itself the command's result."""
    if unread := [problem for problem in report.skipped if problem.code != "skipped"]:
        warn(f"Files with no reader: {len(unread):,}. `sourcebook add {folder}` lists them.")
    for doc_id, counts in report.redactions.items():
        if any(counts.values()):
            warn(f"Secrets were left out of {doc_id}.")


def print_document(document: Document) -> None:
    say(document.title or document.doc_id, "bold")
    facts = {"source": document.source, "revision": document.revision, **document.metadata}
    say(", ".join(f"{key}: {value}" for key, value in facts.items() if value is not None) + "\n", "dim")
    print_passages(document.chunks)
    print_gaps(document.gaps)


def print_passages(passages: Sequence[Hit | Chunk]) -> None:
    for passage in passages:
        print_heading("", passage)
        if isinstance(passage, Hit) and passage.notice:
            say(passage.notice, "yellow")
        say(passage.text + "\n")


def print_stats(stats: Stats, store: str) -> None:
    quota = f" of a quota of {stats.quota_bytes / 2**20:,.1f} MB" if stats.quota_bytes else ""
    lines = {
        "Store": f"{store} ({(stats.disk_bytes or 0) / 2**20:,.1f} MB)",
        "Documents": f"{stats.documents:,}",
        "Passages": f"{stats.chunks:,} ({stats.pending_vectors:,} without a vector)",
        "Terms": f"{stats.terms:,}",
        "Namespace": f"{(stats.used_bytes or 0) / 2**20:,.1f} MB{quota}",
        "Embedding model": stats.embedding_model or "none yet",
    }
    for name, value in lines.items():
        say(f"{name:<17}{value}")
    print_gaps(stats.gaps)


def print_health(health: Health) -> None:
    for repair in health.repaired:
        say(f"Repaired {repair}", "green")
    print_gaps(health.notes)
    for problem in health.problems:
        say(f"Problem ({problem.kind}) {problem.source}: {problem.message}", "red")
    say("Healthy." if health.healthy else f"Problems: {len(health.problems):,}.", "bold")


def print_sources(statuses: Sequence[SourceStatus]) -> None:
    if not statuses:
        say("Nothing is followed. Run `sourcebook add PATH`.")
        return
    rows = (
        (s.source, s.kind, f"{s.documents:,}", s.synced_at or "", "failed" if s.error else "ok")
        for s in statuses
    )
    print_table(("Source", "Kind", "Documents", "Last success", "State"), rows)
    for status in statuses:
        if status.error:
            say(f"Failed {_named(status.source, status.error)}", "red")
        for problem in status.broken[:MAX_SKIPPED_SHOWN]:
            say(f"Broken {_named(problem.source, problem.reason)}", "yellow")
        if len(status.broken) > MAX_SKIPPED_SHOWN:
            say(f"And {len(status.broken) - MAX_SKIPPED_SHOWN:,} more broken; --json lists them all.", "dim")


def print_site_scope(preview: UrlPreview) -> None:
    """Write to stderr, so that the report of the `add` is all that a pipe gets."""
    warn(f"{preview.url}: {preview.message}", "bold")
    for page in preview.linked_pages[:MAX_SKIPPED_SHOWN]:
        warn(f"  {page.url}", "")
    if len(preview.linked_pages) > MAX_SKIPPED_SHOWN:
        warn("  And more; --preview lists them all.", "dim")


def print_preview(preview: UrlPreview) -> None:
    say(f"{preview.title or preview.content_type}: {preview.url}", "bold")
    for page in preview.linked_pages:
        say(f"  {page.url}  {page.title or ''}")
    if preview.truncated and preview.scope_token:
        say("There are more links; SOURCEBOOK_CRAWL_MAX_PAGES sets how many are taken.", "yellow")
    say(
        preview.message
        or f"To add the page with these links, run add with --scope-token {preview.scope_token}"
    )


def print_snapshot(snapshot: Snapshot) -> None:
    say(f"Saved {snapshot.snapshot_id}, {snapshot.age}. Search it with --collection {snapshot.collection}")
    say("Redacted: " + ", ".join(f"{kind} {count}" for kind, count in snapshot.redaction_counts.items()))


def _print_corrections(corrections: dict[str, str]) -> None:
    if corrections:
        say("Read " + ", ".join(f"“{typed}” as “{used}”" for typed, used in corrections.items()) + ".", "dim")


def _highlighted(text: str, matched: list[str]) -> Text:
    shown = plain(text)
    for start, end in match_spans(shown.plain, matched):
        shown.stylize("bold yellow", start, end)
    return shown


def _preview(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _PREVIEW_CHARS else line[:_PREVIEW_CHARS] + "…"


def _print_indented(text: Text, columns: int = 3) -> None:
    for line in text.wrap(stdout, stdout.width - columns) if stdout.is_terminal else text.split("\n"):
        say(Text(" " * columns) + line)
