"""The few plain sentences at the top, each derived from the results."""

from dataclasses import dataclass

import numpy as np

from unbend.diagnostics.pairs import by_way_of_a_third
from unbend.io.wording import counted
from unbend.report.maps import ScoredMap
from unbend.report.results import Results
from unbend.report.spectrum import NEARLY_ALL
from unbend.report.subject import Subject
from unbend.report.survey import FEW_ROWS, GROUPS
from unbend.stages.classes import STEADY, Classes, agreement

_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_NOT_EUCLIDEAN = 0.01  # of the largest eigenvalue; rounded distances stay below it
_MATCH, _PARTIAL_MATCH = 0.9, 0.4
_TRUSTED, _IN_ORDER, _LOW_STRESS = 0.95, 0.8, 0.1
_ROWS_TO_SEE_A_CURVE, _SURELY_MORE = 100, 1.3


@dataclass(frozen=True)
class Summary:
    headline: str
    findings: dict[str, str]  # by topic

    @classmethod
    def of(cls, results: Results) -> "Summary":
        headline, shape = _shape(results)
        findings = {
            "Shape": [shape, _groups(results), _not_euclidean(results)],
            "Dimension": [_dimension(results)],
            "Labels": [_label(results)],
            "Which map": _advice(results),
            "What not to read": _warnings(results),
        }
        texts = {topic: " ".join(filter(None, parts)) for topic, parts in findings.items()}
        if _not_euclidean(results) and results.subject.data.is_pairwise:
            headline += ", with distances that are not Euclidean"
        return cls(headline, {topic: text for topic, text in texts.items() if text})

    def __str__(self) -> str:
        return "\n".join([f"{self.headline}.", *self.findings.values()])


def _in_words(count: int) -> str:
    return _NUMBERS[count] if count < len(_NUMBERS) else f"{count:,}"


def _shape(results: Results) -> tuple[str, str]:
    """A headline, and the sentence behind it."""
    survey, spectrum = results.survey, results.spectrum
    dimension = survey.dimension.dimension if survey.dimension else np.nan
    if survey.is_noise:
        return "No structure to show", (
            "The data looks like noise: the rows lie no differently when each column is shuffled "
            "by itself, so there is no structure to show beyond each column's own spread."
        )
    if groups := results.groups:
        count = _in_words(groups.n_clusters)
        if groups.stability < STEADY:
            return "Several groups", f"Gaps part the rows into {count} groups or so."
        return f"{count.capitalize()} groups", f"Clear gaps part the rows into {count} groups."
    if results.unrolled:
        what = "curved line of dimension 1" if dimension < 1.5 else "curved sheet of dimension 2"
        return f"A {what}", f"The data is a {what}, which Isomap unrolls."
    if spectrum is None:
        return "Shape unknown", ""
    axes = f"two straight axes hold {spectrum.held_by(2):.0%} of its spread"
    if spectrum.held_by(2) >= NEARLY_ALL:
        return "Nearly flat", f"The data is nearly flat: {axes}."
    if (far := results.best_for_distances) and (stress := _own_stress(far)) <= _LOW_STRESS:
        what = "the order of the distances" if far.method == "nmds" else "the distances"
        text = f"{far.title} fits {what} into a plane with an error of {stress:.0%}"
        return "Nearly flat", f"The data is nearly flat: {text}."
    if spectrum.n_needed and len(results.subject) > FEW_ROWS:
        axes += f", and it takes {spectrum.n_needed} to hold {NEARLY_ALL:.0%}"
    if _is_curved(results):
        headline = f"Curved, in about {counted(round(dimension), 'dimension')}"
        return headline, f"The data is curved, with more axes than dimensions: {axes}."
    return "More than a plane can hold", f"The data does not lie in a plane: {axes}."


def _own_stress(made: ScoredMap) -> float:
    return getattr(made.model, "normalized_stress_", made.scores.stress)


def _is_curved(results: Results) -> bool:
    found, spectrum = results.survey.dimension, results.spectrum
    if not (found and found.interval and spectrum) or len(results.subject) < _ROWS_TO_SEE_A_CURVE:
        return False
    return (spectrum.n_needed or 0) > _SURELY_MORE * found.interval[1]


def _groups(results: Results) -> str:
    groups, n_pieces = results.groups, results.survey.n_pieces
    if results.survey.is_noise or GROUPS in results.attempts.omitted:
        return ""
    if not groups and n_pieces > 1:
        return f"It lies in {_in_words(n_pieces)} pieces, with no neighbours in common."
    if not groups:
        return "No clear gap parts it into groups."
    largest, smallest = f"{groups.sizes[0]:,}", f"{groups.sizes[-1]:,}"
    link = "and" if groups.n_clusters == 2 else "to"
    sizes = f"{largest} rows each" if largest == smallest else f"{smallest} {link} {largest} rows"
    label, likeness = _closest_label(results.subject, groups)
    text = f"They hold {sizes}"
    if likeness >= _PARTIAL_MATCH:
        text += f", and {'match' if likeness >= _MATCH else 'partly follow'} the label “{label}”"
    caveat = " Groups that touch count as one, so a map may show more."
    return f"{text}.{caveat if likeness < _MATCH else ''}"


