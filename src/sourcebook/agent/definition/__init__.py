"""Loads, validates and edits the files that define an agent."""

from sourcebook.agent.definition.loader import ValidationReport, load, validate
from sourcebook.agent.definition.problems import DefinitionError

__all__ = ["DefinitionError", "ValidationReport", "load", "validate"]
