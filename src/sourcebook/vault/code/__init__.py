"""Analyses source code into modules, symbols and the relations between them."""

from sourcebook.vault.code.languages import is_code, language_of
from sourcebook.vault.code.linker import CodeGraph
from sourcebook.vault.code.module_reader import read_module
from sourcebook.vault.code.records import Module

__all__ = ["CodeGraph", "Module", "is_code", "language_of", "read_module"]
