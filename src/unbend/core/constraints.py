"""Settings are dataclasses, and each field's annotation says which values it takes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache
from inspect import get_annotations
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import numpy as np

from unbend.core.errors import InputError


class ParameterError(InputError, TypeError):
    """Of the wrong type, or out of range. scikit-learn's is also both kinds of error."""


@dataclass(frozen=True)
class Range:
    low: float
    high: float = math.inf
    ends: str = "[)"  # a square bracket includes its end

    def __contains__(self, value: float) -> bool:
        at_an_end = {self.low: self.ends[0], self.high: self.ends[1]}.get(value, "(")
        return self.low < value < self.high or at_an_end in "[]"

    def __str__(self) -> str:
        return f"the range {self.ends[0]}{self.low}, {self.high}{self.ends[1]}"


Auto = Literal["auto"]
Count = Annotated[int, Range(1)]
Positive = Annotated[float, Range(0, ends="()")]
NotNegative = Annotated[float, Range(0)]
Share = Annotated[float, Range(0, 1, "[]")]

_KINDS: dict[Any, tuple[str, Callable[[Any], bool]]] = {
    NoneType: ("None", lambda value: value is None),
    bool: ("a bool", lambda value: isinstance(value, bool | np.bool_)),
    int: ("an int", lambda value: isinstance(value, Integral)),
    float: ("a float", lambda value: isinstance(value, Real)),
    np.ndarray: ("an array-like", lambda value: _is_array_like(value)),
}


@cache
def field_names(kind: Any) -> list[str]:
    """In the order of the signature: a class's own, and then those that it inherits."""
    declared = [name for base in kind.__mro__ for name in get_annotations(base)]
    return sorted((field.name for field in fields(kind)), key=declared.index)


def check_fields(settings: Any, owner: str) -> None:
    for field in fields(settings):
        value, choices = getattr(settings, field.name), _choices(field.type)
        if not any(accepts(value) for _, accepts in choices):
            raise ParameterError(
                f"The {field.name!r} parameter of {owner} must be "
                f"{' or '.join(words for words, _ in choices)}. Got {value!r} instead."
            )


def _choices(hint: Any) -> list[tuple[str, Callable[[Any], bool]]]:
    """Each kind of value that the annotation allows: in words, and as a test."""
    kind, arguments = get_origin(hint) or hint, get_args(hint)
    if kind in (Union, UnionType):
        return [choice for option in arguments for choice in _choices(option)]
    if kind is Literal:
        words = f"one of {', '.join(map(repr, arguments))}" if arguments[1:] else repr(*arguments)
        return [(words, lambda value: isinstance(value, str) and value in arguments)]
    if kind is Annotated:
        (words, accepts), allowed = _choices(arguments[0])[0], arguments[1]
        return [(f"{words} in {allowed}", lambda value: accepts(value) and value in allowed)]
    if kind is Any:
        return [("anything", lambda value: True)]
    return [_KINDS.get(kind, (f"a {kind.__name__}", lambda value: isinstance(value, kind)))]


def _is_array_like(value: Any) -> bool:
    is_sized = any(hasattr(value, name) for name in ("__len__", "shape", "__array__"))
    return is_sized and not np.isscalar(value) and not hasattr(value, "tocsr")
