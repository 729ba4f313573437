"""The few plain sentences at the top, each derived from the results."""

from dataclasses import dataclass

import numpy as np

from unbend.graph.partitions import agreement
from unbend.io.wording import counted, in_words
from unbend.methods.catalogue import FEW_ROWS
from unbend.metrics.precomputed import by_way_of_a_third
from unbend.report.results import NEARLY_ALL, Results
from unbend.report.shape import LOW_STRESS, Shape, about_far_rows, shape_of
from unbend.report.subject import Subject
from unbend.report.survey import GROUPS, Groups

_NOT_EUCLIDEAN = 0.01  # of the largest eigenvalue; rounded distances stay below it
_MATCH, _PARTIAL_MATCH = 0.9, 0.4
_TRUSTED, _IN_ORDER = 0.95, 0.8


@dataclass(frozen=True)
class Summary:
    headline: str
    findings: dict[str, str]  # by topic

    @classmethod
    def of(cls, results: Results) -> "Summary":
        shape, not_euclidean = shape_of(results), _not_euclidean(results)
        findings = {
            "Shape": [shape.sentence, _groups(results), about_far_rows(results), not_euclidean],
            "Dimension": [_dimension(results, shape)],
            "Labels": [_label(results)],
            "Which map": _advice(results),
            "What not to read": _warnings(results),
        }
        texts = {topic: " ".join(filter(None, parts)) for topic, parts in findings.items()}
        headline = shape.headline
        if not_euclidean and results.subject.data.is_pairwise:
            headline += ", with distances that are not Euclidean"
        return cls(headline, {topic: text for topic, text in texts.items() if text})

    def __str__(self) -> str:
        return "\n".join([f"{self.headline}.", *self.findings.values()])


def _groups(results: Results) -> str:
    groups, subject, n_connected = results.groups, results.subject, results.survey.n_connected
    if results.survey.is_noise or (not groups and GROUPS in results.attempts.omitted):
        return ""
    if not groups and n_connected > 1:
        return f"It has {in_words(n_connected)} connected components, with no neighbours in common."
    if not groups and results.survey.thins_out and not results.unrolled:
        return (
            "It thins out in places, which may be groups, but each sample puts the gaps elsewhere."
        )
    if not groups:
        return "No clear gap parts it into groups."
    is_whole = len(subject.shown) == len(subject)
    smallest, largest = (
        f"{size:,}" if is_whole else f"{100 * size / len(groups.labels):.2g}%"
        for size in (groups.sizes.min(), groups.sizes.max())
    )
    sizes = largest if largest == smallest else f"{smallest} to {largest}"
    text = f"They hold {sizes} {'rows' if is_whole else 'of the rows'} each"
    label, likeness = _closest_label(subject, groups)
    if likeness >= _PARTIAL_MATCH:
        text += f", and {'match' if likeness >= _MATCH else 'partly follow'} the label “{label}”"
    caveat = " Groups that touch count as one, so a map may show more."
    return f"{text}.{caveat if likeness < _MATCH else ''}"


def _closest_label(subject: Subject, groups: Groups) -> tuple[str, float]:
    """And its adjusted Rand index."""
    indices = [(h, agreement(codes, groups.labels + 1)) for h, codes in subject.categories.items()]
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


def _dimension(results: Results, shape: Shape) -> str:
    found, subject = results.survey.dimension, results.subject
    if len(subject) <= FEW_ROWS:
        text = f"{len(subject)} rows are too few to measure an intrinsic dimension."
        if results.spectrum and (needed := results.spectrum.n_needed):
            axes = "one straight axis" if needed == 1 else f"{in_words(needed)} straight axes"
            return f"It takes {axes} to hold {NEARLY_ALL:.0%} of the spread, but {text}"
        return text
    if found is None or found.interval is None:
        return ""
    if results.groups and results.groups.sizes.max() <= FEW_ROWS:
        return "The groups are too small to measure a dimension within them."
    if found.dimension > len(subject) / 2:
        return f"The rows vary in more dimensions than {len(subject):,} of them can measure."
    digits = int(found.dimension < 10)
    value, low, high = (f"{number:.{digits}f}" for number in (found.dimension, *found.interval))
    text = f"The rows vary in {'roughly' if found.notes else 'about'} {value} dimensions"
    text += f" ({low} to {high})" if low != high else ""
    if not subject.data.is_pairwise:
        text += f", within {counted(subject.values.shape[1], 'column')}"
    if found.interval[0] < 2.5 or results.survey.is_noise:
        return f"{text}."
    if shape.fits_a_plane:
        return f"{text}. Beyond the first two, that is fine detail."
    return f"{text}, so every flat map leaves something out."


def _advice(results: Results) -> list[str]:
    if results.survey.is_noise:
        return ["None has a shape to reveal."]
    near, far = results.best_for_neighbors, results.best_for_distances
    kept = f"keeps {near.scores.neighbor_recall:.0%} of a row's {near.scores.k} nearest"
    if results.unrolled:
        advice = ["Use Isomap to see the whole, and to compare distances along it."]
        return advice if near is far else [*advice, f"For close neighbours, {near.title} {kept}."]
    for_neighbors = f"To see which rows are alike, use {near.title}, which {kept}."
    if far is None:
        return [for_neighbors]
    order = f"have a Spearman correlation of {far.scores.rank_correlation:.2f} with the true ones"
    if far.scores.rank_correlation < _IN_ORDER and far.scores.stress > LOW_STRESS:
        return [for_neighbors, f"No map keeps distances well: those of {far.title} {order}."]
    if near is far:
        return [f"Use {far.title} for everything: it {kept}, and its distances {order}."]
    return [for_neighbors, f"To compare distances, use {far.title}, where they {order}."]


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
        sentences.append("NMDS ordination shows only which distances are larger, not by how much.")
    if not layouts:
        sentences.append("A map may be turned or mirrored at will: up and left have no meaning.")
    return sentences
