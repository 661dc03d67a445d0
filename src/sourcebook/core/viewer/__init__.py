"""Shows a cited passage in context: among its neighbours, or on a picture of its page."""
