"""The documents, questions, chunks and vectors that every side is given."""

import json
import random
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from comparison.sides.common import BATCH, MODEL, TOP, query_vectors, vectors
from comparison.workspace import REPOSITORY
from sourcebook import readers
from sourcebook.backends.models.encoder import Encoder
from sourcebook.backends.models.vectors import unit_rows
from sourcebook.interfaces.evaluation import sets
from sourcebook.interfaces.evaluation.answers import holds_answer
from sourcebook.settings import Settings
from sourcebook.text.chunking import chunk_blocks

QUESTIONS = REPOSITORY / "calibration" / "questions"
PYTHON = Path("/usr/share/doc/python3.11/html")
POSTGRESQL = Path("/usr/share/doc/postgresql-doc-15/html")
LINUX = Path("/usr/share/doc/linux-doc-6.1/html/_sources")
DEBIAN = Path("/usr/share/debian-reference/debian-reference.en.pdf")
LONG_MANUAL = "stdtypes.html"
_NEARBY = 50
_SMOOTHING = 1e-3
"""A token that makes up this share of the text counts half in a vector."""


def require_documents() -> None:
    if not all(path.exists() for path in (PYTHON, POSTGRESQL, LINUX, DEBIAN)):
        raise SystemExit(
            "The benchmark reads Debian's manuals. Run: "
            "apt-get install python3.11-doc postgresql-doc-15 linux-doc-6.1 debian-reference-en"
        )


def questions(*names: str) -> dict[str, list[str]]:
    """The answerable questions of those sets, with their labelled answers."""
    labelled = (one for name in names for one in sets.records(QUESTIONS / f"{name}.jsonl"))
    return {one["text"]: one["answers"] for one in labelled if one["answerable"]}


def answered(asked: dict[str, list[str]], found: Sequence[Sequence[str]]) -> float:
    """The share of the questions for which some passage found holds an answer."""
    pairs = zip(asked.values(), found, strict=True)
    return sum(any(holds_answer(text, answers) for text in texts) for answers, texts in pairs) / len(asked)


def copy_documents(folder: Path, limit: int | None) -> None:
    """The pages that the `python` questions are about, one longer page, and Debian's manual as a PDF."""
    pages = json.loads((QUESTIONS / "sets.json").read_text())["python"]["files"]
    files = [PYTHON / "library" / LONG_MANUAL, *(PYTHON / page for page in pages), DEBIAN]
    folder.mkdir(parents=True)
    for file in files[:limit]:
        shutil.copy(file, folder)


def real_chunks() -> Iterator[str]:
    """The three manuals as Sourcebook cuts them, each chunk on one line, without repeats."""
    files = [*sorted(PYTHON.glob("*/*.html")), *sorted(POSTGRESQL.glob("*.html"))]
    seen = set()
    for file in [*files, *sorted(LINUX.rglob("*.txt"))]:
        for chunk in chunk_blocks(readers.read(file.read_bytes(), readers.format_of(file.name)).blocks):
            if (line := " ".join(chunk.text.split())) not in seen:
                seen.add(line)
                yield line


def write_corpus(folder: Path, size: int, queries: list[str]) -> None:
    """Real chunks first. Each generated one takes every third word of two neighbours and of one stranger.

    A smaller corpus is the start of a larger one.
    """
    real = list(real_chunks())
    known, asked = _word_vectors(real, queries)
    (folder / "queries.json").write_text(json.dumps(dict(zip(queries, asked.tolist(), strict=True))))
    print(f"{len(real):,} real chunks", flush=True)
    size = max(size, len(real))
    rows = np.lib.format.open_memmap(folder / "vectors.npy", "w+", np.float32, (size, known.shape[1]))
    rows[: len(real)] = known
    thirds = [[" ".join(text.split()[offset::3]) for offset in range(3)] for text in real]
    rng = random.Random(0)
    with (folder / "chunks.txt").open("w", encoding="utf-8", newline="\n") as lines:
        lines.writelines(f"{text}\n" for text in real)
        for start in range(len(real), size, BATCH):
            parents = []
            for number in range(start, min(start + BATCH, size)):
                first = rng.randrange(len(real))
                parents.append(
                    [first, (first + rng.randint(1, _NEARBY)) % len(real), rng.randrange(len(real))]
                )
                print(*(rng.choice(thirds[parent]) for parent in parents[-1]), f"g{number}", file=lines)
            rows[start : start + len(parents)] = unit_rows(known[parents].sum(axis=1))
    rows.flush()


def _word_vectors(texts: list[str], queries: list[str]) -> tuple[Any, Any]:
    """Weighted means of the model's own word vectors. The whole model needs hours for a million texts."""
    encoder = Encoder(MODEL, Settings())
    table = load_file(encoder.files.weights())["embeddings.word_embeddings.weight"]
    tokens = [np.array(encoder.tokens.encode(text), dtype=np.int32) for text in (*texts, *queries)]
    counts = np.bincount(np.concatenate(tokens), minlength=len(table))
    weights = (_SMOOTHING / (_SMOOTHING + counts / counts.sum())).astype(np.float32)
    rows = unit_rows(np.array([weights[ids] @ table[ids] for ids in tokens]))
    rows = unit_rows(rows - rows.mean(axis=0))
    return rows[: len(texts)], rows[len(texts) :]


def nearest(corpus: Path, size: int) -> dict[str, list[int]]:
    """For each query, the numbers of the chunks with the highest exact cosines."""
    asked = query_vectors(str(corpus))
    cosines = np.array(list(asked.values()), dtype=np.float32) @ vectors(str(corpus))[:size].T
    return {
        query: np.argpartition(-row, TOP)[:TOP].tolist() for query, row in zip(asked, cosines, strict=True)
    }
