from support.vaults import pages_of

from sourcebook.vault.compiler.pipeline import compile_vault


def test_no_page_states_what_is_struck_out_or_hidden(vault_with):
    text = """# Kennel rules

The kennel is open to all guests of the hotel. ~~The kennel is free for guests with a poodle [struck out]~~.

The kennel is moving to the basement next year [hidden].

The kennel has a pond [quoted].

| Room | Fee | Margin [hidden] |
|---|---|---|
| Loft | ~~$77 [struck out]~~ $12 | thin |
| Cellar [hidden] | $5 | wide |"""
    vault = vault_with({"kennel": text})
    compile_vault(vault)
    wiki = " ".join(pages_of(vault).values())
    assert "open to all guests" in wiki and "| Loft | $12 |" in wiki
    assert [word for word in ("poodle", "basement", "pond", "$77", "| thin", "Cellar") if word in wiki] == []
