"""Metrics, forces and random numbers, as scalar code that every loop shares."""
