"""Figures as files."""

from typing import Any, BinaryIO, cast

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_PRINT_DPI = 300
_SETTINGS: dict[Any, Any] = {
    "pdf.fonttype": 42,  # journals refuse Matplotlib's default Type 3 fonts
    "svg.hashsalt": "unbend",  # the same figure gives the same bytes
}
_NO_DATE: dict[str, dict[str, None]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def save_figure(ax: Axes, file: BinaryIO, format: str) -> None:
    """Write the figure that holds `ax`, ready for print, as "png", "svg" or "pdf"."""
    figure = cast(Figure, ax.figure)
    with matplotlib.rc_context(_SETTINGS):
        figure.savefig(file, format=format, dpi=_PRINT_DPI, metadata=_NO_DATE.get(format))
