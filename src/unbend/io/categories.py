"""Text columns as features."""

import re
import unicodedata
from collections import defaultdict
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


def plain_spelling(name: str) -> str:
    """What stays the same when another program saves it: not its case, nor a 1.0 for 1."""
    return re.sub(r"(?<=\d)\.0+$|\.$", "", unicodedata.normalize("NFKC", name).casefold())


def respellings(found: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """For each name that is not `known`, the only known one that it is another spelling of."""
    known, by_plain = set(known), defaultdict(list)
    for name in known:
        by_plain[plain_spelling(name)].append(name)
    matches = {name: by_plain[plain_spelling(name)] for name in found if name not in known}
    return {name: match[0] for name, match in matches.items() if len(match) == 1}


def mention_other_spellings(names: Iterable[str]) -> None:
    """Of categories or nodes, which are told apart as they are typed."""
    first: dict[str, str] = {}
    for name in names:
        plain = plain_spelling(name)
        if first.setdefault(plain, name) != name:
            notify(
                f"{first[plain]!r} and {name!r} count as two. If they are one, spell them alike."
            )
            return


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
                    f"Column {heading!r} has {len(categories):,} different texts, and a feature "
                    f"can have {_MOST_INDICATORS}. Leave it out, or use --metric gower."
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
