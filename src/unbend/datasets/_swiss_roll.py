"""A sheet, rolled up."""

import numpy as np
import pandas as pd
from numpy.random import RandomState

from unbend.core.errors import InputError


def swiss_roll(n_samples: int = 2000, noise: float = 0.0, random_state: int = 0) -> pd.DataFrame:
    """Points `x`, `y`, `z` on a rolled-up sheet, and the label `position`.

    `position` is the angle along the roll, in radians, and `y` runs across it. `noise` is the
    standard deviation of what is added to each coordinate.

    Examples
    --------
    >>> list(swiss_roll())
    ['x', 'y', 'z', 'position']
    """
    if n_samples < 1 or not 0 <= noise < np.inf:
        raise InputError(f"Give n_samples >= 1 and noise >= 0; got {n_samples} and {noise}.")
    # The draws of scikit-learn's `make_swiss_roll`, in its order.
    rng = random_state if isinstance(random_state, RandomState) else RandomState(random_state)
    angle = 1.5 * np.pi * (1 + 2 * rng.uniform(size=n_samples))
    points = [angle * np.cos(angle), 21 * rng.uniform(size=n_samples), angle * np.sin(angle)]
    x, y, z = points + noise * rng.standard_normal((3, n_samples))
    return pd.DataFrame({"x": x, "y": y, "z": z, "position": angle})
