"""Matplotlib figures. Each takes `ax=`, and none touches pyplot or its settings."""

from unbend.plot.maps import scatter

__all__ = ["scatter"]
