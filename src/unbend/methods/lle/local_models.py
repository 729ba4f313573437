"""What each variant of LLE asks of the map in one patch: a row, followed by its neighbours.

A model takes patches of shape (n, k + 1, n_features) and gives, for each, the matrix M whose
form y.T M y is the penalty on the patch's coordinates y. It is zero for a constant.
"""

from itertools import combinations_with_replacement

import numpy as np

from unbend.core.types import Array


def rebuilding_weights(offsets: Array, reg: float) -> Array:
    """Weights that add up to 1 and best rebuild each row from its neighbours at `offsets`."""
    grams = _grams(offsets)
    grams += reg * np.eye(grams.shape[1])
    weights = np.linalg.solve(grams, np.ones((*grams.shape[:2], 1)))[..., 0]
    return weights / weights.sum(axis=1, keepdims=True)


def standard(patches: Array, n_axes: int, reg: float) -> Array:
    """The same weights rebuild the row on the map (Roweis and Saul, 2000)."""
    weights = rebuilding_weights(patches[:, 1:] - patches[:, :1], reg)
    return _about_first(_outer(weights, weights))


def modified(patches: Array, n_axes: int, reg: float) -> Array:
    """So do several independent sets of weights, not one (Zhang and Wang, 2007)."""
    offsets = patches[:, 1:] - patches[:, :1]
    weights, k = rebuilding_weights(offsets, reg), offsets.shape[1]
    values, vectors = np.linalg.eigh(_grams(offsets))
    small = np.maximum(values, 0).cumsum(axis=1)[:, : max(1, k - n_axes)]
    ratios = small / np.maximum(1 - small, 1e-300)
    # As many directions count as null as stay within the typical patch's share of noise.
    is_null = ratios <= max(np.median(ratios[:, -1]), 1e-12)
    is_null[:, 0] = True
    null = vectors[..., : ratios.shape[1]] * is_null[:, None]
    projector, n_null = null @ null.mT, is_null.sum(axis=1)[:, None]

    sums = projector.sum(axis=2)
    alpha = np.maximum(np.linalg.norm(sums, axis=1, keepdims=True) / np.sqrt(n_null), 1e-12)
    shared, spread = (1 - alpha) * weights, sums / alpha
    cross = _outer(shared, spread)
    return _about_first(_outer(n_null * shared, shared) + cross + cross.mT + projector)


def hessian(patches: Array, n_axes: int, reg: float) -> Array:
    """The map has no curvature along the patch (Donoho and Grimes, 2003)."""
    tangents = _tangents(patches, n_axes)
    pairs = combinations_with_replacement(range(n_axes), 2)
    products = np.stack([tangents[..., a] * tangents[..., b] for a, b in pairs], axis=2)
    quadratic = _orthonormal(tangents, products)[..., 1 + n_axes :]
    return quadratic @ quadratic.mT


def ltsa(patches: Array, n_axes: int, reg: float) -> Array:
    """The map is an affine image of the patch's tangent coordinates (Zhang and Zha, 2004)."""
    affine = _orthonormal(_tangents(patches, n_axes))
    return np.eye(patches.shape[1]) - affine @ affine.mT


def _grams(offsets: Array) -> Array:
    """With unit trace."""
    largest = np.abs(offsets).max(axis=(1, 2), keepdims=True)
    offsets = offsets / np.where(largest > 0, largest, 1)
    grams = offsets @ offsets.mT
    return grams / np.maximum(np.trace(grams, axis1=1, axis2=2), 1)[:, None, None]


def _tangents(patches: Array, n_axes: int) -> Array:
    """Each patch's leading principal coordinates, up to their scale."""
    centred = patches - patches.mean(axis=1, keepdims=True)
    if n_axes <= centred.shape[2] < centred.shape[1]:  # the smaller eigenproblem
        return centred @ np.linalg.eigh(_grams(centred.mT))[1][..., : -n_axes - 1 : -1]
    return np.linalg.eigh(_grams(centred))[1][..., : -n_axes - 1 : -1]


def _orthonormal(*columns: Array) -> Array:
    """Gram-Schmidt on a constant, followed by `columns`."""
    return np.linalg.qr(np.concatenate([np.ones_like(columns[0][..., :1]), *columns], axis=2))[0]


def _outer(a: Array, b: Array) -> Array:
    return a[:, :, None] * b[:, None, :]


def _about_first(forms: Array) -> Array:
    """From a form in the neighbours' offsets from the first row, to one in all coordinates."""
    full = np.empty((len(forms), forms.shape[1] + 1, forms.shape[1] + 1))
    full[:, 1:, 1:] = forms
    full[:, 0, 1:] = full[:, 1:, 0] = -forms.sum(axis=2)
    full[:, 0, 0] = forms.sum(axis=(1, 2))
    return full


MODELS = {"standard": standard, "modified": modified, "hessian": hessian, "ltsa": ltsa}


def least_neighbors(model: str, n_axes: int) -> int:
    """With fewer, the model penalises nothing."""
    return {"standard": 1, "hessian": n_axes * (n_axes + 3) // 2 + 1}.get(model, n_axes + 1)
