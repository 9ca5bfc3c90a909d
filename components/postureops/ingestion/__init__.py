"""Ingestion: from users' files to a new dataset version, and back out again."""
