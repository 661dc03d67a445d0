"""Turns a question about a table into SQL, without a chat model."""
