"""Five groups of simulated customers under four methods."""

from matplotlib.figure import Figure

import unbend

METHODS = {"PCA": "pca", "Classical MDS": "cmds", "Isomap": "isomap", "t-SNE": "tsne"}


def draw() -> Figure:
    ratings = unbend.datasets.ratings()
    maps = unbend.compare(ratings.drop(columns="group"), METHODS)
    return unbend.plot.comparison(maps, ratings["group"], timed=False).figure
