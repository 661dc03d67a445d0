"""Alembic's entry point: run the pending migrations on the connection that `upgrade` passed."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
