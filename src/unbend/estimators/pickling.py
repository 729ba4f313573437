"""Pickles name our classes as `unbend.NAME`, so that their modules are free to move."""

import sys
from typing import Any


def reduce_by_name(estimator: Any, protocol: Any) -> Any:
    """As `__reduce_ex__`. A user's subclass is pickled under its own name."""
    if not type(estimator).__module__.startswith("unbend."):
        return object.__reduce_ex__(estimator, protocol)
    return sys.modules["unbend"]._blank, (type(estimator).__name__,), estimator.__getstate__()
