"""Retraining: from a dataset version to a judged and registered model."""
