"""The papers' experiments, as declarations that one runner carries out."""
