"""What device="cuda" offers. Anything else is refused by name, and never run on the CPU unasked."""

from dataclasses import dataclass, field
from typing import Any

from unbend.core.errors import InputError
from unbend.neighbors.search import require_card_metric


@dataclass(frozen=True)
class Offer:
    takes: dict[str, tuple[Any, ...]] = field(default_factory=dict)  # only these, of a parameter
    lacks: dict[str, str] = field(default_factory=dict)  # or any value but this one
    searches: bool = False  # whether its metric must be one that the card's search has
    rows_on_host: bool = False  # whether its stages on the host read the rows too

    @property
    def measures_on_host(self) -> bool:
        """Then it takes any metric, and `novelty` stays on the host as well."""
        return self.rows_on_host and not self.searches


OFFERS = {
    "UMAP": Offer(
        takes={
            "densmap": (False,),
            "output_dens": (False,),
            "supervised": (None, False),
        },
        lacks={"init": "spectral"},
        searches=True,
    ),
    "TSNE": Offer(lacks={"init": "spectral"}, searches=True),
    "PCA": Offer(),
    "MDS": Offer(lacks={"loss": "nonmetric"}, rows_on_host=True),
    "SOM": Offer(takes={"algorithm": ("batch",), "metric": ("euclidean",)}),
    "Isomap": Offer(searches=True, rows_on_host=True),
    "LocallyLinearEmbedding": Offer(searches=True, rows_on_host=True),
}


def offer_for(estimator: Any) -> Offer:
    """Refuses a method, or a setting, that the card lacks."""
    names = [kind.__name__ for kind in type(estimator).__mro__ if kind.__name__ in OFFERS]
    if not names:
        raise InputError(
            f"{type(estimator).__name__} does not run on device='cuda'; {', '.join(OFFERS)} do. "
            "Set device='cpu'."
        )
    offer = OFFERS[names[0]]
    for name, value in estimator.get_params(deep=False).items():
        is_lacking = isinstance(value, str) and offer.lacks.get(name) == value
        if is_lacking or (name in offer.takes and value not in offer.takes[name]):
            raise InputError(
                f"{names[0]} with {name}={value!r} does not run on device='cuda'. Change {name}, "
                "or set device='cpu'."
            )
    if offer.searches:
        require_card_metric(estimator.metric, estimator.metric_params)
    return offer
