"""`prepare`: the command line's reading of a table, as a scikit-learn transformer."""

import operator
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import reduce
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils._param_validation import StrOptions
from sklearn.utils.validation import check_is_fitted

from unbend.core.errors import InputError, Option
from unbend.core.types import DISTANCES_MARK, Array
from unbend.io.formats import frame as frames
from unbend.io.inputs import KINDS, PAIRWISE, Input, interpret
from unbend.io.observed import Observed
from unbend.io.roles import Choices, as_heading, as_headings
from unbend.io.table import Table, numbered_heading, split_headings
from unbend.metrics.catalogue import METRICS, takes_missing
from unbend.preprocess.categories import Indicators, KnownCategories
from unbend.preprocess.features import FeatureRecipe
from unbend.preprocess.matching import FittedColumns
from unbend.preprocess.pairs import PairRecipe

Names = str | Iterable[str] | None


def prepare(frame: Any, *, transform: Names = None, **options: Any) -> "Preparer":
    """The fitted transformer that the command line would use on this frame.

    It picks the features, transforms them, fills their gaps and scales them. New rows are matched
    by column name, and get the fitted rows' means and scales.

    Parameters
    ----------
    frame : data frame or array
        An index that does more than count names the rows.
    transform : str or list of str, optional
        "log", "log1p" or "sqrt", perhaps with columns, as in `"log:income,rent"`.
    id, color : str, optional
        The column of row names, and a label that must not be a feature.
    columns, exclude : list of str, optional
        The only features, and columns to leave out.
    scale : {"auto", "standard", "none"}, default="auto"
    metric : str, optional
        That of the estimator to follow. Counts are not scaled, and "gower" keeps text and gaps.
    kind : {"table", "distances", "similarities", "edges", "curves"}, optional
        The middle three become distances, for an estimator with `metric="precomputed"`.
    similarity : {"inverse", "exp", "subtract"}, optional
    fill_gaps : bool, optional
        By default they are filled, unless `metric` works around them. A `SOM` can do without.

    Examples
    --------
    >>> people = pd.DataFrame({"id": [7, 8], "metres": [1.6, 1.8], "kilos": [60, 90]})
    >>> prepare(people).transform(people).round(6).to_dict("list")
    {'metres': [-1.0, 1.0], 'kilos': [-1.0, 1.0]}
    """
    preparer = Preparer(transforms=transform, **options).fit(frame)
    # A part of the rows, as in cross-validation, might be read in another way than the whole.
    columns = preparer.columns if preparer.columns_.kind in PAIRWISE else preparer.features_
    return preparer.set_params(**preparer.decisions(), columns=columns)


