"""A cited passage where it stands: among its neighbours, or on a picture of its page."""
