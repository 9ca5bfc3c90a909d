"""The seven indicators, measured from moving skeletons."""
