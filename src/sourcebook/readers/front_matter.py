"""The YAML or TOML settings at the top of a Markdown file."""

import re

from sourcebook.records import Location
from sourcebook.text.blocks import Block

# The first line must be a key, or this is a horizontal rule above ordinary text.
_FRONT_MATTER = re.compile(
    r"""\s*(?:---|\+\+\+)[ \t]*\n(?P<body>(?:\#.*\n)*["']?[\w.-][\w .-]*["']?[ \t]*[:=](?s:.*?))"""
    r"\n(?:---|\.\.\.|\+\+\+)[ \t]*(?=\n|\Z)"
)
_TITLE = re.compile(r"^title[ \t]*[:=](.*(?:\n[ \t]+\S.*)*)", re.IGNORECASE | re.MULTILINE)


def split_front_matter(text: str) -> tuple[str, list[Block], str]:
    """Split a text into its title, its other settings, and its body with line numbers kept."""
    found = _FRONT_MATTER.match(text)
    if not found:
        return "", [], text
    rest = "\n" * found[0].count("\n") + text[found.end() :]
    stated = _TITLE.search(found["body"])
    settings = _TITLE.sub("", found["body"], count=1)
    line = text.count("\n", 0, found.start("body")) + 1
    if stated and stated.start() == 0:
        line += stated[0].count("\n") + 1
    kept = "\n".join(setting.rstrip() for setting in settings.split("\n") if setting.strip())
    blocks = [Block("code", kept, location=Location(line=line))] if kept else []
    return _scalar(stated[1]) if stated else "", blocks, rest


def _scalar(source: str) -> str:
    """Unquote a YAML value. Invalid YAML, such as an unquoted colon, is taken as it is."""
    import yaml

    source = source.strip()
    if source.startswith(("'", '"', "|", ">")):
        try:
            source = str(yaml.load(source, yaml.BaseLoader))
        except yaml.YAMLError:
            source = source.strip("'\"")
    return " ".join(source.split())
