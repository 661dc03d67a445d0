"""What becomes a topic, what its page shows, and which sentences count as contradictions."""

import shutil

import pytest
from support.chat import chat  # noqa: F401
from support.folders import open_book, traces, write
from support.vaults import ACME, pages_of

from sourcebook import Sourcebook
from sourcebook.vault import Vault
from sourcebook.vault.compiler.current import current_graph
from sourcebook.vault.compiler.pipeline import compile_vault
from sourcebook.vault.lint import lint_vault
from sourcebook.vault.markdown.markup import pins_in
from sourcebook.vault.topics.subjects import subjects_of
from sourcebook.vault.topics.vocabulary import word_key
from sourcebook.vault.wiki.page_reader import read_page
from sourcebook.vault.wiki.page_search import search_pages


def topics(vault):
    return {
        page.title: page.path for page in current_graph(vault).pages if page.kind in ("concept", "entity")
    }


@pytest.mark.parametrize(
    "forms",
    ["index indexes", "policy Policies", "cache caches", "status statuses", "class classes", "API APIs"],
)
def test_singular_and_plural_share_a_key(forms):
    assert len(set(map(word_key, forms.split()))) == 1


def test_words_of_one_root_do_not():
    assert len(set(map(word_key, ["operator", "operation", "operating", "general", "generic"]))) == 5


@pytest.mark.parametrize(
    ("heading", "subjects"),
    [
        ("4.2 Firing a kiln", ["kiln"]),
        ("Clay and glazes", ["Clay", "glazes"]),
        ("Runbook: kiln repair", ["kiln repair"]),
        ("SMOKING POLICY", ["Smoking"]),
        ("Reading data from a pipe", ["Reading data from a pipe"]),
        ("What we do not sell", []),
        ("Overview", []),
        ("Step 2: Glaze", []),
        ("Check the cone", []),
        ("After a firing", ["firing"]),
        ("Automated process", []),
        ("Daily", []),
    ],
)
def test_what_a_heading_is_about(heading, subjects):
    assert subjects_of(heading) == subjects


def test_a_forms_headings_are_no_topics_and_an_abbreviation_is_its_long_form(tmp_path):
    documents = {f"{n}.md": f"# Alarm {n}\n\n## Impact\n\nThe oven {n} cools." for n in range(3)}
    documents["leave.md"] = "# Staff\n\n## Paid time off\n\nWe grant paid time off (PTO) each month."
    documents["exit.md"] = "Unused PTO is lost."
    with open_book(tmp_path / "store") as book:
        book.add(write(tmp_path / "docs", documents), embed=False)
        vault = Vault(book, tmp_path)
        assert topics(vault).keys() == {"Paid time off"}
        assert "Unused PTO" in read_page(vault, "concepts/paid-time-off.md").content


def test_front_matter_contents_and_addresses_say_nothing_of_a_topic(tmp_path):
    parts = ("Glazes", "Shelves", "Cones")
    contents = "".join(f"- [{part}](#{part.lower()})\n" for part in parts)
    sections = "".join(f"\n## {part}\n\nAsk Ann.\n" for part in parts)
    documents = {
        "kiln.md": f"---\nsection: 7\n---\n# Kiln\n\nA kiln fires pots.\n\n{contents}{sections}",
        "shop.md": "# Shop\n\n## Kiln\n\nIt is in the yard.\n\n## Mail\n\nWrite to kiln@example.com today.",
    }
    with open_book(tmp_path / "store") as book:
        book.add(write(tmp_path / "docs", documents), embed=False)
        vault = Vault(book, tmp_path)
        assert topics(vault).keys() == {"Kiln"}
        page = read_page(vault, topics(vault)["Kiln"]).content
        assert page.startswith("# Kiln\n\n> A kiln fires pots.") and "@" not in page


@pytest.mark.parametrize(("most", "expected"), [(900, {"Elm"}), (60, set())])
def test_a_row_that_nothing_names_is_a_topic_if_it_outweighs_the_rest(tmp_path, most, expected):
    sheet = f"Wood,Year,Tonnes\nAsh,2020,40\nElm,2021,{most}\nFir,2022,30\nOak,2023,20\nYew,2024,10\n"
    with open_book(tmp_path / "store") as book:
        book.add(write(tmp_path / "docs", {"stock.csv": sheet}), embed=False)
        assert topics(Vault(book, tmp_path)).keys() == expected


