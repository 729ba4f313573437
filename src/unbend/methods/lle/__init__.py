"""Locally linear embedding: `fit` is the recipe, and `local_models` has the variants."""
