"""Makes short documents take the path of large ones."""

import sys

from sourcebook.backends.store import archive, prepared_chunks, table_text
from sourcebook.ingest import worker

LOADED_ON_DEMAND = (archive, table_text, worker)


def count_as_large(patch, chunks):
    """`patch` is `setattr`, or `monkeypatch.setattr`."""
    patch(prepared_chunks, "TERMS_A_PART", 150)
    for name, module in list(sys.modules.items()):
        if name.startswith("sourcebook.") and "LARGE_CHUNKS" in vars(module):
            patch(module, "LARGE_CHUNKS", chunks)


def orders(first, last):
    rows = (
        f"ORD-{n},2024-01-{n % 28 + 1:02},buyer{n}@example.com,{n * 37 % 900}.50,paid on delivery"
        for n in range(first, last)
    )
    return "\n".join(["order,date,email,amount,note", *rows]).encode()
