"""The built-in examples. The command line knows them as `example:NAME`."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from unbend.datasets._digits import digits
from unbend.datasets._ratings import ratings
from unbend.datasets._regions import regions
from unbend.datasets._swiss_roll import swiss_roll
from unbend.datasets._trains import trains

__all__ = ["EXAMPLES", "digits", "ratings", "regions", "swiss_roll", "trains"]


@dataclass(frozen=True)
class Example:
    load: Callable[[], pd.DataFrame]  # a named index holds the row names
    label: str | None = None  # the column that colours its map
    method: str | None = None  # the method that it is meant to show


EXAMPLES = {
    "digits": Example(digits, label="digit"),
    "ratings": Example(ratings, label="group", method="tsne"),
    "regions": Example(regions, method="som"),
    "swiss-roll": Example(swiss_roll, label="position", method="isomap"),
    "trains": Example(trains),
}
