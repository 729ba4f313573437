"""Train times, which no flat map holds."""

from matplotlib.figure import Figure

import unbend


def draw() -> Figure:
    minutes = unbend.datasets.trains()
    model = unbend.ClassicalMDS(metric="precomputed").fit(minutes)

    figure = Figure(figsize=(11, 3.8), layout="constrained")
    left, middle, right = figure.subplots(1, 3)
    unbend.plot.scatter(model.embedding_, names=minutes.index, ax=left, title="Classical MDS")
    unbend.plot.spectrum(model.spectrum_, ax=middle).set_title("Its eigenvalues")
    unbend.plot.shepard(minutes, model.embedding_, ax=right).set_title("Each trip, in minutes")
    return figure
