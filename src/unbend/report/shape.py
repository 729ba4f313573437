"""The verdict on the shape of the data: a headline, and the sentence behind it."""

from dataclasses import dataclass

import numpy as np

from unbend.core.types import Array
from unbend.io.coordinates import row_names
from unbend.io.wording import counted, in_words, listed
from unbend.methods.catalogue import FEW_ROWS
from unbend.report.results import NEARLY_ALL, Results, Spectrum

LOW_STRESS = 0.1
_ROWS_TO_SEE_A_CURVE, _SURELY_MORE = 100, 1.3
_FAR, _MOST_FAR_ROWS = 8, 0.01  # times the median radius, and as a share of the rows


@dataclass(frozen=True)
class Shape:
    headline: str
    sentence: str
    fits_a_plane: bool = False


def shape_of(results: Results) -> Shape:
    """The first verdict that holds."""
    survey, spectrum = results.survey, results.spectrum
    if survey.is_noise:
        return Shape(
            "No structure to show",
            "The data looks like noise: the rows lie no differently when each column is shuffled "
            "by itself, so there is no structure to show beyond each column's own spread.",
        )
    if groups := results.groups:
        count = in_words(groups.count)
        if groups.is_sure:
            return Shape(
                f"{count.capitalize()} groups", f"Clear gaps part the rows into {count} groups."
            )
        return Shape(
            "Groups, of uncertain number", f"Gaps part the rows into {count} groups or so."
        )
    if len(_far_rows(results)):
        return Shape("Dominated by outliers", "A few far rows hide the shape of the rest.")
    if results.unrolled:
        what = "curved line of dimension 1" if survey.is_a_line else "curved sheet of dimension 2"
        return Shape(f"A {what}", f"The data is a {what}, which Isomap unrolls.", True)
    if spectrum is None:
        return Shape("Shape unknown", "")
    return _flat(results, spectrum) or _beyond_a_plane(results, spectrum)


def about_far_rows(results: Results) -> str:
    if not len(far := _far_rows(results)):
        return ""
    roles = results.subject.data.roles
    names = results.subject.observed.among(row_names(roles)).iloc[far]
    which = listed(names if roles.names is None else (f"“{name}”" for name in names))
    subject = f"Row {which} lies" if len(far) == 1 else f"Rows {which} lie"
    return (
        f"{subject} so far out that the maps of distances show little else. Look for a slip or a "
        "code for missing values, or take logarithms."
    )


def _far_rows(results: Results) -> Array:
    """The farthest first, if a few rows make up most of the straight projection's spread."""
    if results.linear is None:
        return np.empty(0, int)
    Y = results.linear.model.embedding_.astype(float)
    radii = np.linalg.norm(Y - np.median(Y, axis=0), axis=1)
    far = np.argsort(-radii)[: np.sum(radii > _FAR * np.median(radii))]
    are_few = len(far) <= max(2, _MOST_FAR_ROWS * len(Y)) and len(far) < len(Y) / 4
    return far if are_few and (radii[far] ** 2).sum() > (radii**2).sum() / 2 else far[:0]


def _flat(results: Results, spectrum: Spectrum) -> Shape | None:
    if spectrum.held_by(1) >= NEARLY_ALL:
        text = f"one straight axis holds {spectrum.held_by(1):.0%} of its spread"
        return Shape("Nearly a straight line", f"The data is nearly flat and thin: {text}.", True)
    if results.survey.is_a_line:
        return Shape(
            "A curved line of dimension 1", "The rows follow a curved line, or a loop.", True
        )
    if spectrum.held_by(2) >= NEARLY_ALL:
        return Shape("Nearly flat", f"The data is nearly flat: {_two_axes(spectrum)}.", True)
    if (best := results.best_for_distances) is None:
        return None
    if (stress := getattr(best.model, "normalized_stress_", best.scores.stress)) > LOW_STRESS:
        return None
    what = "the order of the distances" if best.method == "nmds" else "the distances"
    text = f"{best.title} fits {what} into a plane with an error of {stress:.0%}"
    return Shape("Nearly flat", f"The data is nearly flat: {text}.", True)


def _beyond_a_plane(results: Results, spectrum: Spectrum) -> Shape:
    axes, needed, found = _two_axes(spectrum), spectrum.n_needed or 0, results.survey.dimension
    if needed and len(results.subject) > FEW_ROWS:
        axes += f", and it takes {needed} to hold {NEARLY_ALL:.0%}"
    can_tell = len(results.subject) >= _ROWS_TO_SEE_A_CURVE
    if can_tell and found and found.interval and needed > _SURELY_MORE * found.interval[1]:
        return Shape(
            f"Curved, in about {counted(round(found.dimension), 'dimension')}",
            f"The data is curved, as it needs more axes than it has dimensions: {axes}.",
        )
    return Shape("More than a plane can hold", f"The data does not lie in a plane: {axes}.")


def _two_axes(spectrum: Spectrum) -> str:
    return f"two straight axes hold {spectrum.held_by(2):.0%} of its spread"
