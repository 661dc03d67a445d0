"""Private keys and tokens never reach the store, under default settings."""

import base64
import json
import random
import string
import textwrap
from contextlib import contextmanager

import docx
import pytest
from support.folders import found, kinds, open_book, text_of, traces, write
from support.office import saved
from support.pdfs import text_pdf

from sourcebook.errors import InvalidArgumentError, NotFoundError
from sourcebook.ingest.secret_scan import SecretScanner
from sourcebook.text import custom_patterns
from sourcebook.text.redaction import Redactor

pytestmark = pytest.mark.usefixtures("read_here")


def noise(length):
    return "".join(random.Random(length).choices(string.ascii_letters + string.digits, k=length))


SECRET = noise(36)
TOKEN = f"ghp_{SECRET}"
KEY_LINES = textwrap.wrap(SECRET + noise(3164), 64)
PEM = "\n".join(["-----BEGIN PRIVATE KEY-----", *KEY_LINES, "-----END PRIVATE KEY-----\n"])
PROSE = "Restart the gateway."


def word(text, comments=""):
    document = docx.Document()
    document.add_paragraph(text)
    document.core_properties.comments = comments
    return saved(document)


FILES = {
    "account.json": json.dumps({"note": PROSE, "private_key": PEM}, indent=2),
    "key.txt": f"{PROSE}\n\n{PEM}",
    "quoted.md": f"{PROSE}\n\n{textwrap.indent(PEM, '> ')}",
    "title.md": f"# Use {TOKEN}\n\n{PROSE}",
    "comment.html": f"<p>{PROSE}</p><!-- {TOKEN} -->",
    "link.md": f"[{PROSE}](https://example.org/?t={TOKEN})",
    "wide.html": f"<p>{PROSE}</p><!-- {TOKEN} -->".encode("utf-16"),
    "runbook.pdf": text_pdf(f"{PROSE} Use {TOKEN} for that."),
    "runbook.docx": word(f"{PROSE} Use {TOKEN} for that."),
    "properties.docx": word(PROSE, comments=TOKEN),
    "db.yaml": f"data:\n  role: gateway\n---\ndata:\n  db: {SECRET}\nkind: Secret\n",
    "secrets.yaml": f"gateway:\n  password: {SECRET}\n  others:\n    - {SECRET}\n",
}
IDS = sorted(f"docs/{name}" for name in FILES)


def assert_clean(store):
    assert [traces(store, text) for text in (SECRET, KEY_LINES[25], KEY_LINES[-1])] == [[], [], []]


def test_secrets_are_left_out_and_reported_and_the_rest_is_searchable(book, docs, store):
    report = book.add(write(docs, FILES), embed=False)
    assert report.added == sorted(report.redactions) == found(book, "gateway") == IDS
    assert {gap.source for gap in report.gaps if gap.kind == "redacted"} == {
        str(docs / name) for name in FILES
    }
    assert report.redactions["docs/account.json"] == {"private_key_block": 1}
    assert (
        text_of(book, "docs/runbook.pdf") == f"{PROSE} Use <REDACTED:github_personal_access_token> for that."
    )
    assert_clean(store)
    for doc_id in IDS:
        with pytest.raises(NotFoundError, match="redacted"):
            book.original(doc_id)
    assert len(book.reindex(embed=False).skipped) == len(FILES)
    assert book.sync(embed=False).unchanged == IDS


def test_a_file_that_loses_its_secret_has_an_original_again(book, docs):
    book.add(write(docs, {"a.txt": f"{PROSE} {TOKEN}"}), embed=False)
    assert book.add(write(docs, {"a.txt": PROSE}), embed=False).redactions == {}
    assert book.original("docs/a.txt") == PROSE.encode()


def test_a_file_renamed_to_a_credentials_file_is_not_copied_from_its_old_self(book, docs):
    book.add(write(docs, {"a.yaml": "gateway: hunter2"}), embed=False)
    (docs / "a.yaml").rename(docs / "credentials.yaml")
    book.sync(embed=False)
    assert "gateway: <REDACTED:credential_value>\n" in text_of(book, "docs/credentials.yaml")


def test_uploads_puts_labels_and_snapshots_are_redacted_too(book, store, caplog):
    report = book.add_bytes("a.txt", f"{PROSE} {TOKEN}".encode(), embed=False, title=TOKEN)
    assert list(report.redactions) == ["a.txt"]
    book.update("a.txt", metadata={"keys": [TOKEN]})
    book.put("text", f"{PROSE}\n{PEM}", TOKEN, {"key": TOKEN}, chunk_size=200)
    assert book.put("chunks", chunks=[PEM[:900], PEM[900:2000], PEM[2000:], PROSE]).chunks == 4
    book.snapshot("env", f"SLACK=xoxb-1234567890-{SECRET}")
    assert found(book, "gateway") == ["a.txt", "chunks", "text"]
    assert "'chunks' holds secrets" in caplog.text
    assert_clean(store)


@contextmanager
def unscreened(monkeypatch):
    """Writes as the versions did that stored secrets."""
    with monkeypatch.context() as patch:
        patch.setattr(Redactor, "_secrets", lambda self, text: iter(()))
        patch.setattr(SecretScanner, "clean_stored", lambda self, report: False)
        yield


def test_the_cleaning_is_finished_although_the_run_fails(book, docs, store, monkeypatch):
    with unscreened(monkeypatch):
        book.add(write(docs, {"a.txt": TOKEN}), embed=False)
    with pytest.raises(NotFoundError):
        book.add(docs / "absent.txt", embed=False)
    assert_clean(store)


