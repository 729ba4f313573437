"""Metric MDS and NMDS: `fit` is the recipe, and `stress` has the losses."""
