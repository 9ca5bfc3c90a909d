"""The append-only record of all that happens in a workspace, with its hash chain."""
