"""The compiled primitives, one package a device. `primitives` lists those that both have."""

from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Any, ParamSpec, TypeVar

from unbend.core.devices import is_on_gpu

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def cuda_module(name: str) -> Any:
    """Imported on first use, so that the CPU never needs CUDA's packages."""
    return import_module(f"{__name__}.cuda.{name}")


def twinned(module: str) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Given an array on a GPU, call the namesake in this module of `backends.cuda` instead."""

    def decorate(on_host: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        @wraps(on_host, updated=())
        def either(*args: Arguments.args, **keywords: Arguments.kwargs) -> Result:
            if any(map(is_on_gpu, args)):
                return getattr(cuda_module(module), on_host.__name__)(*args, **keywords)
            return on_host(*args, **keywords)

        return either

    return decorate
