"""The body as data: named joints, bones and left/right pairs."""
