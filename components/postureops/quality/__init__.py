"""LNNBI: quality scores from a variational liquid network."""
