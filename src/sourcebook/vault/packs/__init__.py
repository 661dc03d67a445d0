"""Context packs: the passages and graph nodes that an agent needs for one goal, within a token budget."""
