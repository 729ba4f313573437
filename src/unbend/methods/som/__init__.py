"""Kohonen maps: a `Grid` of cells, a `Learner` that holds their codes, and rules to train it."""
