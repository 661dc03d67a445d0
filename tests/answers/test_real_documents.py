"""Questions on a paginated RFC and an annual report."""

import pytest
from support.embedders import Hashing

from sourcebook import Sourcebook


@pytest.fixture(scope="module")
def shelf(tmp_path_factory, shared_data):
    """Real vectors would take a minute to make. The answers must be found without their help."""
    with Sourcebook(tmp_path_factory.mktemp("shelf"), embedder=Hashing(384)) as book:
        book.add(
            [shared_data / "files/rfc/rfc4271.txt", shared_data / "files/financebench/BOEING_2022_10K.pdf"]
        )
        yield book


@pytest.mark.parametrize(
    ("question", "section", "words"),
    [
        ("How long is the default hold time?", "10. BGP Timers", "90 seconds"),
        ("What is the maximum BGP message size?", "4. Message Formats", "4096"),
    ],
)
def test_an_rfc_answer_names_its_section(shelf, question, section, words):
    found = [hit for hit in shelf.ask(question).citations if words in hit.quote]
    assert any(section in " ".join(heading.split()) and hit.page for hit in found for heading in hit.headings)


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("When was Boeing incorporated?", "1916"),
        ("What was Boeing's total workforce?", "156,000"),
        ("Boeing total assets 2021", "138,552"),
    ],
)
def test_an_annual_report_answer_names_the_page_that_holds_it(shelf, shared_data, question, words):
    import pypdfium2

    hit = next(hit for hit in shelf.ask(question).citations if words in hit.quote)
    with pypdfium2.PdfDocument(hit.source) as pdf:
        assert words in pdf[hit.page - 1].get_textpage().get_text_range()
