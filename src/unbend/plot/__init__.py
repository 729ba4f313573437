"""Matplotlib figures. Each takes `ax=` and returns it, and none touches pyplot or its settings."""

from unbend.plot.dimensions import residual_variance, spectrum
from unbend.plot.distances import shepard
from unbend.plot.graphs import geodesic, neighbor_graph, network
from unbend.plot.maps import scatter
from unbend.plot.thumbnails import images

__all__ = [
    "geodesic",
    "images",
    "neighbor_graph",
    "network",
    "residual_variance",
    "scatter",
    "shepard",
    "spectrum",
]
