"""Text columns as features."""

import numpy as np
import pandas as pd

from unbend.core.errors import InputError

# Fewer than among numbers, since None, ? and - are often real answers.
_MISSING_MARKS = ["", "NA", "N/A", "#N/A", "<NA>", "NaN"]
_MOST_INDICATORS = 200


def as_categories(text: pd.Series) -> pd.Categorical:
    text = text.str.strip()
    return pd.Categorical(text.mask(text.isin(_MISSING_MARKS)).astype(object))


def with_indicators(features: pd.DataFrame) -> pd.DataFrame:
    """Each column of categories becomes one column of 0 and 1 for each of them."""
    if not len(features.select_dtypes("category").columns):
        return features
    return pd.concat([_as_numbers(column) for _, column in features.items()], axis="columns")


def _as_numbers(column: pd.Series) -> pd.Series | pd.DataFrame:
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column
    if (count := len(column.cat.categories)) > _MOST_INDICATORS:
        raise InputError(
            f"Column {column.name!r} has {count:,} different texts, and a feature can have "
            f"{_MOST_INDICATORS}. Leave it out, or use --metric gower."
        )
    indicators = pd.get_dummies(column, prefix=column.name, prefix_sep="=", dtype=float)
    indicators[column.isna()] = np.nan
    return indicators
