"""Looking at a file without storing it, and deciding which files a tool may look at."""
