"""The picture behind `--plot`. Importing this imports Matplotlib."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from unbend.cli.reading import Input
from unbend.cli.running import Run
from unbend.core.errors import notify
from unbend.core.progress import task
from unbend.io.numbers import StrayText, numbers_if_numeric
from unbend.io.table import Table
from unbend.plot import network, scatter
from unbend.plot.saving import save_figure

_NO_GLYPH = "The font lacks some letters. Set font.family in matplotlibrc to one that has them."


def draw_map(
    run: Run, path: Path, positions: np.ndarray, data: Input, axis_labels: list[str]
) -> None:
    roles = data.roles
    color = _color_values(data.table, roles.color)[roles.features.index] if roles.color else None
    draw = scatter if data.links is None else partial(network, weights=data.links)
    with task("Drawing"), _each_warning_once(), run.outputs.open(path) as file:
        ax = draw(positions, color=color, names=roles.names, axis_labels=axis_labels)
        save_figure(ax, file, path.suffix.lower().removeprefix("."))


def label_axes(title: str, estimator: Any) -> list[str]:
    """Number the axes, and give their shares of the variance where the method has them."""
    if hasattr(estimator, "explained_variance_ratio_"):
        shares = enumerate(estimator.explained_variance_ratio_, start=1)
        return [f"{title} {axis} ({share:.1%} of the variance)" for axis, share in shares]
    return [f"{title} 1", f"{title} 2"]


@contextmanager
def _each_warning_once() -> Iterator[None]:
    """Matplotlib warns about every letter that it cannot draw, each time that it tries."""
    with warnings.catch_warnings(record=True) as caught:
        yield
    messages = [str(warning.message) for warning in caught]
    for message in dict.fromkeys(_NO_GLYPH if "Glyph" in text else text for text in messages):
        notify(message)


def _color_values(table: Table, heading: str) -> pd.Series:
    """Labels are kept as typed, but a colour bar needs the numbers that they spell."""
    try:
        numbers = numbers_if_numeric(table, heading)
    except StrayText:
        notify(f"Column {heading!r} mixes numbers and text, so each value is its own colour.")
        numbers = None
    return table.cells[heading] if numbers is None else pd.Series(numbers, name=heading)
