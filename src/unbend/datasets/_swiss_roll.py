"""A sheet, rolled up."""

import pandas as pd


def swiss_roll(n_samples: int = 2000, noise: float = 0.0, random_state: int = 0) -> pd.DataFrame:
    """Points `x`, `y`, `z` on a rolled-up sheet, and the label `position`.

    `position` is the angle along the roll, in radians, and `y` runs across it. `noise` is the
    standard deviation of what is added to each coordinate.

    Examples
    --------
    >>> list(swiss_roll())
    ['x', 'y', 'z', 'position']
    """
    from sklearn.datasets import make_swiss_roll  # slow to import

    points, position = make_swiss_roll(n_samples, noise=noise, random_state=random_state)
    return pd.DataFrame(points, columns=["x", "y", "z"]).assign(position=position)
