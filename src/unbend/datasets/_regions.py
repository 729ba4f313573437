"""Social indicators of the US states."""

from importlib.resources import files

import pandas as pd


def regions() -> pd.DataFrame:
    """Seven social indicators of the 50 US states and the District of Columbia, by `state`.

    `violent` and `murder` are crimes per 100,000 people. The rest are percentages: of people who
    finished high school (`hs_grad`), are below the poverty line, are white, or live in urban areas,
    and of families headed by a `single` adult.

    The figures are for 2009 (`urban`: 2010), from the US Statistical Abstract, the American
    Community Survey and the census, as compiled in statsmodels' `statecrime`. They are in the
    public domain.

    Examples
    --------
    >>> regions().shape
    (51, 7)
    """
    with (files(__package__) / "regions.csv").open("rb") as file:
        return pd.read_csv(file, index_col="state")