class Preparer(TransformerMixin, BaseEstimator):
    """What `prepare` returns. Its parameters are those, with `transforms` for `transform`.

    Attributes
    ----------
    columns_ : FittedColumns
        The `kind` and `metric` of the fitted table, and the roles of its columns.
    features_ : list of str
        The columns that new rows need.
    notes_ : list of str
        What was decided.
    signposts_ : dict
        Places on the map by name, which `--model` keeps for the pictures of `unbend project`.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "scale": [StrOptions({"auto", "standard", "none"})],
        "metric": [StrOptions({*METRICS, "precomputed"}), None],
        "kind": [StrOptions(set(KINDS)), None],
        "fill_gaps": ["boolean", None],
    }

    def __init__(
        self,
        *,
        id: str | None = None,
        color: str | None = None,
        columns: Names = None,
        exclude: Names = None,
        transforms: Names = None,
        scale: str = "auto",
        metric: str | None = None,
        kind: str | None = None,
        similarity: str | None = None,
        fill_gaps: bool | None = None,
    ) -> None:
        self.id = id
        self.color = color
        self.columns = columns
        self.exclude = exclude
        self.transforms = transforms
        self.scale = scale
        self.metric = metric
        self.kind = kind
        self.similarity = similarity
        self.fill_gaps = fill_gaps

    def fit(self, X: Any, y: Any = None) -> Self:
        self._validate_params()
        data = self.interpret(frames.read(X))
        self.notes_ = list(map(str, [data.summary(), *self.learn(data)]))
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        """A frame with a row for each of `X` or, for a network, for each of its nodes."""
        check_is_fitted(self)
        data = self.columns_.interpret(frames.read(X))
        values = self._recipe.apply(data, keeps_empty_rows=True).values
        if data.network or isinstance(X, pd.DataFrame):
            values = values.set_axis(pd.Index(data.network.nodes) if data.network else X.index)
        values.attrs = {DISTANCES_MARK: True} if data.is_pairwise else {}
        return values

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        steps = getattr(self._recipe, "steps", [])
        levels = next((step.categories for step in steps if isinstance(step, Indicators)), {})
        names = [[f"{h}={c}" for c in levels[h]] if h in levels else [h] for h in self.features_]
        return np.array([name for group in names for name in group], object)

    @property
    def features_(self) -> list[str]:
        return self._recipe.columns

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_recipe")

    # The command line takes the same steps one by one, on a `Table`.

    def interpret(self, table: Table, labels: Table | None = None) -> Input:
        named = as_heading(self.id), as_heading(self.color)
        choices = Choices(*named, as_headings(self.columns), as_headings(self.exclude))
        data = interpret(table, choices, self.kind, self.metric, labels, self.similarity)
        return self.without_guessed_curves(data) if self.scale == "standard" else data

    def without_guessed_curves(self, data: Input) -> Input:
        """For a setting that only a plain table can take."""
        is_guess = data.kind == "curves" and not (self.kind or self.metric)
        return replace(data, kind="table", metric="euclidean") if is_guess else data

    def learn(self, data: Input) -> list[str]:
        """Returns a line on each choice that it made."""
        self._recipe: FeatureRecipe | PairRecipe
        if not data.is_pairwise:
            fills = (
                not takes_missing(self.metric or "") if self.fill_gaps is None else self.fill_gaps
            )
            transforms = as_headings(self.transforms)
            self._recipe, notes = FeatureRecipe.of(data, transforms, self.scale, fills)
        elif self.scale == "standard" or self.transforms:
            option = Option("transform" if self.transforms else "scale")
            raise InputError("Distances need the values as they are. Leave out ", option, ".")
        else:
            self._recipe, notes = PairRecipe.of(data, self.similarity)
        excluded = split_headings(as_headings(self.exclude), data.table.cells)
        self.columns_ = FittedColumns.of(data, self.features_, excluded)
        self.notes_ = list(map(str, notes))
        self.signposts_: dict[str, list[float]] = {}
        return notes

    def refine(self, each: Callable[[Callable[[Input], Any]], Iterable[Any]]) -> None:
        """After `learn` from a few rows, take means and spreads from `each` block of all."""
        if isinstance(self._recipe, FeatureRecipe) and self._recipe.needs_totals:
            totals = reduce(operator.add, filter(None, each(self._recipe.totals_of)))
            self._recipe = self._recipe.with_totals(totals)

    def apply(self, data: Input, is_new: bool = False) -> Observed:
        """The rows that can be mapped, as the estimator takes them."""
        if isinstance(self._recipe, PairRecipe) and not is_new:
            return self._recipe.whole(data)
        return self._recipe.apply(data, keeps_empty_rows=False)

    def decisions(self) -> dict[str, Any]:
        """As the parameters that would make them again on other rows."""
        if isinstance(self._recipe, FeatureRecipe):
            return {"kind": self.columns_.kind, "scale": self._recipe.scale}
        if self.columns_.has_lengths:
            return {"kind": "distances"}
        return {
            "kind": self.columns_.kind,
            "similarity": self._recipe.rule and self._recipe.rule.method,
        }

    @classmethod
    def passing_through(cls, estimator: Any) -> Self:
        """For an estimator that was saved without one: it only finds the columns."""
        metric = getattr(estimator, "metric", "euclidean")
        numbered = map(numbered_heading, range(estimator.n_features_in_))
        columns = list(getattr(estimator, "feature_names_in_", numbered))
        codings = getattr(getattr(estimator, "_measure", None), "codings", ())
        named = zip(columns, codings, strict=False)
        texts = {h: list(coding.categories) for h, coding in named if coding.holds_text}
        self = cls(scale="none", metric=metric, fill_gaps=False)
        self._recipe = FeatureRecipe(columns, [KnownCategories(texts)])
        kind = "table"
        if metric == "precomputed":
            self._recipe, kind = PairRecipe(columns), "distances"
        self.columns_ = FittedColumns(kind, metric, columns, len(columns), list(texts), id="row")
        self.notes_, self.signposts_ = [], {}
        return self
