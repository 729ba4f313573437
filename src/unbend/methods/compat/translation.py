"""How a constructor and `set_params` take another library's keywords.

They are translated on the way in, so `get_params`, `clone` and model files know only our own.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from unbend.core.errors import InputError

Rule = Callable[[str, Any], dict[str, Any]]  # from a keyword and its value to our parameters
Settings = Mapping[str, Any]


def no_effect(name: str, value: Any) -> dict[str, Any]:
    """For a keyword that only tunes the other library's internals."""
    return {}


@dataclass(frozen=True)
class Renamed:
    ours: str

    def __call__(self, name: str, value: Any) -> dict[str, Any]:
        return {self.ours: value}


@dataclass(frozen=True)
class Lacking:
    """A keyword that would change the result. Only values that ask for nothing are taken."""

    harmless: tuple[Any, ...]
    remedy: str

    def __call__(self, name: str, value: Any) -> dict[str, Any]:
        if isinstance(value, str | Real | None) and value in self.harmless:
            return {}
        raise InputError(f"{name}={value!r} is not supported. {self.remedy}")


@dataclass(frozen=True)
class Replaced:
    """One of our own keywords, for which the other library has more words."""

    words: Mapping[str, dict[str, Any]]  # from each to our parameters

    def __call__(self, name: str, value: Any) -> dict[str, Any]:
        return self.words.get(value, {name: value}) if isinstance(value, str) else {name: value}


@dataclass(frozen=True)
class Joint:
    """A keyword whose meaning depends on others. It is applied last, and overrides them."""

    combine: Callable[[Settings, Settings], dict[str, Any]]  # all keywords; the settings so far


# A rule may also be for one of our own keywords, to translate its value.
Rules = Mapping[str, Rule | Joint]


def translate(rules: Rules, keywords: Settings, earlier: Settings | None = None) -> dict[str, Any]:
    """`earlier` holds what `set_params` finds on the estimator."""
    params: dict[str, Any] = {}
    sources: dict[str, str] = {}
    overrides: dict[str, Any] = {}
    for name, value in keywords.items():
        if isinstance(rule := rules.get(name, Renamed(name)), Joint):
            overrides |= rule.combine(keywords, earlier or {})
            continue
        for ours, setting in rule(name, value).items():
            if ours in params and repr(params[ours]) != repr(setting):
                raise InputError(f"{sources[ours]} and {name} disagree. Give only one of them.")
            params[ours], sources[ours] = setting, name
    return params | overrides
