"""Which phrases become topics, and which sentences count as contradictions."""

import pytest
from support.embedders import Hashing

from sourcebook import Sourcebook
from sourcebook.vault import Vault
from sourcebook.vault.compiler.current import current_graph
from sourcebook.vault.lint import lint_vault
from sourcebook.vault.topics.vocabulary import word_key


def topics(vault, kind):
    return {node.label: node for node in current_graph(vault).nodes if node.type == kind}


@pytest.mark.parametrize(
    "forms",
    ["index indexes", "policy Policies", "cache caches", "status statuses", "class classes", "API APIs"],
)
def test_singular_and_plural_share_a_key(forms):
    assert len(set(map(word_key, forms.split()))) == 1


def test_words_of_one_root_do_not():
    assert len(set(map(word_key, ["operator", "operation", "operating", "general", "generic"]))) == 5


def test_topics_are_phrases_and_names_not_frequent_words(vault_with):
    documents = {
        "a.md": "A replication slot keeps the log for a standby. See the example. The example shows a value.",
        "b.md": "Drop unused replication slots. Old replication slots can fill the disk. See pg_wal too.",
        "c.md": "The Data team reads the data with Wanderquill. The Data team owns the example value.",
    }
    vault = vault_with(documents)
    concepts = topics(vault, "concept")
    [slot] = (node for label, node in concepts.items() if "slot" in label)
    assert slot.label.startswith("replication slot") and len(slot.source_ids) == 2
    assert concepts.keys().isdisjoint({"example", "value", "replication", "example value", "see"})
    assert topics(vault, "entity").keys() == {"pg_wal", "Wanderquill"}


def test_a_columns_values_a_clause_and_a_modifier_are_no_topics(vault_with):
    rows = "".join(
        f"| {name} | short_text | the name that it goes by |\n" for name in ("kiln_id", "glaze_id")
    )
    prose = "This burner hisses. Each burner hisses when cold. The valve is Kilnco-specific. Fit a gas valve."
    vault = vault_with({"a.md": f"| Column | Type | Meaning |\n|---|---|---|\n{rows}\n{prose}"})
    assert topics(vault, "entity").keys() == {"kiln_id", "glaze_id"}
    assert topics(vault, "concept").keys() & {"burner hisses", "gas valve"} == {"gas valve"}


def test_the_handbook_has_its_subjects_and_no_contradiction(tmp_path, handbook_folder):
    embedder = Hashing()
    with Sourcebook(tmp_path / "store", embedder=embedder) as book:
        book.add(handbook_folder, embed=False)
        vault = Vault(book, tmp_path)
        assert {"certificate", "incident", "company card", "private key"} <= topics(vault, "concept").keys()
        assert {"Pagerwren", "SEV1"} <= topics(vault, "entity").keys()
        assert lint_vault(vault) == [] and embedder.seen == []


def test_embeddings_lift_the_phrase_nearest_to_its_document(tmp_path):
    names = ["Oslo", "Lima", "Cairo", "Quito", "Hanoi"]

    def embed(texts):
        return [[1.0, 0.0] if "Hanoi" in text else [0.1, 1.0] for text in texts]

    with Sourcebook(tmp_path / "store", embedder=embed) as book:
        book.put("a", " ".join(f"We fly to {name} in spring." for name in names))
        vault = Vault(book, tmp_path / "plain")
        assert "Hanoi" not in topics(vault, "entity")
        book.embed()
        assert "Hanoi" in topics(Vault(book, tmp_path / "embedded"), "entity")


DISAGREEING = [
    ("Refunds are paid within 10 days.", "Refunds are paid within 30 days."),
    ("The notice period is two weeks.", "The notice period is one month."),
    ("The retention period is 30 days.", "The retention period is 90 days."),
    ("Backups are kept for 30 days.", "Nightly backups are kept for 90 days."),
    ("Customers may request a refund within 14 days.", "Refunds must be requested within 30 days."),
    ("Contractors may use the VPN.", "Contractors may not use the VPN."),
    ("Dogs are allowed in the office.", "Dogs are prohibited in the office."),
    ("Two-factor login is required for staff.", "Two-factor login is optional for staff."),
    ("Deploys happen on Tuesdays.", "Deploys happen on Thursdays."),
    ("Acme was founded in 1999.", "Acme was founded in 2004."),
    ("The gateway listens on port 8080.", "The gateway listens on port 9090."),
    ("The hotel limit is $150 per night.", "The hotel limit is $200 per night."),
    ("The default session timeout is 15 minutes.", "The default session timeout is 30 minutes."),
]
AGREEING = [
    ("The session lasts 60 minutes.", "The session lasts 1 hour."),
    ("The Paris office opens at 9.", "The Berlin office opens at 8."),
    ("Acme had 500 staff in 2021.", "Acme had 700 staff in 2022."),
    ("The default is 5 minutes.", "The default is 10 minutes."),
    ("It expires after 30 days.", "It expires after 90 days."),
    ("Replication is described in Section 4.", "Replication is described in Section 9."),
    ("Dogs are not allowed in the office.", "Dogs are prohibited in the office."),
    ("Backups are kept for 30 days.", "Logs are kept for 90 days."),
    ("Backups are kept for 30 days. Backups are kept for 90 days.", "Backups are kept for 30 days."),
]


@pytest.mark.parametrize(("one", "other"), DISAGREEING + AGREEING)
def test_contradictions(vault_with, one, other):
    vault = vault_with({"a.md": one, "b.md": other})
    edges = [edge.claims for edge in current_graph(vault).edges if edge.relation == "contradicts"]
    found = [finding.message for finding in lint_vault(vault) if finding.code == "contradiction"]
    assert edges == ([[one, other]] if (one, other) in DISAGREEING else [])
    assert len(found) == len(edges) and all(one in message and "[b.md#0~" in message for message in found)
