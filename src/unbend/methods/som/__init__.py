"""Self-organizing maps: a `Grid` of cells, a `Learner` of their codebook, and its training."""
