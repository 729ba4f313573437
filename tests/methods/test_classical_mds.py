import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist, pdist

from tests.measures import up_to_sign
from unbend import PCA, ClassicalMDS, UnbendWarning

pytestmark = pytest.mark.filterwarnings("ignore:The distances are not Euclidean")


def table(n_rows, seed=0):
    return np.random.default_rng(seed).normal(size=(n_rows, 5)) * [5, 3, 2, 1, 0.5]


def slow_spectrum(squares):
    centring = np.eye(len(squares)) - 1 / len(squares)
    return np.linalg.eigvalsh(-centring @ squares @ centring / 2)[::-1]


def test_equals_r(known_case):
    distances, expected = known_case[0], known_case[1]["classical"]
    with pytest.warns(UnbendWarning, match="no flat space"):
        model = ClassicalMDS(metric="precomputed").fit(distances)
    points, largest = np.array(expected["points"]), expected["eigenvalues"][0]
    assert_allclose(model.spectrum_, expected["eigenvalues"], atol=1e-10 * largest)
    assert_allclose(model.goodness_of_fit_, expected["gof"])
    assert_allclose(up_to_sign(model.embedding_, points), points, atol=1e-8 * largest**0.5)


def test_cailliez_equals_r(known_case):
    distances, expected = known_case[0], known_case[1]["classical"]
    model = ClassicalMDS(metric="precomputed", correction="cailliez").fit(distances)
    eigenvalues = expected["cailliez_eigenvalues"]
    assert model.constant_ == pytest.approx(expected["cailliez_constant"], rel=1e-8)
    assert_allclose(model.spectrum_, eigenvalues, atol=1e-8 * eigenvalues[0])


@pytest.mark.parametrize("n_rows", [40, 400])
def test_corrections_are_the_least_that_work(n_rows):
    distances = cdist(X := table(n_rows), X, "cityblock")
    lingoes = ClassicalMDS(metric="precomputed", correction="lingoes").fit(distances)
    assert lingoes.constant_ == pytest.approx(-slow_spectrum(distances**2)[-1])

    constant = ClassicalMDS(metric="precomputed", correction="cailliez").fit(distances).constant_
    enough, short = (
        slow_spectrum((distances + c * (distances > 0)) ** 2) for c in (constant, 0.999 * constant)
    )
    assert enough[-1] / enough[0] > -1e-9 > short[-1] / short[0]


@given(st.integers(6, 60), st.integers(0, 99), st.sampled_from([1e-20, 1, 1e20]))
@pytest.mark.filterwarnings("error")
def test_equals_pca_on_euclidean_distances(n_rows, seed, unit):
    X, new = table(n_rows, seed) * unit, table(4, seed + 1) * unit
    pca = PCA(3).fit(X)
    from_rows = ClassicalMDS(3).fit(X)
    from_distances = ClassicalMDS(3, metric="precomputed").fit(cdist(X, X))
    assert_allclose(from_rows.embedding_, pca.embedding_, atol=1e-8 * unit)
    assert_allclose(from_distances.spectrum_, from_rows.spectrum_, atol=1e-8 * unit**2)
    ours = np.vstack([from_distances.embedding_, from_distances.transform(cdist(new, X))])
    theirs = pca.transform(np.vstack([X, new]))
    assert_allclose(up_to_sign(ours, theirs), theirs, atol=1e-7 * unit)


def test_a_large_matrix_gives_both_ends_of_its_spectrum():
    distances = cdist(X := table(1501), X, "cityblock")
    spectrum = slow_spectrum(distances**2)
    model = ClassicalMDS(metric="precomputed").fit(distances)
    assert_allclose(model.spectrum_, spectrum[[0, 1, -1]], rtol=1e-5)
    assert model.goodness_of_fit_[1] == pytest.approx(
        spectrum[:2].sum() / spectrum[spectrum > 0].sum(), abs=0.03
    )


def test_landmarks_keep_flat_data_exactly():
    X = table(500)[:, :2]
    assert_allclose(pdist(ClassicalMDS(n_landmarks=20).fit_transform(X)), pdist(X), atol=1e-8)
    with pytest.raises(ValueError, match="n_landmarks=3 or more"):
        ClassicalMDS(n_landmarks=2).fit(X)


def test_many_rows_switch_to_landmarks_with_a_notice():
    X = table(10_001)
    with pytest.warns(UnbendWarning, match="1,000 landmarks"):
        Y = ClassicalMDS(metric="manhattan").fit_transform(X)
    exact = ClassicalMDS(metric="manhattan").fit_transform(X[:1200])
    assert np.corrcoef(pdist(Y[:1200]), pdist(exact))[0, 1] > 0.99


def test_all_pairs_of_too_many_rows_are_refused_with_the_estimate():
    with pytest.raises(ValueError, match=r"8,000\.0 GB"):
        ClassicalMDS(metric="manhattan", n_landmarks=None).fit(table(10**6))


def test_a_new_row_is_placed_by_the_distances_that_it_has():
    X, new = table(60)[:, :2], table(5, 1)[:, :2]
    model, distances = ClassicalMDS(metric="precomputed").fit(cdist(X, X)), cdist(new, X)
    complete = model.transform(distances)
    distances[:, ::2] = np.nan
    assert_allclose(model.transform(distances), complete, atol=1e-8)
