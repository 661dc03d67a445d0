"""`verify` computes over the whole stored table, whichever part of it is cited."""


def parts(last_price):
    rows = "".join(f"| Valve {n} | ${n} |\n" for n in range(1, 40))
    return f"| Part | Price |\n|---|---|\n{rows}| Pump | ${last_price} |"


def test_rows_outside_the_cited_passage_count_and_their_edits_too(book):
    book.put("parts", parts(500), chunk_size=200)
    total, dearest = "The total price of all parts is $1,280", "Valve 9 is the most expensive part"
    verdict = book.verify(f"{total} [parts#0]. {dearest} [parts#0].")
    assert [claim.status for claim in verdict.claims] == ["supported", "contradicted"]
    assert "Pump" in verdict.claims[1].reason
    assert book.verify(f"{total}.", book.read("parts#0")).passed
    book.put("parts", parts(600), chunk_size=200)
    [claim] = book.verify(f"{total} [parts#0].").claims
    assert claim.status == "contradicted" and "$1,380" in claim.reason


def test_a_count_of_something_other_than_the_rows_is_left_to_the_model(book):
    table = "| Vendor | Owner | Notice | Seats |\n|---|---|---|---|\n"
    table += "| Okta | Security | 30 days | 12 |\n| Jira | Ops | 60 days | 40 |"
    [claim] = book.verify("Security has 12 engineers.", [table]).claims
    assert "SELECT" not in claim.reason
