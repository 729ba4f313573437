"""Minimising a smooth function of a map by L-BFGS."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize

from unbend.core.threads import serial_blas
from unbend.core.types import Array

Objective = Callable[[Array], tuple[float, Array]]  # from a map to its loss and gradient


@dataclass(frozen=True, eq=False)
class Minimum:
    points: Array
    loss: float
    n_steps: int


def descend(
    objective: Objective,
    init: Array,
    max_steps: int,
    tolerance: float,
    stiffness: Array | float = 1.0,
    advance: Callable[[int], None] = lambda steps: None,
) -> Minimum:
    """L-BFGS, until a step gains less than `tolerance` of the loss.

    `stiffness`, each row's curvature, evens out the scales of the rows' steps.
    """
    scales = np.sqrt(np.reshape(stiffness, (-1, 1)))
    history = [np.inf]

    def flat(vector: Array) -> tuple[float, Array]:
        loss, gradient = objective(vector.reshape(init.shape) / scales)
        return loss, (gradient / scales).ravel()

    def after_step(intermediate_result: Any) -> None:
        advance(1)
        history.append(intermediate_result.fun)
        # Over three steps, since L-BFGS often follows a short one with a long one.
        if len(history) > 4 and history[-4] - history[-1] <= 3 * tolerance * abs(history[-1]):
            raise StopIteration

    options = {"maxiter": max_steps, "ftol": 0, "gtol": 0}
    with serial_blas:
        result = minimize(
            flat,
            (init * scales).ravel(),
            jac=True,
            method="L-BFGS-B",
            callback=after_step,
            options=options,
        )
    return Minimum(result.x.reshape(init.shape) / scales, float(result.fun), max(1, result.nit))
