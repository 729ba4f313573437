"""Whether a table can be told from one whose columns have nothing to do with each other."""

import numpy as np
import pandas as pd

from unbend.core.tables import spread_sample
from unbend.core.types import Array
from unbend.metrics.matrix import dissimilarity

_LEAST_ROWS, _MOST_ROWS, _MOST_WORK = 200, 1000, 3e7
_NEAREST, _SHUFFLES, _FIRST_LOOK = 5, 16, 4
_UNLIKE, _PLAINLY_UNLIKE = 4, 20  # in standard deviations of the shuffled tables


def looks_like_noise(
    table: pd.DataFrame, metric: str, rng: np.random.Generator, n_jobs: int | None = -1
) -> bool:
    """Shuffle each column by itself, in a sample of the rows, and see if the distances change.

    Any tie between columns, straight or curved, brings neighbours nearer or spreads the distances.
    """
    size = int(np.clip((_MOST_WORK / table.shape[1]) ** 0.5, _LEAST_ROWS, _MOST_ROWS))
    sample = table.iloc[spread_sample(len(table), size)]

    def traits(rows: pd.DataFrame) -> Array:
        distances = dissimilarity(rows, metric, n_jobs=n_jobs)
        nearest = np.partition(distances, _NEAREST)[:, : _NEAREST + 1]
        return np.array([np.nanmean(nearest), np.nanstd(distances)])

    def differs(by: float) -> bool:
        spread = np.std(shuffled, axis=0, ddof=1) + 1e-9 * found
        return bool((abs(found - np.mean(shuffled, axis=0)) > by * spread).any())

    found, shuffled = traits(sample), list[Array]()
    for _ in range(_SHUFFLES):
        values = pd.DataFrame(rng.permuted(sample.to_numpy(), axis=0), columns=sample.columns)
        shuffled.append(traits(values.infer_objects()))
        if len(shuffled) == _FIRST_LOOK and differs(_PLAINLY_UNLIKE):
            return False
    return not differs(_UNLIKE)
