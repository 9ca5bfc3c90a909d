"""Alembic runs this inside the transaction that `Ledger` opens."""

from alembic import context

context.configure(
    connection=context.config.attributes["connection"], version_table="ledger_version"
)
context.run_migrations()
