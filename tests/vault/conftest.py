import pytest
from support.embedders import Hashing

from sourcebook import Sourcebook
from sourcebook.settings import load_settings
from sourcebook.vault import Vault


@pytest.fixture(scope="session")
def vault_with(tmp_path_factory):
    """Makes a vault of documents given as {id: text}. It loads no model, and is not compiled yet."""
    books = []

    def make(documents):
        root = tmp_path_factory.mktemp("vault")
        settings = load_settings(root=root, rerank_enabled=False)
        books.append(Sourcebook(root / ".sourcebook", settings=settings, embedder=Hashing(256)))
        books[-1].put_many({"doc_id": doc_id, "text": text} for doc_id, text in documents.items())
        return Vault(books[-1])

    yield make
    for book in books:
        book.close()
