"""One module a system. Each runs in that system's own environment, and imports no other system."""
