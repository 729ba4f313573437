"""Between the parts of a model and records of plain values, with every check on the way back.

An array's sides have names, such as "rows", and each name has one size throughout a model. A name
that begins with an underscore belongs to a single part.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from inspect import signature
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy.sparse import sparray, spmatrix

# What a record that was tampered with can raise, before or while its parts are made.
FAULTS = ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError


class Inconsistent(ValueError):
    """A record that no fit could have left."""


@dataclass(frozen=True)
class Scope:
    """What is known of the model so far, as seen from one place in it."""

    parts: Mapping[str, "Part"]
    path: str = "model"
    known: dict[str, Any] = field(default_factory=dict)
    aliases: Mapping[str, str] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Any:
        return self.known[self.full_name(name)]

    def full_name(self, name: str) -> str:
        return self.aliases.get(name) or (self.path + name if name.startswith("_") else name)

    def bind(self, name: str, value: Any, key: str) -> None:
        before = int(name) if name.isdigit() else self.known.setdefault(self.full_name(name), value)
        if before != value:
            self.refuse(key, f"has the size {value} for {name!r}, where {before} is needed")

    def refuse(self, key: str, fault: str) -> None:
        raise Inconsistent(f"the parts do not fit together: {self.path}.{key} {fault}")


@dataclass(frozen=True)
class Value:
    """A plain value of some type. A number may be the size that `binds` names."""

    kind: Any = object
    binds: str | None = field(default=None, kw_only=True)
    attribute: str | None = field(default=None, kw_only=True)  # if it is not named as its key is
    absent: Any = field(default=..., kw_only=True)  # what None stands for, if it is allowed

    def at(self, attribute: str) -> Self:
        return replace(self, attribute=attribute)

    def optional(self, absent: Any = None) -> Self:
        return replace(self, absent=absent)

    def dump(self, value: Any, parts: Mapping[str, "Part"]) -> Any:
        return value

    def load(self, stored: Any, scope: Scope, key: str) -> Any:
        if not isinstance(stored, self.kind):
            scope.refuse(key, f"is a {type(stored).__name__}")
        if self.kind is Integral and stored < 0:
            scope.refuse(key, "is negative")
        if self.binds:
            scope.bind(self.binds, stored, key)
        return stored


@dataclass(frozen=True)
class Shaped(Value):
    """An array, whose `kind` lists the starts of the type codes that it may have, as in "f4 i"."""

    sides: str = ""
    below: str | None = None  # its values count among this many, from `least`
    least: int = 0
    form: Any = np.ndarray
    may_be_empty: bool = False

    def load(self, stored: Any, scope: Scope, key: str) -> Any:
        if not isinstance(stored, self.form):
            scope.refuse(key, f"is a {type(stored).__name__}")
        sides, code = self.sides.split(), stored.dtype.str[1:]
        if stored.ndim != len(sides) or (0 in stored.shape and not self.may_be_empty):
            scope.refuse(key, f"has the shape {stored.shape}")
        if not code.startswith(tuple(self.kind.split())):
            scope.refuse(key, f"holds {stored.dtype}")
        for side, size in zip(sides, stored.shape, strict=True):
            scope.bind(side, size, key)
        if self.below and not self.least <= stored.min() <= stored.max() < scope[self.below]:
            scope.refuse(key, f"points outside the {scope[self.below]} {self.below.lstrip('_')}")
        return stored


@dataclass(frozen=True)
class Items(Value):
    """A list of values of one `kind`, itself a `Value`."""

    def dump(self, value: Any, parts: Mapping[str, "Part"]) -> Any:
        return [self.kind.dump(item, parts) for item in value]

    def load(self, stored: Any, scope: Scope, key: str) -> Any:
        Value(list).load(stored, scope, key)
        if self.binds:
            scope.bind(self.binds, len(stored), key)
        return [self.kind.load(item, scope, f"{key}[{i}]") for i, item in enumerate(stored)]


@dataclass(frozen=True)
class Nested(Value):
    """Another part, of that `kind`. Inside it, each of `aliases` stands for one of our sides."""

    aliases: Mapping[str, str] = field(default_factory=dict)

    def dump(self, value: Any, parts: Mapping[str, "Part"]) -> Any:
        tags = {part.kind: tag for tag, part in parts.items()}
        if (tag := tags.get(type(value))) is None:
            raise TypeError(f"{type(value).__name__} has no entry in persistence/schema.py.")
        record: dict[str, Any] = {"part": tag}
        for key, stored in parts[tag].fields.items():
            if isinstance(stored, Value):
                own = getattr(value, stored.attribute or key)
                record[key] = None if own is stored.absent else stored.dump(own, parts)
        return record

    def load(self, stored: Any, scope: Scope, key: str) -> Any:
        tag = Value(dict).load(stored, scope, key).get("part")
        if tag not in scope.parts or not issubclass(scope.parts[tag].kind, self.kind):
            raise Inconsistent(f"{tag!r} is no part that {scope.path}.{key} could be")
        aliases = {inner: scope.full_name(outer) for inner, outer in self.aliases.items()}
        inside = replace(
            scope, path=f"{scope.path}.{key}".rstrip("."), aliases={**scope.aliases, **aliases}
        )
        part = scope.parts[tag].build(stored, inside)
        if self.binds:
            scope.bind(self.binds, part, key)
        return part


class Part:
    """What is stored of one class, by key. A function in place of a `Value` derives the attribute.

    `make` is called with the attributes that it takes, and the others are set on its result.
    `sizes(part, scope)` gives those that follow from the finished part.
    """

    def __init__(
        self,
        kind: type,
        /,
        make: Any = None,
        sizes: Any = lambda part, scope: {},
        **fields: Any,
    ) -> None:
        self.kind, self.make, self.sizes, self.fields = kind, make or kind, sizes, fields

    def build(self, record: dict[str, Any], scope: Scope) -> Any:
        keys = {"part", *(key for key, stored in self.fields.items() if isinstance(stored, Value))}
        for key in sorted(keys ^ record.keys()):
            raise Inconsistent(
                f"{scope.path} {'lacks' if key in keys else 'has no place for'} {key!r}"
            )
        values = {}
        for key, stored in self.fields.items():
            if not isinstance(stored, Value):
                values[key] = stored(scope)
            elif record[key] is None and stored.absent is not ...:
                values[stored.attribute or key] = stored.absent
            else:
                values[stored.attribute or key] = stored.load(record[key], scope, key)
        taken = values.keys() & signature(self.make).parameters.keys()
        part = self.make(**{name: values.pop(name) for name in taken})
        vars(part).update(values)
        for side, size in self.sizes(part, scope).items():
            scope.bind(side, size, side)
        return part


COUNT, NUMBER, FLAG, TEXT, ANY = Value(Integral), Value(Real), Value(bool), Value(str), Value()
LIST, DICT = Value(list), Value(dict)
floats, singles, integers = (partial(Shaped, code) for code in ("f", "f4", "i"))
sparse = partial(floats, form=sparray | spmatrix)
