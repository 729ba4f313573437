import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import make_smoothing_spline
from scipy.spatial.distance import pdist, squareform
from scipy.special import rel_entr
from sklearn.metrics.pairwise import haversine_distances

from unbend import ClassicalMDS, UnbendWarning, dissimilarity, load, nearest_neighbors, save
from unbend.metrics.catalogue import ALIASES, BORROWED, METRICS

pytestmark = pytest.mark.filterwarnings("ignore::unbend.core.errors.UnbendWarning")


@pytest.fixture
def counts():
    return np.random.default_rng(0).gamma(2, size=(250, 9))  # more rows than one tile


def shares(row):
    return row / row.sum()


OBVIOUS = [
    ("euclidean", {}, lambda a, b: np.sqrt(((a - b) ** 2).sum())),
    ("manhattan", {}, lambda a, b: abs(a - b).sum()),
    ("chebyshev", {}, lambda a, b: abs(a - b).max()),
    ("minkowski", {"p": 3}, lambda a, b: (abs(a - b) ** 3).sum() ** (1 / 3)),
    ("minkowski", {"p": 0.5}, lambda a, b: (abs(a - b) ** 0.5).sum() ** 2),
    ("cosine", {}, lambda a, b: 1 - a @ b / np.sqrt((a @ a) * (b @ b))),
    ("correlation", {}, lambda a, b: 1 - np.corrcoef(a, b)[0, 1]),
    ("chi2", {}, lambda a, b: np.sqrt(((a - b) ** 2 / (a + b)).sum())),
    ("braycurtis", {}, lambda a, b: abs(a - b).sum() / (a + b).sum()),
    (
        "kl",
        {},
        lambda a, b: (rel_entr(shares(a), shares(b)) + rel_entr(shares(b), shares(a))).sum() / 2,
    ),
    (
        "jensenshannon",
        {},
        lambda a, b: np.sqrt(
            rel_entr([shares(a), shares(b)], (shares(a) + shares(b)) / 2).sum() / 2
        ),
    ),
]


@pytest.mark.parametrize(("metric", "params", "formula"), OBVIOUS)
def test_equals_its_formula(counts, metric, params, formula):
    found = dissimilarity(counts, metric, **params)[::7, ::7]
    assert_allclose(found, squareform(pdist(counts[::7], formula)), atol=1e-10)


FOR_ANY_COLUMNS = [*METRICS, *(name for name in BORROWED if name != "haversine")]


@pytest.mark.parametrize("metric", FOR_ANY_COLUMNS)
@given(X=arrays(float, (6, 5), elements=st.integers(0, 9)))
def test_is_finite_symmetric_and_zero_between_copies(metric, X):
    X[:, 0] += 1
    matrix = dissimilarity(np.vstack([X, X[:1]]), metric)
    assert np.isfinite(matrix).all()
    assert_array_equal(matrix, matrix.T)
    assert matrix.min() == matrix[0, -1] == matrix.trace() == 0


@pytest.mark.parametrize("metric", FOR_ANY_COLUMNS)
def test_the_search_the_methods_and_sparse_input_agree_with_the_matrix(counts, metric):
    counts = np.where(counts > 1, counts, 0)
    matrix = dissimilarity(counts, metric)
    assert_allclose(dissimilarity(scipy.sparse.csr_array(counts), metric), matrix, atol=1e-12)
    found = nearest_neighbors(counts, 5, metric)
    assert_allclose(found.distances, np.sort(matrix)[:, 1:6], rtol=1e-4, atol=1e-6)
    direct, given = ClassicalMDS(metric=metric), ClassicalMDS(metric="precomputed")
    assert_allclose(direct.fit(counts).eigenvalues_, given.fit(matrix).eigenvalues_, rtol=1e-6)


@pytest.mark.parametrize(
    ("metric", "key"),
    [
        ("braycurtis", "bray"),
        ("chi2_profile", "chisq"),
        ("hellinger", "hellinger"),
        ("jaccard", "jaccard_binary"),
        ("chi2", "symmetric_chisq_profiles"),
    ],
)
def test_counts_agree_with_r(reference, expected, metric, key):
    dune = pd.read_csv(reference / "dune.csv", index_col=0)
    dune = dune.div(dune.sum(axis=1), axis=0) if metric == "chi2" else dune
    assert_allclose(squareform(dissimilarity(dune, metric)), expected["dune"]["condensed"][key])


