import numpy as np
import pandas as pd

from unbend.diagnostics.noise import looks_like_noise


def test_it_tells_noise_from_straight_and_curved_ties():
    rng, verdicts = np.random.default_rng(0), []
    for _ in range(20):
        X = rng.normal(size=(150, 8))
        tied, ring = X + 0.7 * rng.normal(size=(150, 1)), X[:, :2] / np.hypot(*X.T[:2])[:, None]
        verdicts.append(
            [looks_like_noise(pd.DataFrame(t), "euclidean", rng) for t in (X, tied, ring)]
        )
    assert np.sum(verdicts, axis=0).tolist() in ([20, 0, 0], [19, 0, 0])
