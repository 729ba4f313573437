import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from scipy.special import rel_entr, softmax
from sklearn.manifold import trustworthiness
from sklearn.manifold._utils import _binary_search_perplexity

from unbend import SNE

both_forms = pytest.mark.parametrize("symmetric", [False, True])


def slow_divergence(X, Y, symmetric):
    p = _binary_search_perplexity(cdist(X, X, "sqeuclidean").astype(np.float32), 10, 0)
    scores = np.where(np.eye(len(Y)), -np.inf, -cdist(Y, Y, "sqeuclidean"))
    if symmetric:
        return rel_entr((p + p.T) / (2 * len(p)), softmax(scores)).sum()
    return rel_entr(p, softmax(scores, axis=1)).sum() / len(p)


@both_forms
def test_the_map_is_a_minimum_of_the_divergence_that_it_reports(symmetric):
    X = np.random.default_rng(0).normal(size=(31, 5))  # every row is every other's neighbour
    model = SNE(perplexity=10, symmetric=symmetric).fit(X)
    Y = model.embedding_
    assert model.kl_divergence_ == pytest.approx(slow_divergence(X, Y, symmetric), abs=1e-3)
    slope = approx_fprime(Y.ravel(), lambda y: slow_divergence(X, y.reshape(Y.shape), symmetric))
    assert_allclose(slope, 0, atol=5e-4)


@both_forms
def test_digits_are_trustworthy(symmetric, digits):
    X, _ = digits
    assert trustworthiness(X, SNE(symmetric=symmetric).fit_transform(X), n_neighbors=10) >= 0.95


def test_too_many_rows_are_refused():
    with pytest.raises(ValueError, match=r"at most 30,000.*TSNE"):
        SNE().fit(np.arange(30_001.0)[:, None])
