"""Sourcebook beside its peers. `compare.py` runs it."""
