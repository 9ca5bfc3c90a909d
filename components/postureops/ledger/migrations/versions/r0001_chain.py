"""The chained, erasable entries, and the head of the chain."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "ledger_entries",
        sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("at", "kind", "state")),
        sa.Column("format", sa.Integer, nullable=False),
        *(sa.Column(name, sa.Text) for name in ("key", "person", "day", "payload", "salt")),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("digest", "link")),
    )
    op.create_index("ledger_by_key", "ledger_entries", ["kind", "key", "position"])
    op.create_index("ledger_by_day", "ledger_entries", ["kind", "day"])
    op.create_index("ledger_by_person", "ledger_entries", ["person", "kind"])
    head = op.create_table(
        "ledger_head",
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("link", sa.Text, nullable=False),
    )
    op.bulk_insert(head, [{"position": 0, "link": ""}])
