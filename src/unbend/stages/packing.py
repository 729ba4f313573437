"""Placing discs so that none overlap, near where each would like to be."""

import numpy as np

from unbend.core.types import Array

_MAX_PACKED = 2000  # the work is quadratic; the smallest of more stay where they are


def spread_apart(centres: Array, radii: Array, rng: np.random.Generator) -> Array:
    """Rescale `centres` to suit the radii; then, largest first, slide each disc outwards."""
    order = np.argsort(-radii, kind="stable")[:_MAX_PACKED]
    centres = centres - centres[order[0]]
    spread = np.sqrt((centres**2).sum(axis=1).mean())
    centres *= np.sqrt((radii**2).sum()) / (spread or 1)
    centres += 1e-3 * rng.standard_normal(centres.shape)  # so that each has a way out

    for count, disc in enumerate(order[1:], start=1):
        direction = centres[disc] / np.linalg.norm(centres[disc])
        offsets = centres[order[:count]] - centres[disc]
        along = offsets @ direction
        reach = (radii[order[:count]] + radii[disc]) ** 2 - (offsets**2).sum(axis=1) + along**2
        half_chords = np.sqrt(reach[reach > 0])
        along = along[reach > 0]
        slide = 0.0
        for enter, leave in sorted(zip(along - half_chords, along + half_chords, strict=True)):
            if enter < slide < leave:
                slide = leave
        centres[disc] += slide * direction
    return centres
