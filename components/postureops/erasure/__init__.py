"""Forgetting a person: finding all that is about them, and deleting it."""
