"""What `unbend map` says of the map that it made."""

from typing import Any

import numpy as np
import pandas as pd

from unbend.cli.settings import settings_of
from unbend.core.codes import are_codes
from unbend.core.progress import showing_nothing, task
from unbend.diagnostics.explanation import Explanation, explain
from unbend.diagnostics.faithfulness import own_score
from unbend.diagnostics.scores import score
from unbend.io.inputs import Input, Observed
from unbend.methods.fitting import FittedMap

_QUICK_SAMPLE = 200
_MOST_NAMED = 5


def faithfulness(fitted: FittedMap, values: Any) -> str:
    """A method's own measure costs nothing. The others' neighbours are checked on a sample."""
    return own_score(fitted) or _neighbors_kept(fitted, values)


def _neighbors_kept(fitted: FittedMap, values: Any) -> str:
    if len(values) < 3:
        return "too few rows to tell"
    k = min(10, (len(values) - 1) // 2)
    with task("Checking the map"), showing_nothing():
        settings = settings_of(fitted, "metric", "metric_params", "n_jobs")
        scores = score(values, fitted.embedding_, k, sample_size=_QUICK_SAMPLE, **settings)
    sample = "" if scores.is_exact else f", on {_QUICK_SAMPLE} rows"
    return (
        f"trustworthiness {scores.trustworthiness:.2f}; {scores.neighbor_recall:.0%} of a row's "
        f"{k} nearest stay so; distances keep their order at "
        f"{scores.rank_correlation:.2f}{sample}"
    )


def explain_columns(data: Input, observed: Observed, embedding: np.ndarray) -> Explanation:
    """By the features, as they are in the file, and by the labels."""
    labels = {heading: data.label(heading) for heading in data.roles.labels}
    labels = {
        h: v.astype("Int64").astype("category") if are_codes(v) else v for h, v in labels.items()
    }
    variables = pd.DataFrame(labels, index=data.roles.labels.index)
    if not data.is_pairwise:
        variables = data.roles.features.join(
            variables.drop(columns=data.roles.categorical, errors="ignore")
        )
    return explain(embedding, observed.among(variables))


def best_explanations(explanation: Explanation) -> str:
    best = explanation.clearest(_MOST_NAMED)
    named = ", ".join(f"{name} ({r2:.2f})" for name, r2 in best.r2.items())
    return f"Goes with the map (r²): {named or 'no column, beyond chance'}."
