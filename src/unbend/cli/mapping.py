"""A fitted map, with all that a command knows about it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from unbend.cli.reading import prepare_rows
from unbend.cli.references import Reference
from unbend.cli.running import Run
from unbend.cli.settings import MethodRequest
from unbend.diagnostics.explanation import Explanation
from unbend.graph.partitions import Classes
from unbend.io.inputs import Input, Observed
from unbend.io.table import as_text
from unbend.methods.fitting import FittedMap, fit_map
from unbend.methods.refitting import fit_like
from unbend.preprocess.preparation import Preparation, PrepareSettings

_MOST_SIGNPOSTS = 40


@dataclass
class Mapped:
    data: Input
    observed: Observed
    title: str
    preparation: Preparation
    fitted: FittedMap
    classes: Classes | None = None
    explanation: Explanation | None = None

    @property
    def embedding(self) -> np.ndarray:
        """Of the observed rows."""
        return self.fitted.embedding_

    def extras(self) -> dict[str, np.ndarray]:
        extras = {}
        if hasattr(self.fitted, "grid_"):
            extras["cell"] = self.fitted.labels_
        if self.classes:
            extras["class"] = self.classes.row_labels
        return extras

    def signposts(self) -> dict[str, list[float]]:
        """Where the rows are, if they are few, or else the middles of the colour's groups."""
        roles = self.data.roles
        for names in roles.names, roles.labels.get(roles.color):
            if names is not None and names.nunique() <= _MOST_SIGNPOSTS:
                texts = as_text(self.observed.among(names)).to_numpy()
                points = pd.DataFrame(self.embedding, texts).dropna()
                return {text: _middle_row(group) for text, group in points.groupby(level=0)}
        return {}


def _middle_row(points: pd.DataFrame) -> list[float]:
    """The median itself may lie between two islands of one group."""
    return points.iloc[((points - points.median()) ** 2).sum(axis="columns").argmin()].tolist()


def make_map(
    run: Run,
    preparing: PrepareSettings,
    data: Input,
    request: MethodRequest,
    reference: Reference | None,
) -> Mapped:
    if not request.takes_metric:
        data = preparing.without_guessed_curves(data)
    run.say(data.summary())
    title, settings = request.settings_for(data, run)
    preparation, observed = prepare_rows(
        run, replace(preparing, fill_gaps=not settings.takes_missing), data
    )
    places = reference.places_of(data, observed) if reference else None
    with data.naming_rows(observed.rows):
        if reference:
            fitted = fit_like(settings, reference.fitted, observed.values, places)
            run.say(reference.verdict(fitted.embedding_, places))
        else:
            fitted = fit_map(settings, observed.values)
    return Mapped(data, observed, title, preparation, fitted)
