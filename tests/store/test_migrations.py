from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine

from sourcebook import Sourcebook
from sourcebook.backends.store import schema


def test_the_migrations_build_the_tables_that_the_code_uses(tmp_path):
    Sourcebook(tmp_path).close()
    engine = create_engine(f"sqlite:///{tmp_path / 'catalog.sqlite3'}")
    with engine.connect() as connection:
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == schema.FORMAT_VERSION
        assert compare_metadata(context, schema.metadata) == []
        definition = connection.exec_driver_sql(
            "SELECT sql FROM sqlite_master WHERE name = 'chunks'"
        ).scalar()
    engine.dispose()
    assert "AUTOINCREMENT" in definition, "indexes rely on chunk ids never being reused"
