"""PDF files as located blocks.

`textlayer` and `scans` give each page as positioned runs of text, and `drawing` its rules and charts;
`layout` makes blocks of them.
"""

from sourcebook.readers.pdf.reader import read

__all__ = ["read"]
