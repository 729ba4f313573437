"""Text columns as features."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from unbend.core.errors import InputError, notify, spell
from unbend.io.spellings import respellings
from unbend.io.wording import listed

_MOST_INDICATORS = 200


@dataclass(frozen=True)
class KnownCategories:
    """Gives new rows the fitted rows' spellings."""

    categories: dict[str, list[str]]  # by heading

    @classmethod
    def of(cls, features: pd.DataFrame) -> "KnownCategories":
        return cls(
            {h: list(c.cat.categories) for h, c in features.select_dtypes("category").items()}
        )

    def apply(self, features: pd.DataFrame) -> pd.DataFrame:
        features = features.copy(deep=False)
        for heading, known in self.categories.items():
            found = list(features[heading].cat.categories)
            if spellings := respellings(found, known):
                respelled = features[heading].astype(object).replace(spellings)
                features[heading] = pd.Categorical(respelled)
            if unseen := sorted({*found} - {*known, *spellings}):
                notify(f"In {heading!r}, {listed(unseen)} matched none of the fitted categories.")
        return features


@dataclass(frozen=True)
class Indicators:
    """Each column of categories becomes one column of 0 and 1 for each of them."""

    categories: dict[str, list[str]]  # by heading

    @classmethod
    def of(cls, found: dict[str, list[str]]) -> "Indicators":
        for heading, categories in found.items():
            if len(categories) > _MOST_INDICATORS:
                raise InputError(
                    f"Column {heading!r} has {len(categories):,} different texts, and a feature ",
                    spell("can have {}. Leave it out, or use {metric:gower}.", _MOST_INDICATORS),
                )
        return cls(found)

    def apply(self, features: pd.DataFrame) -> pd.DataFrame:
        return pd.concat([self._as_numbers(c) for _, c in features.items()], axis="columns")

    def _as_numbers(self, column: pd.Series) -> pd.Series | pd.DataFrame:
        if (known := self.categories.get(column.name)) is None:
            return column
        levels = column.cat.set_categories(known)
        indicators = pd.get_dummies(levels, prefix=column.name, prefix_sep="=", dtype=float)
        indicators[column.isna()] = np.nan
        return indicators
