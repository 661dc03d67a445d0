"""Each row of docs/limits.md: its value in the code, and how to give the product an input of any size.

An attempt checks that its input was taken whole, or raises the product's refusal.
"""

import resource
import sys
import zipfile
from collections.abc import Callable
from typing import NamedTuple

from support import agent_files
from support.folders import open_book, text_of, write
from support.office import zipped

from sourcebook import SourcebookError
from sourcebook.agent import definition
from sourcebook.agent.definition import catalogue, folder, syntax
from sourcebook.answers.gate import judging, verdict
from sourcebook.answers.tables import data_table
from sourcebook.backends.store import jobs
from sourcebook.core.files import glob, images
from sourcebook.ingest import fetch, snapshots
from sourcebook.ingest.site_lists import MAX_SITEMAPS
from sourcebook.interfaces.http.thread_pools import QUICK_WAITING_FACTOR
from sourcebook.readers import budget, grid, image
from sourcebook.settings import Settings
from sourcebook.text import properties
from sourcebook.text.limits import LIMITS
from sourcebook.vault import Vault, layout
from sourcebook.vault.code import module_reader
from sourcebook.vault.tasks import ledger

MEMORY_BYTES = 3 * 2**30
REFUSED = 3
KB, MB = 2**10, 2**20
DEFAULTS = {name: field.default for name, field in Settings.model_fields.items()}
FACT = "The pump starts at dawn."


class Limit(NamedTuple):
    value: int
    attempt: Callable | None = None
    """None where other tests reach it, with the limit lowered."""
    far: int = 0
    is_cheap: bool = False


def attempt(name, size, home):
    """For a process of its own. A refusal is printed."""
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    with open_book(home / "store", allow_private_urls=True, root=home) as book:
        book.put("fact", FACT)
        try:
            ROWS[name].attempt(book, size)
        except SourcebookError as error:
            print(error)
            assert [document.doc_id for document in book.documents()] == ["fact"]
            sys.exit(REFUSED)


