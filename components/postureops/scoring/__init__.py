"""Scoring: which rows are due, and what the champion says of them."""
