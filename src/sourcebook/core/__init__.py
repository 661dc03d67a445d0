"""The facade, `Sourcebook`, and the services that coordinate ingest, search and answers behind it."""
