"""Starting child processes that end with their parent, and start quickly."""
