"""Dimension as the power by which a count grows with the scale.

Scales are chosen by counts, which have no unit.
"""

import numpy as np
import pandas as pd

from unbend.backends.cpu.histogram import Histogram
from unbend.core.progress import steps
from unbend.core.types import Array
from unbend.diagnostics.dimension.cloud import Cloud
from unbend.diagnostics.dimension.result import Dimension, Unsuitable

_N_SCALES = 16
_CENTRES = 1000
_MOST_BALLS = 1000
_SHIFTED_GRIDS, _STEPS_PER_HALVING, _MOST_HALVINGS = 4, 4, 40
_UNRELIABLE = 2.5


def correlation(cloud: Cloud) -> Dimension:
    """How the mean number of rows within a radius grows (Grassberger and Procaccia, 1983)."""
    cloud.require_all_pairs("correlation")
    centres, tally = cloud.centres(_CENTRES), Histogram()

    def work(block: slice) -> None:
        distances = cloud.distances.from_rows(centres[block])
        distances[np.arange(len(distances)), centres[block]] = np.inf
        tally.add(distances, np.full(len(distances), len(cloud)))

    cloud.distances.scan("Counting pairs", centres, work)
    most = min(max(20, len(cloud) / 100), len(cloud) / 3)
    counts, is_fitted = _ladder(2, most, bounds=(0.2, len(cloud) - 1))
    radii = cloud.as_lengths(tally.nth_least(np.ceil(counts * len(centres))))
    return _power_law("correlation", {"radius": radii, "neighbors": counts}, is_fitted)


def covering(cloud: Cloud) -> Dimension:
    """How many balls of a radius cover the rows. Each is put on the row farthest from the rest."""
    cloud.require_all_pairs("covering")
    most = int(np.clip(len(cloud) / 20, 8, _MOST_BALLS))
    counts, is_fitted = _ladder(np.clip(most / 4, 2, 20), most, bounds=(1, most))
    counts, radii = counts.round().astype(int), np.empty(most)
    to_nearest, farthest = np.full(len(cloud), np.inf), int(cloud.centres(1)[0])
    for ball in steps("Covering", most):
        np.minimum(to_nearest, cloud.distances.from_rows(np.array([farthest]))[0], out=to_nearest)
        farthest = int(to_nearest.argmax())
        radii[ball] = to_nearest[farthest]
    curve = {"radius": cloud.as_lengths(radii[counts - 1]), "balls": counts}
    return _power_law("covering", curve, is_fitted)


def box(cloud: Cloud) -> Dimension:
    """How many boxes of a side hold a row: the fewest, over five offsets of the grid."""
    points = cloud.coordinates("box")
    points = (points - points.min(axis=0))[:, np.ptp(points, axis=0) > 0]
    sides = points.max() * 0.5 ** (
        np.arange(_MOST_HALVINGS * _STEPS_PER_HALVING) / _STEPS_PER_HALVING
    )
    mixers = cloud.rng.integers(2**64, size=points.shape[1], dtype=np.uint64) | 1
    counts: list[int] = []
    for side in sides:
        shifts = [0, *cloud.rng.random((_SHIFTED_GRIDS, points.shape[1]))]
        boxes = ((points / side + shift).astype(np.uint64) @ mixers for shift in shifts)
        counts.append(min(len(pd.unique(found)) for found in boxes))
        if counts[-1] > len(cloud) / 3:
            break
    curve = {"side": sides[: len(counts)], "boxes": np.array(counts)}
    return _power_law("box", curve, (curve["boxes"] >= 10) & (curve["boxes"] <= len(cloud) / 10))


def _ladder(low: float, high: float, bounds: tuple[float, float]) -> tuple[Array, Array]:
    """The counts to fit, with some on either side to show where the law ends."""
    below = np.geomspace(bounds[0], low, 6)[:-1]
    above = np.geomspace(high, bounds[1], 11)[1:] if bounds[1] > high else np.empty(0)
    counts = np.concatenate([below, np.geomspace(low, high, _N_SCALES), above])
    return counts, np.isin(np.arange(len(counts)) - len(below), range(_N_SCALES))


def _power_law(method: str, columns: dict[str, Array], is_fitted: Array) -> Dimension:
    scales, counts = columns.values()
    is_known = np.isfinite(scales) & (scales > 0)
    scales, counts = scales[is_fitted & is_known], counts[is_fitted & is_known]
    if len(np.unique(scales)) < 3:
        raise Unsuitable(
            f"method={method!r} has fewer than three scales to fit: the rows are too few, their "
            "distances too alike, or their dimension too high. Leave the method out."
        )
    slope = abs(float(np.polyfit(np.log(scales), np.log(counts), 1)[0]))
    curve = pd.DataFrame(columns)[is_known].drop_duplicates().sort_values(next(iter(columns)))
    notes: tuple[str, ...] = ()
    if method != "correlation" and slope > _UNRELIABLE:
        notes = (
            f"method={method!r} gives {slope:.1f}, but beyond {_UNRELIABLE} it falls far short of "
            "the truth. Leave the method out.",
        )
    fit_range = float(scales.min()), float(scales.max())
    return Dimension(slope, method, curve.reset_index(drop=True), fit_range, notes=notes)
