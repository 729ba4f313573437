"""The digits under SNE and under t-SNE."""

from matplotlib.figure import Figure

import unbend


def draw() -> Figure:
    digits = unbend.datasets.digits()
    maps = unbend.compare(digits.drop(columns="digit"), {"SNE": "sne", "t-SNE": "tsne"})
    return unbend.plot.comparison(maps, digits["digit"], timed=False).figure