def _closest_label(subject: Subject, groups: Classes) -> tuple[str, float]:
    """And its adjusted Rand index."""
    found = groups.row_labels[subject.shown]
    indices = [(heading, agreement(codes, found)) for heading, codes in subject.categories.items()]
    return max(indices, key=lambda pair: pair[1], default=("", 0))


def _label(results: Results) -> str:
    if (shared := results.survey.shared_label) is None:
        return ""
    return (
        f"Of a row's nearest neighbours, {shared.share:.0%} have the same “{shared.heading}”, "
        f"against {shared.by_chance:.0%} by chance."
    )


def _not_euclidean(results: Results) -> str:
    if not results.spectrum or results.spectrum.negative < _NOT_EUCLIDEAN:
        return ""
    text = "The distances are not Euclidean: no flat space, of any number of axes, has them all"
    rows, matrix = results.survey.distances or ([], None)
    if matrix is not None and len(rows) == len(results.subject):
        n_pairs = int(np.triu(matrix > by_way_of_a_third(matrix) * (1 + 1e-6)).sum())
        if n_pairs:
            return f"{text}, and for {counted(n_pairs, 'pair')} the way through a third is shorter."
    return f"{text}."


def _dimension(results: Results) -> str:
    found, subject = results.survey.dimension, results.subject
    if len(subject) <= FEW_ROWS:
        text = f"{len(subject)} rows are too few to measure a dimension, or to test for groups."
        if results.spectrum and (needed := results.spectrum.n_needed):
            axes = "one straight axis" if needed == 1 else f"{_in_words(needed)} straight axes"
            return f"It takes {axes} to hold {NEARLY_ALL:.0%} of the spread, but {text}"
        return text
    if found is None or found.interval is None:
        return ""
    digits = int(found.dimension < 10)
    value, low, high = (f"{number:.{digits}f}" for number in (found.dimension, *found.interval))
    text = f"The rows vary in {'roughly' if found.notes else 'about'} {value} dimensions"
    text += f" ({low} to {high})" if low != high else ""
    if not subject.data.is_pairwise:
        text += f", within {counted(subject.values.shape[1], 'column')}"
    if found.interval[0] < 2.5 or results.survey.is_noise:
        return f"{text}."
    if results.unrolled or (results.spectrum and results.spectrum.held_by(2) >= NEARLY_ALL):
        return f"{text}. Beyond the first two, that is fine detail."
    return f"{text}, so every flat map leaves something out."


def _advice(results: Results) -> list[str]:
    if results.survey.is_noise:
        return ["None of the maps is worth reading."]
    near, far = results.best_for_neighbors, results.best_for_distances
    kept = f"keeps {near.scores.neighbor_recall:.0%} of a row's {near.scores.k} nearest"
    if results.unrolled:
        advice = ["Use Isomap to see the whole, and to compare distances along it."]
        return advice if near is far else [*advice, f"For close neighbours, {near.title} {kept}."]
    for_neighbors = f"To see which rows are alike, use {near.title}, which {kept}."
    if far is None:
        return [for_neighbors]
    order = f"keeps their order at {far.scores.rank_correlation:.2f} out of 1"
    if far.scores.rank_correlation < _IN_ORDER:
        return [for_neighbors, f"No map keeps distances well: the best, {far.title}, {order}."]
    if near is far:
        return [f"Use {far.title}, both for which rows are alike and for distances: it {order}."]
    return [for_neighbors, f"To compare distances, use {far.title}, which {order}."]


def _warnings(results: Results) -> list[str]:
    sentences, linear = [], results.linear
    layouts = " and ".join(results.maps[m].title for m in ("tsne", "umap") if m in results.maps)
    if layouts and results.survey.is_noise:
        return [f"Any clumps that {layouts} draw are made by the method, and are not in the data."]
    if layouts:
        sentences.append(
            f"On {layouts}, the distances between clusters and their sizes mean nothing"
            + (", and a gap need not be in the data." if not results.groups else ".")
        )
    if linear and (linear.scores.trustworthiness < _TRUSTED or results.unrolled):
        sentences.append(f"On {linear.title}, rows that touch may be far apart in the data.")
    if "nmds" in results.maps:
        sentences.append("NMDS shows only which distances are larger, not by how much.")
    if not layouts:
        sentences.append("A map may be turned or mirrored at will: up and left have no meaning.")
    return sentences
