"""Text columns as features."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from unbend.core.errors import InputError, notify
from unbend.io.wording import listed

# Fewer than among numbers, since None, ? and - are often real answers.
_MISSING_MARKS = ["", "NA", "N/A", "#N/A", "<NA>", "NaN"]
_MOST_INDICATORS = 200


def as_categories(text: pd.Series) -> pd.Categorical:
    text = text.str.strip()
    categories = pd.Categorical(text.mask(text.isin(_MISSING_MARKS)).astype(object))
    mention_other_spellings(categories.categories)
    return categories


def mention_other_spellings(names: Iterable[str]) -> None:
    """Of categories or nodes, which are told apart as they are typed."""
    first: dict[str, str] = {}
    for name in names:
        plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if first.setdefault(plain, name) != name:
            notify(
                f"{first[plain]!r} and {name!r} count as two. If they are one, spell them alike."
            )
            return


@dataclass(frozen=True)
class Indicators:
    """Each column of categories becomes one column of 0 and 1 for each of them."""

    categories: dict[str, list[str]]  # by heading

    @classmethod
    def of(cls, features: pd.DataFrame) -> "Indicators":
        found = {h: list(c.cat.categories) for h, c in features.select_dtypes("category").items()}
        for heading, categories in found.items():
            if len(categories) > _MOST_INDICATORS:
                raise InputError(
                    f"Column {heading!r} has {len(categories):,} different texts, and a feature "
                    f"can have {_MOST_INDICATORS}. Leave it out, or use --metric gower."
                )
        return cls(found)

    def apply(self, features: pd.DataFrame) -> pd.DataFrame:
        return pd.concat([self._as_numbers(c) for _, c in features.items()], axis="columns")

    def _as_numbers(self, column: pd.Series) -> pd.Series | pd.DataFrame:
        if (known := self.categories.get(column.name)) is None:
            return column
        if unseen := sorted({*column.dropna()} - {*known}):
            notify(f"In {column.name!r}, {listed(unseen)} matched none of the fitted categories.")
        levels = column.cat.set_categories(known)
        indicators = pd.get_dummies(levels, prefix=column.name, prefix_sep="=", dtype=float)
        indicators[column.isna()] = np.nan
        return indicators
