"""Analyses source code into modules, symbols and the relations between them."""
