"""A page body made of a title, an opening paragraph and bulleted sections."""

from collections.abc import Iterable, Mapping

from sourcebook.vault.markup import escape


def outline(title: str, lead: str, sections: Mapping[str, Iterable[str]]) -> str:
    """`lead` and the bullets are Markdown already. A section without bullets is left out."""
    lists = {name: "\n".join(f"- {line}" for line in lines) for name, lines in sections.items()}
    return "\n\n".join(
        [f"# {escape(title)}", lead, *(f"## {name}\n\n{text}" for name, text in lists.items() if text)]
    )
