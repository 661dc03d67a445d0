"""Background jobs, queued in the catalog: uploads, URLs, embedding and index updates."""
