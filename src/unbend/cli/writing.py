"""Where the results go."""

import json
import sys
from pathlib import Path
from typing import Any

import pandas as pd

from unbend.cli.options import FIGURE_SUFFIXES
from unbend.cli.running import Run
from unbend.core.errors import InputError
from unbend.io.catalogue import writer_for
from unbend.io.formats.delimited import write_csv
from unbend.io.outputs import check_writable


def check_destinations(source: str, tables: list[Path | None], plot: Path | None) -> None:
    paths = [path for path in tables if path]
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError(f"Two tables would be written to {paths[0]}. Give each its own file.")
    for path in paths:
        check_writable(path, Path(source))
        writer_for(path)
    if plot:
        check_writable(plot, Path(source))
        if plot.suffix.lower() not in FIGURE_SUFFIXES:
            raise InputError(
                f"Cannot tell how to draw {plot}. "
                f"End its name with one of {', '.join(FIGURE_SUFFIXES)}."
            )


def draft(run: Run, table: pd.DataFrame, path: Path) -> None:
    with run.outputs.open(path) as file:
        writer_for(path)(table, file)


def publish_drafts(run: Run) -> None:
    if published := run.outputs.publish():
        run.say(f"Wrote {' and '.join(map(str, published))}.")


def print_result(run: Run, for_people: str, for_programs: dict[str, Any], as_json: bool) -> None:
    publish_drafts(run)
    print(json.dumps(for_programs, indent=2) if as_json else for_people, flush=True)


def publish(run: Run, coordinates: pd.DataFrame, output: Path | None) -> None:
    """Write the coordinates, and put them and any other drafted file in place."""
    if output:
        draft(run, coordinates, output)
    publish_drafts(run)
    if not output:  # last, so that a pipe that closes early costs no file
        write_csv(coordinates, sys.stdout.buffer)
        sys.stdout.buffer.flush()
