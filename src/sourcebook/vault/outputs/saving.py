"""Answers a question from the documents and saves the answer as a wiki page."""

import json
from typing import Literal

from pydantic import Field

from sourcebook.records import Answer, AnswerStatus, Gap
from sourcebook.vault.graph.index import GraphIndex
from sourcebook.vault.layout import Vault
from sourcebook.vault.markdown.markup import cite, escape
from sourcebook.vault.markdown.outline import brief
from sourcebook.vault.markdown.page_file import render, with_frontmatter
from sourcebook.vault.names import now, slug, source_id_of, unique
from sourcebook.vault.outputs import texts
from sourcebook.vault.outputs.figures import Chart, chart_of
from sourcebook.vault.outputs.svg import WIDTH, SvgDrawing, draw_answer, draw_chart
from sourcebook.vault.queries import document_named, graph_index
from sourcebook.vault.records import Page, VaultRecord
from sourcebook.vault.storage import page_index
from sourcebook.vault.storage.record_store import require_text
from sourcebook.vault.storage.sessions import record_session

OutputFormat = Literal["markdown", "report", "slides", "chart", "image"]

TITLE_CHARS = 200

_DOCUMENTS = {"report": texts.report, "slides": texts.slides}
_MARP = {"marp": True, "paginate": True}


class Asset(VaultRecord):
    """A file that belongs to a saved answer. Its paths are relative to `wiki/`."""

    id: str
    role: Literal["primary", "manifest"]
    path: str
    mime_type: str
    width: int | None = None
    height: int | None = None
    data_path: str | None = None


class QueryResult(VaultRecord):
    answer: str
    status: AnswerStatus
    citations: list[str]
    """The ids of the cited sources."""
    pins: list[str]
    gaps: list[Gap]
    related_page_ids: list[str]
    related_node_ids: list[str]
    related_source_ids: list[str]
    output_format: OutputFormat
    chart: Chart | None = None
    saved: bool = False
    staged: bool = False
    saved_path: str | None = None
    saved_page_id: str | None = None
    output_assets: list[Asset] = Field(default_factory=list)


def query_vault(
    vault: Vault, question: str, save: bool = True, form: OutputFormat = "markdown", doc_id: str | None = None
) -> QueryResult:
    """Answer a question with `ask`, and save the answer under `wiki/outputs/`.

    The answer comes from the documents, never from wiki pages. The wiki is compiled first if there is none.

    Args:
        vault: The vault to save into, such as `Vault(book)`.
        question: The question. It also names the saved page.
        save: Whether to write the page. If false, the answer is only returned.
        form: `markdown`, `report`, `slides`, `chart` or `image`.
        doc_id: The id or `sourceId` of the only document to use, or None for all of them.
    """
    question, doc_id = require_text("question", question), document_named(vault, doc_id)
    index = graph_index(vault, doc_id)
    answer = vault.book.ask(question, doc_id=doc_id)
    cited = list(dict.fromkeys(source_id_of(hit.doc_id) for hit in answer.citations))
    near = (source_id_of(hit.doc_id) for hit in answer.closest if answer.status == "uncertain")
    nodes = _related_nodes(index, question, cited)
    text = _DOCUMENTS[form](question, answer) if form in _DOCUMENTS else None
    output = QueryResult(
        answer=with_frontmatter(_MARP, text) if text and form == "slides" else text or answer.text,
        status=answer.status,
        citations=cited,
        pins=list(dict.fromkeys(hit.pin for hit in answer.citations)),
        gaps=answer.gaps,
        related_page_ids=index.page_ids(nodes),
        related_node_ids=nodes,
        related_source_ids=list(dict.fromkeys([*cited, *near])),
        output_format=form,
        chart=chart_of(vault.book, question, answer) if form == "chart" else None,
    )
    if save:
        with vault.lock("outputs"):
            name = unique(slug(question), lambda one: (vault.wiki / "outputs" / f"{one}.md").exists())
            body = text or _body_with_assets(vault, name, question, answer, output)
            _save(vault, name, question, output, body)
    facts = {"status": output.status, "pins": output.pins, "saved_page_id": output.saved_page_id}
    record_session(vault, "query", question, facts)
    return output


def _related_nodes(index: GraphIndex, question: str, cited: list[str]) -> list[str]:
    """Return the nodes of the cited sources, and of their topics that the question names."""
    sources = [name for source_id in cited if (name := f"source:{source_id}") in index.nodes]
    topics = {edge.target for name in sources for edge in index.edges_of[name] if edge.relation == "mentions"}
    return sources + [node.id for node, _ in index.matches(question) if node.id in topics]


def _body_with_assets(vault: Vault, name: str, question: str, answer: Answer, output: QueryResult) -> str:
    """Return the page's body. For a chart or an image, also write its files and list them in `output`."""
    if output.output_format == "markdown":
        return texts.page_body(question, answer)
    chart = output.chart
    drawing = draw_chart(question, chart) if chart else draw_answer(question, answer)
    output.output_assets = _write_assets(vault, f"outputs/assets/{name}", question, drawing, output)
    picture = f"![{output.output_format.title()}](assets/{name}/primary.svg)"
    if chart and chart.bars:
        rows = (
            [escape(bar.label), escape(bar.shown), cite(bar.pin) if bar.pin else ""] for bar in chart.bars
        )
        picture += f"\n\n{texts.table(['', escape(chart.title), 'Passage'], rows)}\n\n{escape(chart.caption)}"
    return texts.page_body(question, answer, picture)


def _write_assets(
    vault: Vault, folder: str, question: str, drawing: SvgDrawing, output: QueryResult
) -> list[Asset]:
    image, manifest = f"{folder}/primary.svg", f"{folder}/manifest.json"
    vault.write(vault.wiki / image, drawing.finish())
    size = {"width": WIDTH, "height": drawing.height}
    assets = [
        Asset(
            id="primary", role="primary", path=image, mime_type="image/svg+xml", data_path=manifest, **size
        ),
        Asset(id="manifest", role="manifest", path=manifest, mime_type="application/json"),
    ]
    facts = output.model_dump(
        include={"answer", "citations", "pins", "output_format", "chart"}, exclude_none=True
    )
    fields = {"question": question, **facts, "assets": [asset.to_dict() for asset in assets]}
    vault.write(vault.wiki / manifest, json.dumps(fields, ensure_ascii=False, indent=2) + "\n")
    return assets


def _save(vault: Vault, name: str, question: str, output: QueryResult, body: str) -> None:
    time, hashes = now(), vault.source_hashes()
    page = Page(
        id=f"output:{name}",
        path=f"outputs/{name}.md",
        title=brief(question, TITLE_CHARS),
        kind="output",
        source_ids=output.citations,
        source_semantic_hashes={name: hashes[name] for name in output.citations if name in hashes},
        related_page_ids=output.related_page_ids,
        related_node_ids=output.related_node_ids,
        related_source_ids=output.related_source_ids,
        managed_by="human",
        created_at=time,
        updated_at=time,
    )
    extra = {"output_format": output.output_format, **(_MARP if output.output_format == "slides" else {})}
    vault.write(vault.wiki / page.path, render(page, body, extra))
    page_index.refresh(vault)
    output.saved, output.saved_path, output.saved_page_id = True, str(vault.wiki / page.path), page.id
