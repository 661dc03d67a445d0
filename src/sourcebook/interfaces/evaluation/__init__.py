"""Scoring of search, answers and the gate on labelled data."""
