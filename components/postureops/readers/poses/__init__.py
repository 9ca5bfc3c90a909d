"""A reader for each pose tool's format."""
