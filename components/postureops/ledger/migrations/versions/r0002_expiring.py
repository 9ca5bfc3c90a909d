"""What expires or is secret, and so has no place in the chain: credentials, and holds on items."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "ledger_credentials",
        sa.Column("digest", sa.Text, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("account", "kind")),
        sa.Column("expires", sa.Double),
    )
    op.create_table(
        "ledger_holds",
        sa.Column("item", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("account", sa.Text, primary_key=True),
        sa.Column("skipped", sa.Boolean, nullable=False),
        sa.Column("expires", sa.Double, nullable=False),
    )
    op.create_index("ledger_by_state", "ledger_entries", ["kind", "state", "position"])
