"""Rows of a distance matrix in float64, for tables so small that every rank counts."""

from functools import cache

import numpy as np

from unbend.core.compiler import Compiled, kernel
from unbend.core.types import Array

_RUN = 256  # sums that stay in the nearest cache while every feature is added to them


def double_rows(term: Compiled, columns: Array, queries: Array, width: int | None = None) -> Array:
    """Sums of `term` to the first `width` rows of a table, whose transpose is `columns`."""
    result = np.zeros((len(queries), columns[:, :width].shape[1]))
    _adder(term)(*(np.require(part, np.float64, ["C", "W"]) for part in (columns, queries)), result)
    return result


@cache
def _adder(term: Compiled) -> Compiled:
    @kernel
    def add_terms(columns: Array, queries: Array, result: Array) -> None:
        n_in_fours = len(columns) // 4 * 4  # four features share each load and store of the sums
        for start in range(0, result.shape[1], _RUN):
            for query in range(len(queries)):
                x, sums = queries[query], result[query, start : start + _RUN]
                for f in range(0, n_in_fours, 4):
                    a, b, xa, xb = columns[f, start:], columns[f + 1, start:], x[f], x[f + 1]
                    c, d, xc, xd = (
                        columns[f + 2, start:],
                        columns[f + 3, start:],
                        x[f + 2],
                        x[f + 3],
                    )
                    for i in range(len(sums)):
                        sums[i] += (
                            term(a[i] - xa) + term(b[i] - xb) + term(c[i] - xc) + term(d[i] - xd)
                        )
                for f in range(n_in_fours, len(columns)):
                    a, xa = columns[f, start:], x[f]
                    for i in range(len(sums)):
                        sums[i] += term(a[i] - xa)

    return add_terms
