"""What every estimator of dimension returns."""

from dataclasses import dataclass, field

import pandas as pd

from unbend.core.errors import InputError


class Unsuitable(InputError):
    """Data of which one estimator can make nothing, though another may."""


@dataclass(frozen=True, eq=False)
class Dimension:
    """An estimate, and what it rests on.

    Attributes
    ----------
    dimension : float
    method : str
    curve : data frame
        The second column against the first, which is the scale: `neighbors` by `radius` for
        "correlation", `boxes` by `side`, `balls` by `radius` for "covering", `rarity` by `ratio`
        for "twonn", and `dimension` by `k` for "mle" and "local_pca". The last also has the share
        of a neighbourhood's variance along `axis_1`, `axis_2`, and so on.
    fit_range : tuple
        The scales that the estimate comes from.
    interval : tuple or None
        From "auto": the range that the estimators, and the unknown shape of the data, leave open.
    estimates : dict
        From "auto": each method's own `Dimension`.
    notes : tuple of str
    """

    dimension: float
    method: str
    curve: pd.DataFrame = field(repr=False)
    fit_range: tuple[float, float]
    interval: tuple[float, float] | None = None
    estimates: dict[str, "Dimension"] = field(default_factory=dict, repr=False)
    notes: tuple[str, ...] = ()