SCIPY_NAMES = {
    "l2": "euclidean",
    "p": "minkowski",
    "sokalmichener": "rogerstanimoto",
    **dict.fromkeys(["l1", "taxicab"], "cityblock"),
    **dict.fromkeys(["infinity", "linf", "linfty", "linfinity"], "chebyshev"),
}
OF_BOOLEANS = {"dice", "rogerstanimoto", "russellrao", "sokalmichener", "sokalsneath", "yule"}


@pytest.mark.parametrize("metric", sorted({*ALIASES, *BORROWED} - {"haversine"}))
def test_other_libraries_names_agree_with_scipy(metric):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 30)) * rng.integers(2, size=(60, 30))
    expected = pdist(X != 0 if metric in OF_BOOLEANS else X, SCIPY_NAMES.get(metric, metric))
    assert_allclose(squareform(dissimilarity(X, metric)), expected)


def test_given_variances_are_the_ones_used(counts):
    X, other = counts[:30], counts[30:] ** 2
    given = {"seuclidean": {"V": other.var(0)}, "mahalanobis": {"VI": np.cov(other.T)}}
    for metric, params in given.items():
        assert_allclose(squareform(dissimilarity(X, metric, **params)), pdist(X, metric, **params))


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_whitening_ignores_units_and_constant_columns(counts, metric):
    changed = np.column_stack([counts * np.logspace(-9, 9, 9), np.full(len(counts), 0.1)])
    assert_allclose(dissimilarity(changed, metric), dissimilarity(counts, metric))


def test_haversine_agrees_with_scikit_learn():
    places = np.random.default_rng(0).uniform([-1.5, -3], [1.5, 3], (50, 2))
    assert_allclose(dissimilarity(places, "haversine"), haversine_distances(places))


@pytest.mark.parametrize("metric", ["l1", "sqeuclidean"])
def test_a_model_under_another_name_of_our_metrics_is_saved(counts, tmp_path, metric):
    model = ClassicalMDS(metric=metric).fit(counts[:200])
    save(model, tmp_path / "model")
    assert_array_equal(load(tmp_path / "model").transform(counts), model.transform(counts))


def test_gower_agrees_with_r(reference, expected):
    penguins = pd.read_csv(reference / "penguins.csv", index_col=0)
    row_sums = dissimilarity(penguins, "gower").sum(axis=1)
    assert_allclose(row_sums, expected["penguins"]["gower"]["row_sums"])
    eigenvalues = ClassicalMDS(10, metric="gower").fit(penguins).eigenvalues_
    assert_allclose(eigenvalues, expected["penguins"]["classical_top10_eigenvalues"], rtol=1e-6)


def test_gower_ranks_levels_and_skips_missing_values():
    size = pd.Categorical(["S", "M", "L"], ["S", "M", "L"], ordered=True)
    frame = pd.DataFrame({"size": size, "town": ["a", None, "b"], "code": [1, 2, 5]})
    assert_allclose(squareform(dissimilarity(frame, "gower")), [0.375, 1, 0.625])
    assert_allclose(squareform(dissimilarity(frame, "gower", categorical="code")), [0.75, 1, 0.75])


def test_hamming_is_the_share_of_unequal_answers():
    assert dissimilarity([["a", "x", 1, 2], ["a", "y", 1, 3]], "hamming")[0, 1] == 0.5


def test_empty_rows_have_finite_distances():
    X = [[0, 0], [0, 0], [1, 2], [-1, -2]]
    assert_allclose(squareform(dissimilarity(X, "cosine")), [0, 1, 1, 1, 1, 2])
    assert_allclose(squareform(dissimilarity(X[:3], "jaccard")), [0, 1, 1])


def test_kl_says_what_it_takes_a_zero_for():
    with pytest.warns(UnbendWarning, match="proportion of 0.125"):
        dissimilarity([[0, 4], [1, 3]], "kl")
    with_ones = dissimilarity([[0, 4], [1, 3]], "kl", pseudocount=1)
    assert_allclose(with_ones, dissimilarity([[1, 5], [2, 4]], "kl"))


