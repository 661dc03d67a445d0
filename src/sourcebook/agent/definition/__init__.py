"""Agents as their authors write them: loading, checking and editing."""

from sourcebook.agent.definition.loader import Report, load, validate
from sourcebook.agent.definition.problems import DefinitionError

__all__ = ["DefinitionError", "Report", "load", "validate"]
