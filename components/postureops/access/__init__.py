"""Accounts, and the secrets by which they sign in."""
