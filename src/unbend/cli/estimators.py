"""From `-m`, `-p` and their shorthands to an estimator."""

import ast
from dataclasses import dataclass
from typing import Any

from unbend.cli.running import Run
from unbend.core.errors import InputError
from unbend.methods.catalogue import METHODS

_USUAL_METHOD, _METHOD_FOR_FEW_ROWS = "umap", "pca"
_FEW_ROWS = 15  # up to here, UMAP's 15 neighbours of a row would be all of the rows
_WORDS = {"true": True, "false": False, "none": None}


def gather_params(assignments: list[str], shorthands: dict[str, Any]) -> dict[str, Any]:
    """Estimator parameters from each `-p NAME=VALUE`, and from the options that were given."""
    params = {name: value for name, value in shorthands.items() if value is not None}
    for assignment in assignments:
        name, _, text = (part.strip() for part in assignment.partition("="))
        if not name or not text:
            raise InputError(f"-p takes NAME=VALUE, as in -p n_neighbors=30; got {assignment!r}.")
        value = _parse_value(text)
        if params.setdefault(name, value) != value:
            raise InputError(f"{name} is set to both {params[name]!r} and {value!r}. Keep one.")
    return params


def _parse_value(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        return _WORDS.get(text.lower(), text)


@dataclass(frozen=True)
class MethodRequest:
    name: str | None  # None leaves the choice to us
    params: dict[str, Any]

    @property
    def is_precomputed(self) -> bool:
        return self.params.get("metric") == "precomputed"

    def check(self) -> None:
        """Refuse what is wrong whatever the data, before the data are read."""
        self._make(self.name or _USUAL_METHOD)._validate_params()

    def estimator_for(self, n_rows: int, run: Run) -> tuple[str, Any]:
        """The method's title and its estimator."""
        name = self.name or self._choose(n_rows, run)
        return METHODS[name].title, self._make(name)

    def _choose(self, n_rows: int, run: Run) -> str:
        if n_rows <= _FEW_ROWS and not self._unknown_to(METHODS[_METHOD_FOR_FEW_ROWS].make()):
            run.say(f"Method: {_METHOD_FOR_FEW_ROWS}, as there are so few rows (-m picks another).")
            return _METHOD_FOR_FEW_ROWS
        run.say(f"Method: {_USUAL_METHOD} (-m picks another).")
        return _USUAL_METHOD

    def _make(self, name: str) -> Any:
        if name not in METHODS:
            raise InputError(f"There is no method {name!r}. Choose from: {', '.join(METHODS)}.")
        estimator = METHODS[name].make()
        known = estimator.get_params()
        if unknown := self._unknown_to(estimator):
            raise InputError(
                f"{name} has no parameter {unknown[0]!r}. "
                f"Pick another method with -m, or use one of: {', '.join(known)}."
            )
        return estimator.set_params(**{k: v for k, v in self.params.items() if k in known})

    def _unknown_to(self, estimator: Any) -> list[str]:
        known = estimator.get_params()
        return [
            name
            for name, value in self.params.items()
            # A method without a choice of metric is Euclidean already.
            if name not in known and (name, value) != ("metric", "euclidean")
        ]
