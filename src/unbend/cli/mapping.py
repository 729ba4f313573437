"""A fitted map, with all that a command knows about it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import get_tags

from unbend.cli.estimators import MethodRequest
from unbend.cli.reading import prepare_rows
from unbend.cli.references import Reference
from unbend.cli.running import Run
from unbend.diagnostics.explanation import Explanation
from unbend.estimators.som_base import KohonenMap
from unbend.graph.partitions import Classes
from unbend.io.inputs import Input
from unbend.io.observed import Observed
from unbend.io.table import as_text
from unbend.preprocess.preparation import Preparer

_MOST_SIGNPOSTS = 40


@dataclass
class FittedMap:
    data: Input
    observed: Observed
    title: str
    estimator: Any
    is_turned: bool
    classes: Classes | None = None
    explanation: Explanation | None = None

    @property
    def embedding(self) -> np.ndarray:
        """Of the observed rows."""
        return self.estimator.embedding_

    def extras(self) -> dict[str, np.ndarray]:
        extras = {}
        if isinstance(self.estimator, KohonenMap):
            extras["cell"] = self.estimator.labels_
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


def fit_map(
    run: Run, preparer: Preparer, data: Input, request: MethodRequest, reference: Reference | None
) -> FittedMap:
    if not request.takes_metric:
        data = preparer.without_guessed_curves(data)
    run.say(data.summary())
    title, estimator = request.estimator_for(data, run)
    preparer.set_params(fill_gaps=not get_tags(estimator).input_tags.allow_nan)
    observed = prepare_rows(run, preparer, data)
    places = reference.places_of(data, observed) if reference else None
    with data.naming_rows(observed.rows):
        if reference:
            estimator.fit_like(reference.estimator, observed.values, places=places)
            run.say(reference.verdict(estimator.embedding_, places))
        else:
            estimator.fit(observed.values)
    return FittedMap(data, observed, title, estimator, is_turned=bool(reference))
