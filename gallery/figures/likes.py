"""A generated network: who likes whose posts, and how often."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import unbend

ACCOUNTS = [f"{circle}{i}" for circle in "ABC" for i in range(1, 9)]
BRIDGES = [("A1", "B1"), ("B2", "C1")]


def generated_likes() -> pd.DataFrame:
    """Three circles of eight accounts. Most pairs within a circle exchange likes."""
    rng, circles = np.random.default_rng(0), np.array([name[0] for name in ACCOUNTS])
    is_linked = np.triu((circles[:, None] == circles) & (rng.random((24, 24)) < 0.6), k=1)
    counts = rng.poisson(8, (24, 24)) * (is_linked | is_linked.T)
    likes = pd.DataFrame(counts, ACCOUNTS, ACCOUNTS)
    for giver, taker in BRIDGES:
        likes.loc[giver, taker] = likes.loc[taker, giver] = 5
    return likes


def draw() -> Figure:
    likes = generated_likes()
    Y = unbend.MDS(metric="precomputed").fit_transform(unbend.from_similarity(likes))

    figure = Figure(figsize=(9, 4.2), layout="constrained")
    circle = pd.Series([name[0] for name in ACCOUNTS], name="circle")
    unbend.plot.network(Y, likes, circle, ACCOUNTS, ax=figure.add_subplot())
    return figure
