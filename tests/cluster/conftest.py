"""Each server starts when a test first needs it. One that a test killed is started again for the next."""

import pytest
from support.backends import Chroma, OpenSearch, Postgres


def _shared(make):
    @pytest.fixture(scope="session")
    def running():
        with make() as service:
            yield service

    return running


postgres_server = _shared(Postgres)
opensearch_server = _shared(lambda: OpenSearch(nodes=2))
chroma_server = _shared(Chroma)


@pytest.fixture
def postgres(postgres_server):
    postgres_server.start()
    return postgres_server


@pytest.fixture
def opensearch(opensearch_server):
    opensearch_server.start()
    return opensearch_server


@pytest.fixture
def chroma(chroma_server):
    chroma_server.start()
    return chroma_server


@pytest.fixture
def database_url(postgres):
    return postgres.new_database()
