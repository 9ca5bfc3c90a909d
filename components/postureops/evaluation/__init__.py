"""Splits, metrics, calibration, abstention and the promotion gate."""
