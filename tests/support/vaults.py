"""Documents for small vaults, and what a vault's files hold."""

APART = "\n\n" + "Nothing else is planned. " * 44 + "\n\n"
"""Puts two sentences in different passages. A name needs two to be a topic."""

ACME = {
    "acme/history.md": "Acme was founded by a locksmith. Acme sells anvils to seventeen countries.",
    "acme/offices.md": "Acme has a workshop in Tromsø. The workshop repairs walrus traps.",
    "zephyr.md": f"The goal of Project Zephyr is a silent turbine.{APART}Project Zephyr is due in spring.",
}


def pages_of(vault):
    """The text of each file in `wiki/` but the log, which holds the time of each run."""
    paths = (path for path in vault.wiki.rglob("*") if path.is_file() and path.name != "log.md")
    return {path.relative_to(vault.wiki).as_posix(): path.read_text("utf-8") for path in paths}


def vanish(vault, *doc_ids):
    """Drops documents as a sync does when their files are gone: nothing is purged."""
    with vault.book.services.corpus.write() as writer:
        for doc_id in doc_ids:
            writer.delete(doc_id)


def append(vault, path, text):
    with (vault.wiki / path).open("a", encoding="utf-8") as file:
        file.write(text)
