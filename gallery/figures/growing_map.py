"""A map that finds its own shape, on generated points of four shapes."""

import numpy as np
from matplotlib.figure import Figure

import unbend


def generated_shapes() -> dict[str, np.ndarray]:
    u, v, w = np.random.default_rng(0).random((3, 2000))
    return {
        "A bent line": np.column_stack([2 * u, u, np.sin(np.pi * u) / 2]),
        "Half a cylinder": np.column_stack([np.cos(np.pi * u), 1.6 * v, np.sin(np.pi * u)]),
        "A box": np.column_stack([2 * u, 1.2 * v, 0.8 * w]),
        "A coiled line": np.column_stack([np.cos(3 * np.pi * u), np.sin(3 * np.pi * u), 2 * u]),
    }


def draw() -> Figure:
    figure = Figure(figsize=(12, 3), layout="constrained")
    frames = figure.subplots(1, 4, subplot_kw={"projection": "3d"})
    for ax, (name, X) in zip(frames, generated_shapes().items(), strict=True):
        model = unbend.GrowingSOM().fit(X)
        unbend.plot.neighbor_graph(model.codebook_, model.grid_.steps == 1, ax=ax)
        ax.set_axis_off()
        ax.set_title(f"{name}: {' x '.join(map(str, model.shape_))} cells", y=0.97)
    return figure
