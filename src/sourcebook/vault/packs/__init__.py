"""Context packs: what an agent needs for one goal, within a budget of tokens."""
