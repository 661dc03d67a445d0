"""What every kind of source must do. A subclass gives the fixture `place`, as in `support.places`."""

import io

import pytest
from support.embedders import Hashing
from support.folders import Crash, found, ids, open_book, write

from sourcebook.ingest import pipeline

FILES = {"a": "alpha", "b": "beta", "c": "gamma"}


class Contract:
    @pytest.fixture
    def loaded(self, monkeypatch, read_here):
        """The sources whose bytes were asked for. The readers run in this process."""
        seen, load = [], pipeline.load
        monkeypatch.setattr(
            pipeline, "load", lambda item, *rest: seen.append(item.source) or load(item, *rest)
        )
        return seen

    @pytest.fixture
    def embedder(self):
        return Hashing()

    @pytest.fixture
    def book(self, tmp_path, place, loaded, embedder):
        place.set(FILES)
        with open_book(tmp_path / "store", embedder, allow_private_urls=True) as opened:
            assert len(opened.add(place.url, doc_type="guide", **place.options).added) == 3
            loaded.clear()
            embedder.seen.clear()
            yield opened

    def test_a_sync_does_only_the_work_that_changes_need(self, book, place, loaded, embedder):
        assert (book.sync().unchanged, loaded, embedder.seen) == (ids(book), [], [])
        gone = found(book, "beta")
        place.set({"a": "alpha", "c": "delta", "d": "epsilon"})
        report = book.sync()
        assert (report.updated, report.added) == (found(book, "delta"), found(book, "epsilon"))
        assert (report.removed, report.failed, len(loaded), len(embedder.seen)) == (gone, [], 2, 2)
        assert book.get(report.added[0]).metadata["doc_type"] == "guide"

    def test_labels_follow_a_rename(self, book, place):
        book.update(found(book, "beta")[0], metadata={"tags": "private"})
        place.set({"a": "alpha", "renamed": "beta", "c": "gamma", "d": "delta"})
        labels = [book.get(doc_id).metadata for doc_id in book.sync().added]
        assert [(one["doc_type"], one.get("tags")) for one in labels] == [
            ("guide", None),
            ("guide", "private"),
        ]

    def test_one_that_is_down_or_empty_deletes_nothing_and_the_others_still_sync(self, book, place, tmp_path):
        book.add(write(tmp_path / "other", {"x.txt": "zeta"}))
        before = ids(book)
        for harm, mend in (
            (place.go_down, place.come_back),
            (lambda: place.set({}), lambda: place.set(FILES)),
        ):
            harm()
            write(tmp_path / "other", {"x.txt": f"zeta {harm}"})
            report = book.sync()
            assert (ids(book), report.updated, bool(report.failed)) == (before, ["other/x.txt"], True)
            [failing] = [source for source in book.sources() if source.error]
            gap = next(
                gap for gap in book.search("alpha", mode="lexical").gaps if gap.source == failing.source
            )
            assert failing.kind == "folder" or "today" in gap.message
            assert failing.kind == "folder" or f"sources --drop {failing.source}`" in report.failed[0].reason
            mend()
            assert book.sync().failed == book.search("alpha", mode="lexical").gaps == []

    def test_a_killed_sync_resumes(self, book, place, loaded, monkeypatch):
        commit = pipeline.Pipeline._commit

        def die(*_):
            raise Crash

        place.set({name: f"new {text}" for name, text in FILES.items()})
        with monkeypatch.context() as patch, pytest.raises(Crash):
            patch.setattr(pipeline, "_BATCH_ITEMS", 1)
            patch.setattr(pipeline, "_QUEUED_A_WORKER", 0)
            patch.setattr(
                pipeline.Pipeline, "_commit", lambda self: die(commit(self)) if self._batch.outcomes else None
            )
            book.sync()
        assert "incomplete" in [gap.kind for gap in book.stats().gaps]
        loaded.clear()
        assert (len(book.sync().updated), len(loaded), book.stats().gaps) == (2, 2, [])

    def test_a_removed_document_stays_out_and_a_dropped_source_is_forgotten(self, book, place):
        book.remove(found(book, "alpha"))
        place.set(FILES | {"a": "alpha again"})
        assert (book.sync().added, found(book, "alpha")) == ([], [])
        [source] = book.sources()
        assert (source.documents, len(book.drop_source(source.source).removed)) == (2, 2)
        assert book.sync().added == book.sources() == ids(book) == []
        assert len(book.add(place.url, **place.options).added) == 3

    def test_it_is_still_followed_after_export_and_import(self, book, place, tmp_path):
        book.export_archive(archive := io.BytesIO())
        place.set(FILES | {"a": "delta"})
        with open_book(tmp_path / "copy", allow_private_urls=True, database_url=None) as copy:
            copy.import_archive(io.BytesIO(archive.getvalue()))
            assert copy.sources() == book.sources()
            assert copy.sync().updated == found(copy, "delta") != []


class FilesContract(Contract):
    """For a place that holds files."""

    def test_it_skips_what_a_folder_skips(self, book, place):
        kept = ["hr/open.txt", "notes/keep.draft.txt"]
        skipped = [
            ".env",
            ".x/a.txt",
            "node_modules/a/README.md",
            "id_rsa",
            "tls.pem",
            "~$a.txt",
            "x.draft.txt",
        ]
        write(place.folder, dict.fromkeys([*kept, *skipped, "hr/pay/a.txt"], "zeta"))
        rules = {".sourcebookignore": "/c.txt\n*.draft.txt", "hr/.sourcebookignore": "pay/"}
        write(place.folder, rules | {"notes/.sourcebookignore": "!keep.*"})
        place.set(FILES | {"x.draft": "zeta"})
        report = book.sync()
        assert [doc_id.partition("/")[2] for doc_id in report.added + report.removed] == [*kept, "c.txt"]
        assert (report.failed, book.sync().unchanged) == ([], ids(book))
