"""The digits under t-SNE at three perplexities."""

from matplotlib.figure import Figure

import unbend


def draw() -> Figure:
    digits = unbend.datasets.digits()
    models = {f"Perplexity {p}": unbend.TSNE(perplexity=p) for p in (2, 30, 300)}
    maps = unbend.compare(digits.drop(columns="digit"), models)
    return unbend.plot.comparison(maps, digits["digit"], timed=False).figure