@pytest.mark.parametrize("verb", ["sync", "reindex"])
def test_a_store_that_already_holds_secrets_is_cleaned_once(book, docs, store, monkeypatch, parsed, verb):
    with unscreened(monkeypatch):
        book.add(write(docs, FILES | {"plain.txt": "alpha"}), embed=False)
        book.add_bytes("upload.md", FILES["title.md"].encode(), embed=False, metadata={"key": TOKEN})
        book.put("note", f"{PROSE}\n{PEM}", chunk_size=300)
    assert traces(store, SECRET)
    parsed.clear()
    report = getattr(book, verb)(embed=False)
    assert sorted(report.redactions) == found(book, "gateway") == [*IDS, "note", "upload.md"]
    assert (b"alpha" in parsed) == (verb == "reindex")
    assert_clean(store)
    assert "redacted" not in kinds(book.sync(embed=False).gaps)


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        (f"a {TOKEN[:20]}\n{TOKEN[20:]} b", "a <REDACTED:github_personal_access_token> b"),
        (f"a sk-proj-{noise(70)} {noise(60)} and b", "a <REDACTED:openai_api_key> and b"),
        (
            f"AKIA{noise(16).upper()},{noise(40)}",
            "<REDACTED:aws_access_key_id>,<REDACTED:aws_secret_access_key>",
        ),
        (f"key: {base64.b64encode(PEM.encode()).decode()}", "key: <REDACTED:private_key_block>"),
        (f"a\n{PEM[:200]}", "a\n<REDACTED:private_key_block>"),
        (f"postgres://app:7{noise(12)}@db/app", "postgres://app:<REDACTED:url_password>@db/app"),
        (f'"a\\nAIza{noise(35)}"', '"a\\n<REDACTED:google_api_key>"'),
    ],
    ids=range(7),
)
def test_forms_of_credentials(text, clean):
    assert Redactor().text(text)[0] == clean


@pytest.mark.parametrize(
    "text",
    [
        "The password must have 12 characters. Password: ask the on-call engineer.",
        "A key starts with -----BEGIN PRIVATE KEY----- and ends with -----END PRIVATE KEY-----.",
        "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcw...\n-----END PRIVATE KEY-----",
        PEM.replace("PRIVATE", "PUBLIC"),
        "AKIAIOSFODNN7EXAMPLE, secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
        f"ghp_{'x' * 36} and xoxb-your-token and sk-proj-YOUR_KEY_GOES_RIGHT_IN_HERE",
        "postgres://user:password123@db and https://ann:${TOKEN_1234}@host",
        "The risk-assessment-for-the-year-2026-and-beyond uses hf_hub_download.",
    ],
    ids=range(8),
)
def test_prose_and_placeholders_are_untouched(text):
    assert Redactor().text(text) == (text, {})


def configure(folder, *patterns, **options):
    write(folder, {"swarmvault.config.json": json.dumps({"redaction": {"patterns": patterns, **options}})})


def test_a_vaults_patterns_apply_to_what_is_stored_and_to_all_that_follows(book, docs, store, tmp_path):
    book.add(write(docs, {"old.txt": "Badge emp-700123 opens it."}), embed=False)
    badge = {"id": "badge", "pattern": r"EMP-(?<number>\d{6})", "flags": "gi"}
    configure(tmp_path, badge, {"id": "project", "pattern": "Bluebird", "placeholder": "[PROJECT]"})
    assert book.sync(embed=False).redactions == {"docs/old.txt": {"badge": 1}}
    (tmp_path / "swarmvault.config.json").unlink()
    book.add(write(docs, {"new.txt": "Bluebird is led by EMP-700124."}), embed=False)
    book.put("note", "EMP-700125")
    book.snapshot("doors", "EMP-700126")
    assert text_of(book, "docs/new.txt") == "[PROJECT] is led by <REDACTED:badge>."
    assert traces(store, "70012") == []


def test_an_invalid_pattern_stops_the_run_before_anything_is_stored(store, docs, tmp_path):
    configure(tmp_path / "vault", {"id": "badge", "pattern": "EMP-("})
    with open_book(store, root=tmp_path / "vault") as book:
        with pytest.raises(InvalidArgumentError, match=r"'badge' .* not a valid regular expression"):
            book.add(write(docs, {"a.txt": "alpha"}), embed=False)
        configure(tmp_path / "vault", {"id": "badge", "pattern": "EMP-("}, enabled=False)
        assert book.add(docs, embed=False).added == ["docs/a.txt"]


def test_a_pattern_that_takes_too_long_fails_its_file_alone(book, docs, tmp_path, monkeypatch):
    monkeypatch.setattr(custom_patterns, "_BASE_SECONDS", 0.2)
    configure(tmp_path, {"id": "slow", "pattern": "(?:a|aa)+$"})
    report = book.add(write(docs, {"a.txt": "a" * 80 + "!", "b.txt": "other"}), embed=False)
    assert report.added == ["docs/b.txt"]
    assert "'slow' in swarmvault.config.json took over" in report.failed[0].reason


def test_patterns_apply_from_a_config_file_with_a_byte_order_mark(book, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = {"redaction": {"patterns": [{"id": "badge", "pattern": "B-[0-9]{4}"}]}}
    (tmp_path / "swarmvault.config.json").write_text(json.dumps(config), "utf-8-sig")
    book.add_bytes("door.txt", b"The badge is B-1234.", embed=False)
    assert book.get("door.txt").chunks[0].text == "The badge is <REDACTED:badge>."
