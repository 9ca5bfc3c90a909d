"""Short stable ids, and draws that look random but repeat."""

import hashlib


def compute_id(*parts: object) -> str:
    """A short stable id from pseudonyms, dates and content."""
    text = "\x1f".join(map(str, parts))
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


def draw(*parts: object) -> float:
    """A number from 0 to 1 that looks random, and is the same for the same parts."""
    return int(compute_id(*parts), 16) / 2**64
