"""Where the coordinates go."""

import sys
from pathlib import Path

import pandas as pd

from unbend.cli.options import FIGURE_SUFFIXES
from unbend.cli.running import Run
from unbend.core.errors import InputError
from unbend.io.catalogue import writer_for
from unbend.io.formats.delimited import write_csv
from unbend.io.outputs import check_writable


def check_destinations(source: str, output: Path | None, plot: Path | None) -> None:
    if output:
        check_writable(output, Path(source))
        writer_for(output)
    if plot:
        check_writable(plot, Path(source))
        if plot.suffix.lower() not in FIGURE_SUFFIXES:
            raise InputError(
                f"Cannot tell how to draw {plot}. "
                f"End its name with one of {', '.join(FIGURE_SUFFIXES)}."
            )


def publish(run: Run, coordinates: pd.DataFrame, output: Path | None) -> None:
    """Write the coordinates, and put them and any other drafted file in place."""
    if output:
        with run.outputs.open(output) as file:
            writer_for(output)(coordinates, file)
    if published := run.outputs.publish():
        run.say(f"Wrote {' and '.join(map(str, published))}.")
    if not output:  # last, so that a pipe that closes early costs no file
        write_csv(coordinates, sys.stdout.buffer)
        sys.stdout.buffer.flush()
