"""Tables as data: typed columns, read-only SQL, and questions and claims that are settled by computing."""
