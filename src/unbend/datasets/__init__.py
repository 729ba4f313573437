"""The built-in examples. The command line knows them as `example:NAME`."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from unbend.datasets._digits import digits

__all__ = ["EXAMPLES", "digits"]


@dataclass(frozen=True)
class Example:
    load: Callable[[], pd.DataFrame]
    label: str  # the column that colours its map


EXAMPLES = {
    "digits": Example(digits, label="digit"),
}
