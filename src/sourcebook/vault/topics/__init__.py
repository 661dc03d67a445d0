"""Analyses the documents for quotable sentences, key phrases and contradictions."""
