"""The typed graph: its records, how it is finished, and the questions it answers."""
