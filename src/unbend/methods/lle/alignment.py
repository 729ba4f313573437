"""One map that fits the local models of all patches, from a sparse matrix's lowest eigenvectors."""

from typing import Any

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import splu

from unbend.backends.cpu.bfs import N_SEARCHES
from unbend.backends.primitives import count_hops
from unbend.core.errors import InputError
from unbend.core.tables import spread_sample
from unbend.core.threads import for_blocks, serial_blas
from unbend.core.types import Array
from unbend.core.validation import require_memory
from unbend.linalg.eigensolver import krylov_eigenpairs
from unbend.linalg.principal_axes import widen, with_fixed_signs
from unbend.methods.lle.local_models import MODELS, standard

TANGENT_MODELS = ("hessian", "ltsa")
_LOOSE = 0.1
_STRAY = 20
_MAX_DENSE = 200
_SMALL_FRONT, _MAX_FRONT = 1500, 12_000
_PATCHES_PER_BLOCK = 2048


def alignment_matrix(points: Array, indices: Array, model: str, n_axes: int, reg: float) -> Any:
    """The sum of every patch's penalty, as a symmetric CSR matrix."""
    n_rows, size = len(points), indices.shape[1] + 1
    members = np.column_stack([np.arange(n_rows, dtype=np.int32), indices])
    forms = np.empty((n_rows, size, size))

    def work(start: int, stop: int) -> None:
        forms[start:stop] = MODELS[model](points[members[start:stop]], n_axes, reg)

    with serial_blas:
        for_blocks(work, n_rows, min(_PATCHES_PER_BLOCK, 1 + 2**20 // (size * points.shape[1])))
        if model in TANGENT_MODELS:
            # An outlier sets the tangent of any patch that it is in, so nothing holds it, and an
            # axis would be spent on it alone. Tie such rows to their neighbours.
            hold = np.bincount(members.ravel(), forms.diagonal(axis1=1, axis2=2).ravel())
            loose = hold < _LOOSE * hold.mean()
            forms[loose] += standard(points[members[loose]], n_axes, reg)
    # One row for each member of each patch; a product then adds up those of the same point.
    places = np.arange(members.size + 1)
    stacked = scipy.sparse.csr_matrix(
        (forms.ravel(), members.repeat(size, axis=0).ravel(), places * size), (members.size, n_rows)
    )
    owners = scipy.sparse.csc_matrix(
        (np.ones(members.size), members.ravel(), places), stacked.shape[::-1]
    )
    return owners.tocsr() @ stacked


def has_strays(layout: Array) -> bool:
    """Whether a few rows have taken the axes for themselves."""
    radii = np.linalg.norm(layout - np.median(layout, axis=0), axis=1)
    return bool(radii.max() > _STRAY * np.median(radii))


def lowest_eigenvectors(matrix: Any, n_axes: int) -> tuple[Array, float]:
    """Unit vectors at right angles to the constant one, and the sum of their eigenvalues."""
    size = matrix.shape[0]
    scale = matrix.diagonal().mean() or 1
    with serial_blas:
        if size <= max(_MAX_DENSE, 20 * n_axes):
            constant_last = matrix.toarray() + 2 * scale
            vectors = np.linalg.eigh(constant_last)[1][:, : min(n_axes, size - 1)]
        else:
            vectors = _by_inverse_iteration(matrix + 1e-13 * scale * scipy.sparse.eye(size), n_axes)
    return widen(with_fixed_signs(vectors.T).T, n_axes), float((vectors * (matrix @ vectors)).sum())


def _by_inverse_iteration(matrix: Any, n_axes: int) -> Array:
    _require_thin(matrix)
    # It is symmetric and positive, so it needs no pivoting, and can keep a sparse ordering.
    factors = splu(matrix.T, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})

    def solve(vectors: Array) -> Array:
        solved = factors.solve(vectors - vectors.mean(axis=0))
        return solved - solved.mean(axis=0)

    return krylov_eigenpairs(solve, matrix.shape[0], n_axes, tolerance=1e-10)[1][:, :-1]


def _require_thin(matrix: Any) -> None:
    """Factoring fills in a dense block as wide as a cut through the middle of the graph."""
    if matrix.shape[0] <= _SMALL_FRONT:
        return
    hops = count_hops(matrix, spread_sample(matrix.shape[0], N_SEARCHES)[None])
    front = min(np.bincount(search.astype(np.int32)).max() for search in hops.T[:8])
    if front > _MAX_FRONT:
        raise InputError(
            f"These rows do not lie on a thin sheet: a cut through their graph has {front:,} "
            f"rows, for which LLE would need about {24 * front**2 / 1e9:,.0f} GB and many minutes. "
            f"Fit on up to {_MAX_FRONT:,} rows and transform the rest, or use Isomap or UMAP."
        )
    require_memory(24 * front**2, "LLE", "Fit on a sample, and transform the rest.")
