"""Saves an answer as a page, a report, slides, a chart or an image."""
