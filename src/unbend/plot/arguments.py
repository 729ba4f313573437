"""What a figure says when it is given the wrong kind of model or result."""

from typing import Any

from unbend.core.errors import InputError


def require_kind(given: Any, attribute: str, wanted: str, remedy: str = "") -> None:
    """`attribute` is one that only the `wanted` kind has."""
    if hasattr(given, attribute):
        return
    name = type(given).__name__
    if hasattr(given, "steps"):
        remedy = "Of a pipeline, give the last step: model[-1]."
    elif hasattr(given, "fit") and not hasattr(given, "n_features_in_"):
        name, remedy = f"an unfitted {name}", ""
    raise InputError(f"This figure takes {wanted}; got {name}. {remedy}".strip())


def require_som(model: Any) -> None:
    remedy = "Draw any other map with scatter(model.embedding_)."
    require_kind(model, "grid_", "a fitted SOM or GrowingSOM", remedy)