def words(length):
    return ("pump valve seal " * (length // 16 + 1))[: length - 1] + "s"


def document_id(book, size):
    assert book.get(book.put("x" * size, FACT).doc_id).found


def title(book, size):
    book.put("a", FACT, words(size))
    assert len(book.get("a").title) == size


def text(book, size):
    book.put("a", words(size - 4) + " end")
    assert book.get("a").chunks[-1].text.endswith(" end")


def chunks(book, size):
    assert book.put("a", chunks=[FACT] * size).chunks == size


def put_growth(book, size):
    """Each chunk counts for 1,256 characters."""
    book.put("a", words(MB), chunk_overlap=1000 - max(1300 // size, 1))
    assert book.stats().chunks > 700 * size


def batch(book, size):
    assert book.put_many({"doc_id": f"{number}", "text": FACT} for number in range(size)).documents == size


def metadata(book, size):
    value = "x" * (min(size, MB) - len('{"k": ""}'))
    while size > MB:  # More than memory holds, by one list that is there many times.
        value, size = [value] * 1000, size // 1000
    book.put("a", FACT, metadata={"k": value})
    assert book.search("pump", filters={"k": value}).citations() == ["a#0"]


def depth(book, size):
    value = 1
    for _ in range(size):
        value = {"k": value}
    book.put("a", FACT, metadata=value)
    assert book.get("a").metadata == value


def query(book, size):
    distinct = " ".join(f"w{number}" for number in range(min(size, 1000)))
    assert book.search(f"pump {distinct}"[:size].ljust(size, "x")).citations() == ["fact#0"]


def hits(book, size):
    book.search("pump", size)
    book.put("a", chunks=[FACT] * size)
    assert len(book.search("pump", size, mode="lexical").items) == size


def listed(book, size):
    assert len(book.list(limit=size).items) == 1


def vector(book, size):
    book.vectors.set("a", [1.0] * size)
    assert book.vectors.search([1.0] * size)[0].key == "a"


def label(book, size):
    assert book.snapshot(words(size), FACT).snapshot_id == book.snapshots()[0].snapshot_id


def draft(book, size):
    cited = FACT.replace(".", " [fact#0]. ")
    assert book.verify((cited * (size // len(cited))).ljust(size)).passed


def reworded(book, size):
    draft = " ".join(f'The pump says "error {number}".' for number in range(size))
    assert len(book.verify(draft, evidence=[FACT]).claims) == size


def evidence(book, size):
    assert book.verify(FACT, evidence=[f"{words(size - len(FACT) - 2)}. {FACT}"]).passed


def _sentence(book, sentence):
    [claim] = book.verify(sentence, evidence=[FACT]).claims
    if "quoted whole" in claim.reason:
        raise SourcebookError(claim.reason)


def sentence(book, size):
    _sentence(book, f"The {words(size - 5)}.")


def figures(book, size):
    _sentence(book, f"The pump starts on days {', '.join(str(100 + 2 * day) for day in range(size))}.")


def grep_context(book, size):
    book.put("fact", "pump" + "\nline" * 60)
    assert len(book.grep("pump", context=size).items[0].after) == size


def sql_text(book, size):
    assert book.sql("SELECT 1".ljust(size)).rows == [[1]]


def sql_rows(book, size):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
    assert len(book.sql(endless, max_rows=size).rows) == size


def sql_result(book, size):
    assert len(book.sql(f"SELECT hex(zeroblob({size // 2}))").rows[0][0]) == size


def _add(book, name, content=None):
    path = book.path.parent / name
    if content is not None:
        write(path.parent, {name: content})
    report = book.add(path, embed=False)
    if report.failed:
        raise SourcebookError(report.failed[0].reason)
    return book.get(report.added[0])


def file(book, size):
    with (book.path.parent / "a.txt").open("wb") as opened:
        for _ in range(min(size, 200 * MB) // KB):
            opened.write(words(KB - 3).encode() + b".\n\n")
        opened.truncate(size)
    assert sum(len(chunk.text) for chunk in _add(book, "a.txt").chunks) > 0.99 * size


def file_growth(book, size):
    """A row this wide is written with a column's name before each of its cells."""
    names = ",".join(f"c{number}".ljust(size * 5 // 4, "x") for number in range(300))
    document = _add(book, "a.csv", "\n".join([names, *[",".join("1" * 300)] * 1000]))
    assert sum(len(chunk.text) for chunk in document.chunks) > 300_000 * size


def pages(book, size):
    from reportlab.pdfgen.canvas import Canvas

    canvas = Canvas(str(book.path.parent / "a.pdf"))
    for number in range(size):
        canvas.drawString(100, 400 + number % 100, f"Pump {number} starts at dawn.")
        canvas.showPage()
    canvas.save()
    assert _add(book, "a.pdf").chunks[-1].page == size


def members(book, size):
    assert len(_add(book, "a.zip", zipped({f"{number}.txt": FACT for number in range(size)})).chunks) == size


def archives(book, size):
    data = FACT
    for level in range(size):
        data = zipped({"a.zip" if level else "a.txt": data})
    assert FACT in _add(book, "a.zip", data).chunks[-1].text


def expanded(book, size):
    """A Word file with a picture that compresses well."""
    import docx

    document = docx.Document()
    document.add_paragraph(FACT)
    document.save(path := book.path.parent / "a.docx")
    with (
        zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("word/media/blank.bmp", "w", force_zip64=True) as member,
    ):
        for _ in range(size // MB - 1):
            member.write(bytes(MB))
    assert _add(book, "a.docx").chunks[0].text == FACT


def nesting(book, size):
    opened, closed = "<g>" * (size - 2), "</g>" * (size - 2)
    assert FACT in _add(book, "a.svg", f"<svg>{opened}<text>{FACT}</text>{closed}</svg>").chunks[0].text


def pixels(book, size):
    from PIL import Image, ImageDraw

    picture = Image.new("1", (10_000, size // 10_000), 1)
    ImageDraw.Draw(picture).text((500, 500), FACT, font_size=200)
    picture.save(book.path.parent / "a.png")
    assert "dawn" in _add(book, "a.png").chunks[0].text


def cells(book, size):
    import openpyxl

    workbook = openpyxl.Workbook()
    workbook.active["A1"] = FACT
    workbook.active.cell(size // 1000, 1000, "corner")
    workbook.save(book.path.parent / "a.xlsx")
    assert "corner" in _add(book, "a.xlsx").chunks[-1].text


def redirects(book, size):
    from support.site import Site

    with Site() as site:
        site.serve("/0", FACT, "text/plain")
        for number in range(size):
            site.redirect(f"/{number + 1}", f"/{number}")
        assert text_of(book, book.add(site.url(f"/{size}")).added[0]) == FACT


def _sent(book, operation, **request):
    from support.server import Server

    with Server(book.path.parent, "--no-embed") as server:
        response = server.anyone().send(operation, **request)
        if response.status_code == 413:
            raise SourcebookError(response.json()["error"]["message"])
        assert response.is_success, response.text


def body(book, size):
    start = b'{"doc_id": "a", "text": "pump"'
    parts = (start, *[b" " * MB] * (size // MB - 1), b"}".rjust(MB - len(start)))
    _sent(book, "put", headers={"Content-Type": "application/json"}, content=iter(parts))
    assert book.get("a").found


def shown_image(_book, size):
    assert images.media_type("a.png", b"\x89PNG".ljust(size)) == "image/png"


def entries(book, size):
    crowded = write(book.path.parent / "crowded", {"0/file": ""})
    for number in range(999):
        (crowded / "0" / str(number)).mkdir()
    for number in range(1, size // 1000):
        (crowded / str(number)).symlink_to("0")
    assert len(glob.files_in(crowded, "*/*", False, lambda _: True)) == size // 1000


def vault_file(book, size):
    with (book.path.parent / "a.md").open("wb") as opened:
        opened.truncate(size)
    assert len(Vault(book).read(book.path.parent, "a.md")) == size


def code(book, size):
    line = "def pump_{:07}():\n    return 1\n"
    source = "".join(line.format(number) for number in range(size // len(line.format(0)) - 1))
    document = _add(book, "a.py", source)
    try:
        assert module_reader.read_module(book, document)
    finally:
        book.delete("a.py")


def task_entry(book, size):
    vault = Vault(book)
    task = ledger.start_task(vault, "Mend the pump").task
    assert len(ledger.update_task(vault, task.id, note=words(size)).task.notes[-1].text) == size


def _agent(book, files):
    files = {"workspace.yaml": agent_files.workspace(), "topologies/a.yaml": agent_files.topology()} | files
    definition.load(write(book.path.parent / "desk", files))


def agent_count(book, size):
    _agent(book, {f"skills/s{number}.yaml": agent_files.skill(f"s{number}") for number in range(size - 2)})


def agent_file(book, size):
    _agent(book, {"skills/a.yaml": agent_files.skill("a").ljust(size, "\n")})


def _arguments(book, value):
    how = f"{{type: mcp_tool, server: one, tool: get, arguments: {{a: {value}}}}}"
    server = "mcp_servers: [{id: one, transport: stdio, command: [unused]}]"
    _agent(
        book, {"skills/a.yaml": agent_files.skill("a", how), "workspace.yaml": agent_files.workspace(server)}
    )


def yaml_depth(book, size):
    _arguments(book, "[" * (size - 3) + "]" * (size - 3))


def yaml_values(book, size):
    _arguments(book, f"[&row [{'1, ' * 100}], {'*row, ' * (size // 105)}]")


def skill_parts(book, size):
    how = f"{{type: composed, composes: [{'b, ' * (size - 1)}]}}"
    _agent(book, {"skills/a.yaml": agent_files.skill("a", how), "skills/b.yaml": agent_files.skill("b")})


ROWS = {
    "Id, namespace or collection name": Limit(LIMITS["doc_id_chars"], document_id, 100 * MB, True),
    "Title": Limit(LIMITS["title_chars"], title, 100 * MB),
    "Text of one `put`": Limit(LIMITS["text_bytes"], text, 200 * MB, True),
    "Chunks of one `put`": Limit(LIMITS["chunks"], chunks, 10**7),
    "Passages of a `put` or batch": Limit(LIMITS["put_growth"], put_growth, 1000),
    "Batch": Limit(LIMITS["batch_documents"], batch, 10**12, True),
    "Metadata or filters, as JSON": Limit(LIMITS["metadata_bytes"], metadata, 10**12, True),
    "Metadata read from a file": Limit(properties.MAX_KEYS),
    "Depth of metadata or filters": Limit(LIMITS["metadata_depth"], depth, 10**5, True),
    "Query, question or pattern": Limit(LIMITS["query_chars"], query, 100 * MB, True),
    "`top_k`": Limit(LIMITS["top_k"], hits, 10**12),
    "`limit` of a listing": Limit(LIMITS["list_limit"], listed, 10**12),
    "`context` of a `grep`": Limit(LIMITS["grep_context"], grep_context, 10**12),
    "Matches that a `grep` counts": Limit(LIMITS["grep_matches"]),
    "Time of a `grep`": Limit(LIMITS["grep_seconds"]),
    "Vector": Limit(LIMITS["vector_dimensions"], vector, 10**7),
    "Label of a snapshot": Limit(snapshots.MAX_LABEL_CHARS, label, 100 * MB),
    "Draft": Limit(verdict.DRAFT_CHARS, draft, 100 * MB),
    "Claims in it that are not quotations": Limit(verdict.REWORDED_CLAIMS, reworded, 600),
    "`evidence`, in all": Limit(verdict.EVIDENCE_CHARS, evidence, 100 * MB),
    "Sentence that is not a copy": Limit(judging.CLAIM_CHARS, sentence, verdict.DRAFT_CHARS),
    "Figures in such a sentence": Limit(judging.CLAIM_FIGURES, figures, 3000),
    "Query": Limit(LIMITS["sql_chars"], sql_text, 100 * MB, True),
    "Time of a query": Limit(LIMITS["sql_seconds"]),
    "Memory of a query": Limit(LIMITS["sql_memory_mb"] * MB),
    "Rows of a result": Limit(LIMITS["sql_rows"], sql_rows, 10**12),
    "Text of a result": Limit(LIMITS["sql_result_chars"], sql_result, 10**9),
    "Columns of a table": Limit(data_table.MAX_COLUMNS),
    "File, upload, download or snapshot": Limit(DEFAULTS["max_doc_mb"] * MB, file, 100_000 * MB),
    "Pages, slides or sheets": Limit(DEFAULTS["max_doc_pages"], pages, 20_000),
    "Compressed file, unpacked": Limit(DEFAULTS["max_expanded_mb"] * MB, expanded, 2500 * MB),
    "Passages of a file": Limit(DEFAULTS["max_file_growth"], file_growth, 800),
    "Files inside a file": Limit(budget.MAX_INNER_FILES, members, 200_000),
    "Depth of files inside files": Limit(budget.MAX_DEPTH, archives, 500),
    "Depth of markup": Limit(DEFAULTS["max_nesting"], nesting, 10**6, True),
    "Picture": Limit(image.MAX_PIXELS, pixels, 10**9),
    "Sheet or table": Limit(grid.MAX_CELLS, cells, 10**9),
    "Time to read a file": Limit(DEFAULTS["parse_timeout"]),
    "Memory to read a file": Limit(DEFAULTS["parse_memory_mb"] * MB),
    "Time to fetch a URL": Limit(DEFAULTS["fetch_timeout"]),
    "Redirects": Limit(fetch.MAX_REDIRECTS, redirects, 1000),
    "Linked pages of a crawl": Limit(DEFAULTS["crawl_max_pages"]),
    "Pages of a site": Limit(DEFAULTS["site_max_pages"]),
    "Sitemaps of a site": Limit(MAX_SITEMAPS),
    "JSON body": Limit(DEFAULTS["max_body_mb"] * MB, body, 500 * MB),
    "Requests of one token to one server": Limit(DEFAULTS["requests_per_minute"]),
    "Slow requests of one kind that a namespace has waiting": Limit(DEFAULTS["max_waiting"]),
    "Searches, reads or writes that a namespace has waiting": Limit(
        DEFAULTS["max_waiting"] * QUICK_WAITING_FACTOR
    ),
    "Unfinished jobs of a namespace": Limit(jobs.MAX_UNFINISHED),
    "Image for `view_image`": Limit(images.MAX_IMAGE_MB * MB, shown_image, 100 * MB),
    "Entries that `list_files` looks at": Limit(glob.MAX_ENTRIES_SEEN, entries, 10**7),
    "Source file for the code index": Limit(module_reader.MAX_CODE_CHARS, code, 4 * 10**6),
    "Entry of a task": Limit(ledger.MAX_ENTRY_CHARS, task_entry, 100 * MB),
    "File in the vault": Limit(layout.MAX_FILE_BYTES, vault_file, 100_000 * MB),
    "Files of one agent": Limit(folder.MAX_FILES, agent_count, 10_000),
    "One of those files": Limit(folder.MAX_FILE_BYTES, agent_file, 100 * MB),
    "Depth of its YAML": Limit(syntax.MAX_DEPTH, yaml_depth, 100_000, True),
    "Values in it, with each alias in full": Limit(syntax.MAX_VALUES, yaml_values, 4 * 10**6),
    "Skills in a composed skill": Limit(catalogue.MAX_SKILL_PARTS, skill_parts, 10_000),
}
