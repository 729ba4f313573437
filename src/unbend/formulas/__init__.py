"""Metrics and forces, as scalar code that every loop shares."""
