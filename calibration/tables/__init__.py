"""Everyday questions about business tables, with their files and right values."""
