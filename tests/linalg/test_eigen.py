import numpy as np

from unbend.linalg.eigensolver import krylov_eigenpairs


def test_products_that_round_coarsely_end_the_search_at_what_they_allow():
    rng = np.random.default_rng(0)
    spectrum, calls = 0.5 ** np.arange(1000), []

    def multiply(block):
        calls.append(block.shape)
        return spectrum[:, None] * block + 1e-8 * rng.standard_normal(block.shape)

    values, vectors = krylov_eigenpairs(multiply, 1000, 2, tolerance=1e-12)
    assert len(calls) < 30
    np.testing.assert_allclose(values[:2], spectrum[:2], atol=1e-6)
    np.testing.assert_allclose(abs(vectors[:, :2]), np.eye(1000, 2), atol=1e-5)
