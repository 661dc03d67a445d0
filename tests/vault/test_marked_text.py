from support.vaults import pages_of

from sourcebook.vault.compiler.pipeline import compile_vault


def test_no_page_states_what_is_struck_out_or_hidden(vault_with):
    text = """# Kennel rules

The kennel is open to all guests of the hotel. ~~The kennel is free for guests with a poodle [struck out]~~.

The kennel is moving to the basement next year [hidden]."""
    vault = vault_with({"kennel": text})
    compile_vault(vault)
    wiki = " ".join(pages_of(vault).values())
    assert ["open to all guests" in wiki, "poodle" in wiki, "basement" in wiki] == [True, False, False]
