"""Plots and spreadsheets."""
