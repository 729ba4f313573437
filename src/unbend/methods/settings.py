"""What the settings of all methods share. The estimators' docstrings describe each field."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np

from unbend.core.constraints import Range, check_fields
from unbend.core.running import check_resources
from unbend.methods.catalogue import method_of
from unbend.methods.compat.translation import Rules, translate
from unbend.metrics.base import Metric
from unbend.metrics.catalogue import make_metric, takes_missing

_Seed = Annotated[int, Range(0, 2**32 - 1, "[]")] | np.random.RandomState | np.random.Generator


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Nothing is checked until `check`, as scikit-learn's contract asks."""

    random_state: _Seed | None = 0
    n_jobs: int | None = -1
    device: str = "cpu"
    verbose: bool | Annotated[int, Range(0)] = False

    compat: ClassVar[Rules] = {}  # the keywords of other libraries that it also takes

    def as_dict(self) -> dict[str, Any]:
        return dict(sorted(vars(self).items()))

    def updated(self, **keywords: Any) -> Self:
        return replace(self, **translate(self.compat, keywords, self.as_dict()))

    def check(self) -> None:
        """Refuse what is wrong whatever the data."""
        check_fields(self, method_of(self).estimator)
        check_resources(self.n_jobs, self.device, takes_cuda=True)
        self.make_metric()

    def make_metric(self) -> Metric:
        return make_metric("euclidean")

    @property
    def takes_missing(self) -> bool:
        return False


@dataclass(frozen=True, kw_only=True)
class MetricSettings(Settings):
    """Those of a method that takes any metric."""

    metric: str | Callable[..., float] = "euclidean"
    metric_params: dict[str, Any] | None = None

    def make_metric(self) -> Metric:
        return make_metric(self.metric, self.metric_params)

    @property
    def takes_missing(self) -> bool:
        return takes_missing(self.metric)
