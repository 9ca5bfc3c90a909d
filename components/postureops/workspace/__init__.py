"""A workspace's folder, its settings and its locks."""
