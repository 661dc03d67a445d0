"""Opens the catalog on the database that the settings name."""

from pathlib import Path

from sourcebook.backends.store.database import Database
from sourcebook.backends.store.sqlite import Sqlite
from sourcebook.errors import MissingExtraError
from sourcebook.settings import Settings


def open_database(folder: Path, settings: Settings, *, create: bool) -> Database:
    """Open the PostgreSQL catalog at `settings.database_url`, or else the SQLite one in `folder`."""
    if settings.database_url is None:
        return Sqlite(folder, create=create)
    try:
        from sourcebook.backends.store.postgres import Postgres
    except ImportError as error:
        raise MissingExtraError.for_extra("postgres", "SOURCEBOOK_DATABASE_URL") from error
    return Postgres(folder, settings.database_url.get_secret_value(), settings.database_pool, create=create)
