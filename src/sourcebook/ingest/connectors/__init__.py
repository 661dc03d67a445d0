"""One connector for each kind of source: it lists what is there, and fetches one item."""
