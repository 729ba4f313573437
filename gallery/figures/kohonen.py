"""A self-organizing map (SOM) of the US states, with its classes and component planes."""

from matplotlib.figure import Figure

import unbend


def draw() -> Figure:
    states = unbend.datasets.regions()
    model = unbend.SOM((5, 4), lattice="hexagonal").fit((states - states.mean()) / states.std())

    figure = Figure(figsize=(10, 9.5), layout="constrained")
    above, below = figure.subplots(2, height_ratios=[3, 2])
    unbend.plot.som_planes(model, states, ax=below)
    unbend.plot.som_rows(model, names=states.index, classes=model.cluster(4), ax=above)
    return figure
