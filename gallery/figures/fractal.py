"""The dimension of Sierpinski's triangle, which is log 3 / log 2."""

import numpy as np
from matplotlib.figure import Figure

import unbend

CORNERS = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])


def generated_triangle(n_points: int = 20_000, depth: int = 20) -> np.ndarray:
    """Each point picks one of the three half-size triangles, then one of that one's, and so on."""
    picks = np.random.default_rng(0).integers(3, size=(n_points, depth))
    return 0.5 ** np.arange(1, depth + 1) @ CORNERS[picks]


def draw() -> Figure:
    X = generated_triangle()

    figure = Figure(figsize=(11, 3.6), layout="constrained")
    left, *others = figure.subplots(1, 3)
    unbend.plot.scatter(X, ax=left, axis_labels="xy").set_title("In theory: 1.585", fontsize=10)
    for ax, method in zip(others, ["box", "correlation"], strict=True):
        unbend.plot.dimension(unbend.intrinsic_dimension(X, method), ax=ax)
    return figure
