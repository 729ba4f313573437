"""A pickle names its class as `unbend.NAME`, and holds the versioned state that a file would."""

import sys
from typing import Any

from sklearn.exceptions import NotFittedError


def reduce_by_name(estimator: Any, protocol: Any) -> Any:
    """A user's subclass is pickled under its own name."""
    if not type(estimator).__module__.startswith("unbend."):
        return object.__reduce_ex__(estimator, protocol)
    return sys.modules["unbend"]._blank, (type(estimator).__name__,), estimator.__getstate__()


def get_state(estimator: Any) -> dict[str, Any]:
    from unbend.persistence.models import state_of  # which imports every method

    try:
        fitted = estimator._to_store()
    except NotFittedError:
        fitted = None
    return state_of(estimator._other_attributes(), fitted)


def set_state(estimator: Any, state: dict[str, Any]) -> None:
    from unbend.persistence.models import from_state

    if "_fit_result" in state:  # a subclass gave its `__dict__` as it was
        return vars(estimator).update(state)
    ours: Any = next(kind for kind in type(estimator).__mro__ if "_settings_type" in vars(kind))
    attributes, fitted = from_state(state, ours.__name__)
    vars(estimator).clear()
    if fitted:
        estimator._show(fitted)
    return vars(estimator).update(vars(ours._settings_type()) | attributes)
