"""Control characters in a document, its labels or its name are escaped wherever a command writes."""

import pytest
from support.folders import write

from sourcebook import Sourcebook
from sourcebook.vault import Vault
from sourcebook.vault.outputs.saving import query_vault

CONTROLS = "\x1b\x07\x08\x9b\x7f\r\u202e\u2066"
ODD = "\x1b[2J\x07\x08\x9b31m\x7f\u202e\u2066"
TEXT = f"Acme sells {ODD} anvils to many countries. Acme was founded\r by a {ODD} locksmith."

pytestmark = pytest.mark.usefixtures("no_models")


def test_no_command_and_no_generated_file_holds_one_raw(cli, tmp_path):
    write(tmp_path / "docs", {f"a{ODD}.md": "Acme has a workshop in Bergen.", f"b{ODD}.pdf": "%PDF-1.4 no"})
    with Sourcebook(tmp_path / ".sourcebook") as book:
        book.put("acme\u202e", TEXT, title=f"Acme {ODD}", metadata={ODD: ODD})
        added = cli("add", "docs", "--no-embed")
        for form in ("report", "image"):
            assert query_vault(Vault(book, tmp_path), "What does Acme sell?", form=form).saved
    commands = (
        ["list"],
        ["show", "acme\u202e"],
        ["search", "anvils", "--mode", "lexical"],
        ["compile"],
        ["graph", "node", "Acme"],
        ["graph", "export"],
        ["context", "build", "anvils"],
        ["list", ODD],
        ["show", ODD],
    )
    shown = [added, *(cli(*one, *option) for one in commands for option in ([], ["--json"]))]
    written = [*tmp_path.glob("wiki/**/*.*"), *tmp_path.glob("state/**/*.json"), tmp_path / "graph.graphml"]
    for text in [*(one.out + one.err for one in shown), *(path.read_bytes().decode() for path in written)]:
        assert not set(text) & set(CONTROLS), text
    assert r"sells \u001b[2J\u0007\u0008\u009b31m\u007f\u202e\u2066 anvils" in cli("show", "acme\u202e").out
    assert cli("show", "acme\u202e#0", "--json").json["text"] == TEXT
    assert r"\u202e\u2066 anvils" in next(tmp_path.glob("wiki/sources/acme*")).read_text()
    # The escaped pins still resolve, and no page passes for edited.
    assert {one["code"] for one in cli("lint", "--json").json} <= {"orphan_page"}
    assert cli("compile", "--json").json["conflicts"] == []
