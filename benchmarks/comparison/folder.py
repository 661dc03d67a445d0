"""The rows about a folder of PDF and HTML, beside LlamaIndex with Chroma and sentence-transformers."""

import itertools
import shutil
import tempfile
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from comparison import texts
from comparison.report import Row
from comparison.sides.common import MODEL
from comparison.workspace import REPOSITORY, Call, Workspace, install
from sourcebook.backends.models.encoder import Encoder
from sourcebook.interfaces.evaluation.sets import spread
from sourcebook.settings import Settings

SIDES = ("ours", "llamaindex")
PEER = "LlamaIndex + Chroma"
_STARTS = 3
_MAX_MEGABYTES = 450
_EMBEDDED, _WINDOW = 256, 256
_EDITED = "There are three distinct numeric types"
"""The opening of a paragraph of the long manual."""


class Folder:
    def __init__(self, work: Workspace, files: int | None) -> None:
        self.work, self.files = work, files
        self.asked = texts.questions("python", "debian")
        self.query = next(iter(self.asked))
        self.documents = work.root / "folder" / "documents"

    def prepare(self) -> None:
        Encoder(MODEL, Settings())
        self.work.prepared("model", lambda _: self.work.call("llamaindex", "fetch_model", online=True))

    def ingest(self) -> Iterator[Row]:
        """From the start of a process to its first hybrid result."""
        ours, peer = self._ingests
        found = (self._call(side, "search", queries=list(self.asked)).result for side in SIDES)
        quality = "answer {:.2f} / {:.2f}".format(*(texts.answered(self.asked, one) for one in found))
        work = "Folder to hybrid-searchable"
        yield Row(work, PEER, ours.seconds, peer.seconds, "s", 4, quality)
        sizes = f"{ours.result:,} / {peer.result:,} chunks"
        yield Row(f"{work}, peak memory", PEER, ours.megabytes, peer.megabytes, "MB", 3, sizes)

    def start(self) -> Iterator[Row]:
        self._ingests  # noqa: B018 (it makes the stores)
        ours, peer = (
            min(self._call(side, "search", queries=[self.query]).seconds for _ in range(_STARTS))
            for side in SIDES
        )
        yield Row("Cold start to the first hybrid result", PEER, ours, peer, "s", 6, "As above")

    def resync(self) -> Iterator[Row]:
        """In a running process, until a search finds the new words."""
        self._ingests  # noqa: B018
        ways = {
            PEER: (self.documents, "A quokka audits the numeric tower.", 20),
            f"{PEER}, told which file": (
                self.documents / texts.LONG_MANUAL,
                "A wombat stamps each float.",
                None,
            ),
        }
        for name, (changed, sentence, target) in ways.items():
            manual = self.documents / texts.LONG_MANUAL
            page = manual.read_text(encoding="utf-8")
            manual.write_text(page.replace(_EDITED, f"{sentence} {_EDITED}", 1), encoding="utf-8")
            ours, peer = (
                self._call(side, "resync", query=sentence, changed=changed).result for side in SIDES
            )
            found = (any(sentence in text for text in one["result"]) for one in (ours, peer))
            quality = "edit found: " + " / ".join("yes" if one else "no" for one in found)
            yield Row("Re-sync after one edit", name, ours["seconds"], peer["seconds"], "s", target, quality)

    def embed(self) -> Iterator[Row]:
        """Only chunks that fit the model's window. The peer drops any text past it; we embed it."""
        self.prepare()
        tokens = Encoder(MODEL, Settings()).tokens
        room = tokens.room(_WINDOW, paired=False)
        fitting = (text for text in texts.real_chunks() if len(tokens.encode(text)) <= room)
        sample = spread(list(itertools.islice(fitting, 4 * _EMBEDDED)), _EMBEDDED)
        ours, peer = (self.work.call(side, "embed", texts=sample).result for side in SIDES)
        cosines = (np.array(ours["result"]) * np.array(peer["result"])).sum(axis=1)
        quality = f"cosine between them {cosines.mean():.3f}, at least {cosines.min():.3f}"
        work = f"Embedding {_EMBEDDED} chunks"
        yield Row(work, "sentence-transformers", ours["seconds"], peer["seconds"], "s", 2, quality)

    def install(self) -> Iterator[Row]:
        """What pip adds to an empty virtual environment."""
        with tempfile.TemporaryDirectory() as scratch:
            fresh = Path(scratch)
            install(fresh, "pip")
            empty = _megabytes(fresh)
            install(fresh, REPOSITORY)
            ours, peer = (_megabytes(one) - empty for one in (fresh, self.work.environment("llamaindex")))
        yield Row("Base install", PEER, ours, peer, "MB", peer / _MAX_MEGABYTES, "")

    @cached_property
    def _ingests(self) -> list[Call]:
        self.prepare()
        shutil.rmtree(self.documents.parent, ignore_errors=True)
        texts.copy_documents(self.documents, self.files)
        return [
            self._call(side, "ingest", weigh=True, folder=self.documents, query=self.query) for side in SIDES
        ]

    def _call(self, side: str, function: str, **arguments: object) -> Call:
        return self.work.call(side, function, store=self.documents.parent / side, **arguments)


def _megabytes(folder: Path) -> float:
    return sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir()) / 1e6