@pytest.fixture
def handbook(tmp_path, handbook_folder):
    with open_book(tmp_path / "store") as book:
        book.add(shutil.copytree(handbook_folder, tmp_path / "handbook"), embed=False)
        compile_vault(vault := Vault(book, tmp_path))
        yield vault


def test_the_handbooks_topics_rest_on_several_passages_that_keep_their_meaning(handbook):
    found, pages = topics(handbook), pages_of(handbook)
    assert {"Travel", "Incident", "Pagerwren", "Nimbusmoth", "SEV1"} <= found.keys()
    assert found.keys().isdisjoint({"MB", "West", "UTC", "Open Ledgerfern", "Steps"})
    assert sum(len(pins_in(pages[path])) < 2 for path in found.values()) <= 0.05 * len(found)
    travel = read_page(handbook, found["Travel"]).content
    assert travel.startswith("# Travel\n\n## Expense policy › Travel\n\n> Book flights")
    assert "| Destination | Hotel per night |" in travel
    assert travel.index("What we do not reimburse") < travel.index("Travel costs for a partner")
    assert lint_vault(handbook) == []


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("expense-policy.md", "$290", "$310"),
        ("vendors.csv", "$14,400", "$15,000"),
        ("on-call.md", "| 5 m", "| 7 m"),
    ],
)
def test_one_figure_changes_only_the_pages_that_show_it(handbook, name, old, new):
    before, file = pages_of(handbook), handbook.root / "handbook" / name
    file.write_text(file.read_text("utf-8").replace(old, new), "utf-8")
    handbook.book.sync(False)
    changed, after = compile_vault(handbook).changed_pages, pages_of(handbook)
    assert changed == sorted(path for path in after if new in after[path]) and 0 < len(changed) <= 4
    written = [path for path in after if path.endswith(".md") and after[path] != before[path]]
    assert all(pins_in(after[path]) != pins_in(before[path]) for path in written)
    assert lint_vault(handbook) == []
    assert {read_page(handbook, path).frontmatter["freshness"] for path in topics(handbook).values()} == {
        "fresh"
    }


def test_a_new_document_moves_no_page(handbook):
    before = pages_of(handbook).keys()
    handbook.book.put("trips", "# Trip\n\n## Wanderquill\n\nAsk for a login.\n\n## Incidents\n\nCall home.")
    compile_vault(handbook)
    assert before < pages_of(handbook).keys()


def test_the_models_settle_an_everyday_word_once_and_search_finds_meaning(tmp_path, monkeypatch):
    documents = {
        "office.md": "# Office\n\n## Parking\n\nLeave your car in the garage behind the building.",
        "visitors.md": "Visitors get a parking permit for the office garage at the front desk.",
        "duty.md": "# On-call\n\n## Pay and rest\n\nThe primary receives a stipend of $400 per week.",
        "meals.md": "At a team meal, the most senior person present pays and files the claim.",
    }
    with Sourcebook(tmp_path / "store") as book:
        book.add(write(tmp_path / "docs", documents))
        vault = Vault(book, tmp_path)
        page = read_page(vault, topics(vault)["Parking"]).content
        assert "permit" in page and "Pay" not in topics(vault)
        assert search_pages(vault, "where do vehicles go")[0].title == "Parking"
        monkeypatch.setattr(type(book.models), "reranker", None)
        assert compile_vault(vault).changed_pages == []


def test_a_chat_model_writes_a_page_once_and_only_what_passes_the_gate(tmp_path, chat):  # noqa: F811
    chat.script = ["A locksmith founded Acme. Acme has a workshop in Paris. Acme has a workshop in Tromsø."]
    with open_book(tmp_path / "store", chat_url=chat.url, chat_model="scripted") as book:
        book.put_many({"doc_id": name, "text": ACME[name]} for name in ("acme/history.md", "acme/offices.md"))
        vault = Vault(book, tmp_path)
        assert [(gap.kind, gap.source) for gap in compile_vault(vault).gaps] == [("claims_removed", "Acme")]
        prose = read_page(vault, "entities/acme.md").content.split("\n\n")[1]
        assert prose.startswith("A locksmith founded Acme [acme/history.md#0~") and len(pins_in(prose)) == 2
        assert "Tromsø" in prose and "Paris" not in prose
        assert compile_vault(vault).changed_pages == [] and len(chat.requests) == 1
        book.delete("acme/offices.md")
        assert traces(vault.state, "workshop") == []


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
