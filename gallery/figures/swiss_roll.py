"""A rolled-up sheet under two methods that flatten it and three that unroll it."""

from matplotlib.figure import Figure

import unbend

METHODS = {
    "PCA": unbend.PCA(),
    "MDS": unbend.MDS(),
    "Isomap": unbend.Isomap(),
    "LLE": unbend.LocallyLinearEmbedding(),
    "Hessian LLE": unbend.LocallyLinearEmbedding(method="hessian"),
}


def draw() -> Figure:
    roll = unbend.datasets.swiss_roll(1500)
    X = roll[["x", "y", "z"]]

    figure = Figure(figsize=(11, 6.6), layout="constrained")
    data = figure.add_subplot(2, 3, 1, projection="3d", elev=10, azim=-76, title="The data")
    data.scatter(*X.to_numpy().T, c=roll["position"], s=5, linewidths=0)
    data.set(xticks=[], yticks=[], zticks=[])
    data.set_box_aspect((1, 1, 1), zoom=1.25)
    for place, (name, model) in enumerate(METHODS.items(), start=2):
        ax = figure.add_subplot(2, 3, place)
        unbend.plot.scatter(model.fit_transform(X), roll["position"], ax=ax, title=name, key=False)
    return figure
