"""Work that hundreds of tests would repeat is done once, for real, and its result is used again."""

from functools import lru_cache, wraps

import pytest
from sqlalchemy import inspect

from sourcebook.backends.models.runtime import Session
from sourcebook.backends.store import migrations
from sourcebook.ingest import worker
from sourcebook.ingest.workers import Workers


@pytest.fixture(scope="session", autouse=True)
def each_model_input_runs_once():
    """An output depends on its input alone. tests/models checks that, with `Session.run.__wrapped__`."""
    once = lru_cache(maxsize=2048)(Session.run)

    @wraps(Session.run)
    def run(session, ids, types):
        return [output.copy() for output in once(session, tuple(ids), tuple(types))]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Session, "run", run)
        yield


@pytest.fixture(scope="session", autouse=True)
def new_stores_copy_the_first():
    """The migrations build the first empty SQLite catalog, and upgrade every one that is not empty."""
    migrate, statements = migrations.upgrade, []

    def upgrade(connection):
        if connection.dialect.name != "sqlite" or inspect(connection).get_table_names():
            migrate(connection)
        elif statements:
            for statement in statements:
                connection.exec_driver_sql(statement)
        else:
            migrate(connection)
            _begin, *statements[:], _commit = connection.connection.iterdump()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(migrations, "upgrade", upgrade)
        yield


@pytest.fixture
def read_here(monkeypatch):
    """Runs the real readers in this process. Starting a worker costs more than most tests do."""
    monkeypatch.setattr(Workers, "_run", lambda self, job: worker.run(job))
