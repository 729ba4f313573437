"""Between a record of plain values and a tree of JSON with a list of arrays.

Null, booleans, text, finite numbers and lists stand for themselves. Any other value is an object
whose first key says what it is.
"""

import datetime
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse

from unbend.core.errors import InputError
from unbend.core.types import Array

_GENERATORS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")


class Encoder:
    def __init__(self) -> None:
        self.arrays: list[Array] = []
        self._numbers: dict[int, int] = {}  # an array that several parts share is stored once

    def encode(self, value: Any, name: str) -> Any:
        """`name` is the key that holds `value`, for a refusal."""
        match value:
            case str():
                return str(value)
            case np.number() | np.bool_():  # its type decides that of what is computed from it
                return {"number": self.encode(value.item(), name), "dtype": value.dtype.name}
            case float() if not math.isfinite(value):
                return {"float": str(value)}
            case None | bool() | int() | float():
                return value
            case list() | range():
                return [self.encode(item, name) for item in value]
            case tuple():
                return {"tuple": self.encode(list(value), name)}
            case dict() if all(type(key) is str for key in value):
                return {"fields": {key: self.encode(item, key) for key, item in value.items()}}
            case dict():
                return {"dict": self.encode([list(item) for item in value.items()], name)}
            case pd.Index():
                return {"index": self.encode(list(value), name)}
            case np.ndarray() if value.dtype.kind == "O":
                return {"objects": self.encode(value.tolist(), name)}
            case np.ndarray() | pd.Series() | pd.DataFrame():
                return {"array": self._store(np.asarray(value))}
            case datetime.datetime():
                return {"time": value.isoformat()}
            case datetime.date():
                return {"date": value.isoformat()}
            case np.random.Generator():
                return {"generator": self.encode(value.bit_generator.state, name)}
            case np.random.RandomState():
                return {"random_state": self.encode(value.get_state(), name)}
        if scipy.sparse.issparse(value):
            rows = value.tocsr()
            arrays = [self._store(array) for array in (rows.data, rows.indices, rows.indptr)]
            return {
                "sparse": arrays,
                "shape": list(map(int, value.shape)),
                "as": _sparse_name(value),
            }
        raise _unfit(value, name)

    def _store(self, array: Array) -> int:
        if id(array) not in self._numbers:
            self._numbers[id(array)] = len(self.arrays)
            self.arrays.append(array)
        return self._numbers[id(array)]


def decode(tree: Any, arrays: list[Array], other_kinds: Callable[..., Any] | None = None) -> Any:
    """`other_kinds(node, value_of)` reads those of an older format."""

    def value_of(node: Any) -> Any:
        match node:
            case list():
                return [value_of(item) for item in node]
            case {"fields": nodes}:
                return {key: value_of(item) for key, item in nodes.items()}
            case {"number": number, "dtype": dtype}:
                return np.array(value_of(number), dtype)[()]
            case {"float": text}:
                return float(text)
            case {"tuple": items}:
                return tuple(value_of(items))
            case {"dict": items}:
                return dict(value_of(items))
            case {"index": items}:
                return pd.Index(value_of(items), object, tupleize_cols=False)
            case {"objects": items}:
                return np.array(value_of(items), object)
            case {"array": number}:
                return arrays[number]
            case {"time": text}:
                return pd.Timestamp(text)
            case {"date": text}:
                return datetime.date.fromisoformat(text)
            case {"generator": state}:
                return _generator(value_of(state))
            case {"random_state": state}:
                generator = np.random.RandomState()
                generator.set_state(value_of(state))
                return generator
            case {"sparse": numbers, "shape": shape, "as": name}:
                return _sparse(tuple(arrays[number] for number in numbers), tuple(shape), name)
            case dict() if other_kinds:
                return other_kinds(node, value_of)
            case dict():
                raise ValueError(f"{list(node)[:1]} is no kind of value")
        return node

    return value_of(tree)


def _sparse_name(matrix: Any) -> str:
    if matrix.format == "coo":
        return "coo_array"
    return "csr_array" if isinstance(matrix, scipy.sparse.sparray) else "csr_matrix"


def _sparse(arrays: tuple[Array, ...], shape: tuple[int, ...], name: str) -> Any:
    rows = scipy.sparse.csr_array(arrays, shape)
    rows.check_format()
    if name == "coo_array":
        return rows.tocoo()
    return rows if name == "csr_array" else scipy.sparse.csr_matrix(rows)


def _generator(state: dict[str, Any]) -> np.random.Generator:
    bits = getattr(np.random, _GENERATORS[_GENERATORS.index(state["bit_generator"])])()
    bits.state = state
    return np.random.Generator(bits)


def _unfit(value: Any, name: str) -> InputError:
    if callable(value):
        function = getattr(value, "__name__", type(value).__name__)
        remedy = "a metric by name, or 'precomputed'" if name == "metric" else "numbers instead"
        return InputError(
            f"{name} is the function {function!r}, and a model file holds no code. Use {remedy}."
        )
    return InputError(
        f"{name} holds a {type(value).__name__}, which a model file cannot. Use plain numbers, "
        "text, lists or arrays."
    )
