"""The store: a catalog, which is the only record, and indexes that can be rebuilt from it.

Start with `corpus`, which hands out a `view` for reading and a `writer` for writing. `connect` opens the
`database`, on `sqlite` or `postgres`; `schema` has its tables and `migrations` their history. Most other
modules hold the queries for one table, such as `sources`, `vectors`, `jobs` and `tokens`.
"""
