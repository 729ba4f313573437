"""The picture behind `--plot`. Importing this imports Matplotlib."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from unbend.cli.running import Run
from unbend.core.errors import notify
from unbend.core.progress import task
from unbend.io.numbers import StrayText, numbers_if_numeric
from unbend.io.roles import Roles
from unbend.io.table import Table
from unbend.plot import scatter
from unbend.plot.saving import save_figure


def draw_map(
    run: Run, path: Path, positions: np.ndarray, table: Table, roles: Roles, axis_labels: list[str]
) -> None:
    color = _color_values(table, roles.color)[roles.features.index] if roles.color else None
    with task("Drawing"), run.outputs.open(path) as file:
        ax = scatter(positions, color, roles.names, axis_labels=axis_labels)
        save_figure(ax, file, path.suffix.lower().removeprefix("."))


def label_axes(title: str, estimator: Any) -> list[str]:
    """Number the axes, and give their shares of the variance where the method has them."""
    if hasattr(estimator, "explained_variance_ratio_"):
        shares = enumerate(estimator.explained_variance_ratio_, start=1)
        return [f"{title} {axis} ({share:.1%} of the variance)" for axis, share in shares]
    return [f"{title} 1", f"{title} 2"]


def _color_values(table: Table, heading: str) -> pd.Series:
    """Labels are kept as typed, but a colour bar needs the numbers that they spell."""
    try:
        numbers = numbers_if_numeric(table, heading)
    except StrayText:
        notify(f"Column {heading!r} mixes numbers and text, so each value is its own colour.")
        numbers = None
    return table.cells[heading] if numbers is None else pd.Series(numbers, name=heading)
