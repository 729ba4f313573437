"""Numbers that stand for categories."""

from typing import Any

import numpy as np
import pandas as pd

_MOST_CODES = 20


def are_codes(labels: Any) -> bool:
    """Whether the labels are a few whole numbers, as the codes of classes are."""
    if labels.dtype.kind not in "iuf":
        return False
    distinct = np.asarray(pd.Series(labels).dropna().unique(), float)
    is_whole = (distinct == distinct.round()) & (abs(distinct) < 2**53)
    return len(distinct) <= _MOST_CODES and bool(is_whole.all())
