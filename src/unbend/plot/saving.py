"""Figures as files."""

import warnings
from typing import Any, BinaryIO, cast

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from unbend.core.errors import notify

_PRINT_DPI = 300
_SETTINGS: dict[Any, Any] = {
    "pdf.fonttype": 42,  # journals refuse Matplotlib's default Type 3 fonts
    "svg.hashsalt": "unbend",  # the same figure gives the same bytes
}
_NO_DATE: dict[str, dict[str, None]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def save_figure(ax: Axes, file: BinaryIO, format: str) -> None:
    """Write the figure that holds `ax`, ready for print, as "png", "svg" or "pdf"."""
    figure = cast(Figure, ax.figure)
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure.savefig(file, format=format, dpi=_PRINT_DPI, metadata=_NO_DATE.get(format))
    for message in dict.fromkeys(_reworded(str(warning.message)) for warning in caught):
        notify(message)


def _reworded(message: str) -> str:
    """Matplotlib warns once for each letter that it cannot draw; once in all is enough."""
    if "missing from font" not in message:
        return message
    return "The figure's font lacks some letters. Set font.family in matplotlibrc to one with them."
