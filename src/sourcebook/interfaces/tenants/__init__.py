"""One store served to many callers, each confined to a namespace."""
