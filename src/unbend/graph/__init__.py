"""Neighbour graphs: affinities, connected components, geodesics and partitions."""
