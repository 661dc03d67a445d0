"""What the vault keeps under `state/`: packs, tasks, session logs and the page index."""
