"""Finds the blocks of the Markdown that passages are stored as, with their offsets."""

import regex

_MARKER = r"(?:[-*+•]|\d{1,3}[.)]|\(?[a-z]\))[ \t]+"
MARKDOWN_BLOCK = regex.compile(
    rf"""(?mx)
      (?P<code>^[ \t]*(?P<fence>`{{3,}}+|~{{3,}}+)[^\n`]*+\n
        (?P<body>(?s:.*?))(?:\n?^[ \t]*(?P=fence)[ \t]*$|\Z))
    | (?P<heading>^\#{{1,6}}[ ][^\n]+)
    | (?P<table>(?:^[ \t]*\|[^\n]*\|[ \t\r]*$\n?)++)
    | (?P<item>^[ \t]*{_MARKER})?\S[^\n]*+(?:\n(?![ \t\r]*(?:$|\||```|\#{{1,6}}[ ]|{_MARKER}))[^\n]++)*+
    """
)
"""Matches one block. The group `code`, `heading`, `table` or `item` is set, or none for a paragraph."""
