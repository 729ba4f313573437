"""Isomap with too few neighbours, the number that it picks, and too many."""

from matplotlib.figure import Figure

import unbend

NEIGHBORS = {"Too few": 3, "Chosen": "auto", "Too many": 20}


def draw() -> Figure:
    roll = unbend.datasets.swiss_roll(1000)
    X, position = roll[["x", "y", "z"]], roll["position"]

    figure = Figure(figsize=(11, 6.6), layout="constrained")
    grid = figure.add_gridspec(2, 3, height_ratios=[3, 2])
    for column, (verdict, k) in enumerate(NEIGHBORS.items()):
        model = unbend.Isomap(k).fit(X)
        above = figure.add_subplot(grid[0, column], projection="3d", elev=6, azim=-82)
        unbend.plot.neighbor_graph(X, model.graph_, position, ax=above, key=False)
        above.set_axis_off()
        above.set_box_aspect(above.get_box_aspect(), zoom=1.5)
        above.set_title(f"{verdict}: {model.n_neighbors_} neighbours")
        below = figure.add_subplot(grid[1, column])
        title = f"Residual variance {model.residual_variance_[1]:.4f}"
        unbend.plot.scatter(model.embedding_, position, ax=below, title=title, key=False)
    return figure
