"""Saved answers: as a page, a report, slides, a chart or an image."""
