"""`save` and `load`."""

import os
from pathlib import Path
from typing import Any, BinaryIO

from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from unbend.core.errors import InputError
from unbend.core.types import Array
from unbend.estimators.base import Embedder
from unbend.io.outputs import whole_file
from unbend.persistence.archive import damaged, read_archive, write_archive
from unbend.persistence.values import Encoder, decode
from unbend.preprocess.preparation import Preparer


class PreparedMap(Pipeline):
    """A pipeline of `prepare` and an estimator, which also passes `novelty` on."""

    @classmethod
    def of(cls, preparer: Preparer, estimator: Embedder) -> "PreparedMap":
        return cls([("prepare", preparer), ("map", estimator)])

    def novelty(self, X: Any) -> Array:
        """As the estimator's, of the prepared rows."""
        return self[-1].novelty(self[:-1].transform(X))


def save(model: Embedder | Pipeline, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator, or a pipeline of `prepare` and one, as arrays and JSON.

    The file appears whole or not at all. It holds fitted rows, so share it as you would the data.
    A model with a function among its parameters, such as a callable metric, is refused.
    """
    with whole_file(Path(path)) as file:
        write_model(model, file)


def load(path: str | os.PathLike[str]) -> Any:
    """Read what `save` or `--model` wrote: an estimator, or a pipeline of `prepare` and one.

    No code in the file is run. One that is damaged, foreign, newer or too large is refused.
    """
    tree, arrays = read_archive(Path(path))
    try:
        model = decode(tree, arrays)
        model = PreparedMap(model) if isinstance(model, list) else model
        _require_savable(model)
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise damaged(Path(path), error) from error
    return model


def write_model(model: Embedder | Pipeline, file: BinaryIO) -> None:
    _require_savable(model)
    encoder = Encoder()
    content = [tuple(step) for step in model.steps] if isinstance(model, Pipeline) else model
    write_archive(file, encoder.encode(content, "The model"), encoder.arrays)


def split_model(model: Any) -> tuple[Preparer, Any]:
    *preparers, estimator = _steps(model)
    return preparers[0] if preparers else Preparer.passing_through(estimator), estimator


def _steps(model: Any) -> list[Any]:
    return [step for _, step in model.steps] if isinstance(model, Pipeline) else [model]


def _require_savable(model: Any) -> None:
    *before, last = steps = _steps(model)
    if not isinstance(last, Embedder) or [type(step) for step in before] not in ([], [Preparer]):
        raise InputError(
            "A model file holds one of unbend's estimators, perhaps after unbend.prepare; got "
            f"{' and '.join(type(step).__name__ for step in steps)}."
        )
    check_is_fitted(last, "embedding_")
    for step in before:
        check_is_fitted(step)
