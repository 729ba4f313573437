"""`--classes` and `--profiles`."""

from typing import Any

import numpy as np
import pandas as pd

from unbend.cli.running import Run
from unbend.cli.settings import settings_of
from unbend.core.errors import InputError
from unbend.diagnostics.groups import find_groups
from unbend.graph.partitions import SHAKY, STEADY, Classes
from unbend.io.inputs import Input, Observed
from unbend.io.table import unused_heading
from unbend.io.wording import listed
from unbend.methods.fitting import FittedMap


def parse_classes(text: str | None, wants_profiles: bool) -> int | str | None:
    if text is None:
        return "auto" if wants_profiles else None
    if text != "auto" and not (text.isdecimal() and int(text) > 0):
        raise InputError(f"--classes takes auto or a number, 1 or more; got {text!r}.")
    return text if text == "auto" else int(text)


def find_classes(run: Run, fitted: FittedMap, observed: Observed, count: int | str) -> Classes:
    """A Kohonen map's classes are those of its cells. Any other map could invent groups."""
    if hasattr(fitted, "grid_"):
        classes: Classes = fitted.cluster(count)
        source = "by Ward's clustering of the cells"
    else:
        settings = settings_of(fitted, "metric", "metric_params", "random_state", "n_jobs")
        classes, source = find_groups(observed.values, count, **settings), "in the data"
    if classes.n_clusters == 1 and count == "auto":
        run.say("Classes: none, as no gap parts the rows (--classes N cuts them anyway).")
        return classes
    verdict = "shaky" if classes.stability < SHAKY else "fair"
    run.say(
        f"Classes: {classes.n_clusters}, found {source} (--classes); rows in each: "
        f"{listed(classes.sizes)}; stability "
        f"{classes.stability:.2f} ({'steady' if classes.stability >= STEADY else verdict})."
    )
    return classes


def profile_frame(data: Input, observed: Observed, classes: Classes) -> pd.DataFrame:
    """Each class's size, stability and typical values, in the units of the file."""
    frame = pd.DataFrame(
        {
            "class": np.arange(classes.n_clusters),
            "n_rows": classes.sizes,
            "stability": classes.class_stability,
        }
    )
    if data.is_pairwise:
        return frame
    profiles, taken = {}, {*frame, *data.roles.features}
    for heading, column in observed.among(data.roles.features).items():
        by_class = column.groupby(classes.row_labels)
        is_text = heading in data.roles.categorical
        typical = by_class.agg(_commonest) if is_text else by_class.mean()
        profiles[unused_heading(heading, taken) if heading in frame else heading] = typical
    return frame.join(pd.DataFrame(profiles))


def _commonest(values: pd.Series) -> Any:
    return next(iter(values.mode()), None)
