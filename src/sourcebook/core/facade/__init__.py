"""The methods of `Sourcebook`, by subject. `core.book` puts them together."""
