"""The citation gate: checks each claim of a draft against the passage it cites."""

from sourcebook.answers.gate.evidence import Evidence, Library, Reference
from sourcebook.answers.gate.verdict import PASSING, verify

__all__ = ["PASSING", "Evidence", "Library", "Reference", "verify"]
