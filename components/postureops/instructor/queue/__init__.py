"""An instructor's share of the review queue, and what each item shows."""