@pytest.mark.parametrize(("p", "key"), [(2, "l2_trapezoid"), (np.inf, "sup")])
def test_unsmoothed_curves_agree_with_scipy(reference, expected, p, key):
    curves = pd.read_csv(reference / "canadian_temperature.csv", index_col=0)[:20]
    known = expected["canadian_temperature"]["first_20_curves_condensed"][key]
    assert_allclose(squareform(dissimilarity(curves, "curve", p=p, smoothing=0)), known)


@pytest.mark.parametrize("derivative", [0, 1, 2])
def test_smoothed_curves_agree_with_scipys_spline(derivative):
    rng = np.random.default_rng(0)
    points, curves = np.sort(rng.uniform(0, 10, 30)), rng.normal(size=(2, 30))
    curves[1, 7] = np.nan
    known = ~np.isnan(curves)
    f, g = (
        make_smoothing_spline(points[seen], curve[seen], lam=0.3)(points, derivative)
        for curve, seen in zip(curves, known, strict=True)
    )
    found = dissimilarity(curves, "curve", smoothing=0.3, derivative=derivative, points=points)
    assert_allclose(found[0, 1], np.sqrt(np.trapezoid((f - g) ** 2, points)), rtol=1e-6)


def test_cross_validation_sees_through_noise():
    rng, points = np.random.default_rng(0), np.linspace(0, 6, 200)
    clean = np.outer(rng.normal(size=20), np.sin(points))
    truth = dissimilarity(clean, "curve", smoothing=0)
    noisy = clean + rng.normal(size=clean.shape)
    smoothed, raw = (dissimilarity(noisy, "curve", smoothing=s) - truth for s in ("gcv", 0))
    assert abs(smoothed).mean() < abs(raw).mean() / 3


@given(arrays(float, (2, 12), elements=st.floats(-5, 5)), st.floats(0, 3))
def test_epigraph_equals_the_search_over_all_pairs_of_points(curves, c):
    def reach(f, g):
        shifts = c * np.subtract.outer(np.arange(12), np.arange(12))
        return np.hypot(shifts, np.maximum(g - f[:, None], 0)).min(axis=1).max()

    found = dissimilarity(curves, "epigraph", c=c)[0, 1]
    assert found == pytest.approx(max(reach(*curves), reach(*curves[::-1])), abs=1e-9)


@pytest.mark.parametrize(
    ("X", "metric", "params", "cause"),
    [
        ([[1, -1], [1, 2]], "chi2", {}, "-1 at row 0, column 1"),
        ([[1, 1], [0, 0]], "hellinger", {}, "Row 1 is all zero"),
        ([[1, 0], [1, 2]], "kl", {"pseudocount": 0}, "infinite"),
        ([[1, 0], [1, 2]], "minkowski", {"p": 0}, "above 0"),
        ([[1, 0], [1, 2]], "cosine", {"p": 1}, "no parameters"),
        ([[1, 0], [1, 2]], "curve", {}, "at least 3"),
        ([[1, 0, 1], [1, 2, 1]], "curve", {"points": [1, 2, 2]}, "same point"),
        ([[1, 0], [1, 2]], "seuclidean", {"V": [1]}, "each of 2 columns"),
        ([[1, 0], [1, 2]], "mahalanobis", {"VI": np.eye(3)}, "VI has shape"),
        ([[1, 0], [1, 2]], "mahalanobis", {"VI": [[1, 0], [0, -1]]}, "negative eigenvalue"),
        ([[1, 0, 1], [1, 2, 1]], "haversine", {}, "two columns"),
        ([[1, 0], [1, 2]], "canberra", {"w": [1, 2]}, "got w"),
        ([[1, 0], [1, 2]], "nearness", {}, "Unknown metric"),
    ],
)
def test_what_a_metric_cannot_take_is_named(X, metric, params, cause):
    with pytest.raises(ValueError, match=cause):
        dissimilarity(X, metric, **params)


def test_a_matrix_too_large_for_memory_is_refused_with_the_estimate():
    with pytest.raises(ValueError, match=r"8,000\.0 GB"):
        dissimilarity(np.zeros((10**6, 1)))
