"""The knowledge graph: its records, its construction and the queries on it."""
