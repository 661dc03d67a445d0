"""The catalog, which is the only record, and the disposable indexes that follow it."""
