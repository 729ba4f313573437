"""A fitted map, with all that a command knows about it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import get_tags

from unbend.cli.estimators import MethodRequest
from unbend.cli.options import Scaling
from unbend.cli.preparing import prepare_rows
from unbend.cli.reading import Input
from unbend.cli.running import Run
from unbend.diagnostics.explanation import Explanation
from unbend.io.coordinates import coordinate_frame
from unbend.io.gaps import Observed
from unbend.methods.som_base import KohonenMap
from unbend.stages.classes import Classes


@dataclass
class FittedMap:
    data: Input
    observed: Observed
    title: str
    estimator: Any
    classes: Classes | None = None
    explanation: Explanation | None = None

    @property
    def embedding(self) -> np.ndarray:
        """Of the observed rows."""
        return self.estimator.embedding_

    def coordinates(self) -> pd.DataFrame:
        extras = {}
        if isinstance(self.estimator, KohonenMap):
            extras["cell"] = self.estimator.labels_
        if self.classes:
            extras["class"] = self.classes.row_labels
        return coordinate_frame(self.embedding, extras, self.data.roles, self.observed)


def fit_map(run: Run, data: Input, request: MethodRequest, scale: Scaling) -> FittedMap:
    title, estimator = request.estimator_for(data, run)
    observed = prepare_rows(run, data, scale, get_tags(estimator).input_tags.allow_nan)
    with data.naming_rows(observed.rows):
        estimator.fit(observed.values)
    return FittedMap(data, observed, title, estimator)
