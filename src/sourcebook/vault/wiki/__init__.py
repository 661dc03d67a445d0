"""Reads, searches and presents the pages of a compiled wiki."""
