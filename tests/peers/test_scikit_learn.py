"""A script for scikit-learn means here what it means there."""

import inspect
from unittest.mock import patch

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist, squareform
from sklearn import decomposition, manifold
from sklearn.base import clone
from sklearn.datasets import load_iris, make_s_curve
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier, KNeighborsTransformer
from sklearn.pipeline import Pipeline, make_pipeline
from threadpoolctl import threadpool_limits

import unbend
from tests.peers.signatures import SCIKIT_LEARN, defaults

pytestmark = pytest.mark.filterwarnings(
    "ignore::unbend.core.errors.UnbendWarning", "ignore::FutureWarning"
)


@pytest.fixture(scope="module")
def sheet():
    return make_s_curve(340, noise=0.02, random_state=0)[0]


@pytest.fixture(scope="module")
def table():
    """Four directions that stand out from noise."""
    rng = np.random.default_rng(0)
    return 5 + rng.normal(size=(120, 4)) @ rng.normal(size=(4, 10)) + rng.normal(size=(120, 10))


def assert_same_axes(ours, theirs, tolerance):
    signs = np.sign((ours * theirs).sum(axis=0))
    assert_allclose(ours * signs, theirs, atol=tolerance * np.abs(theirs).max())


@pytest.mark.parametrize("name", SCIKIT_LEARN)
def test_every_parameter_is_taken_alone_and_with_the_others(name, table):
    ours, theirs = getattr(unbend, name), defaults(SCIKIT_LEARN[name])
    for keyword, value in theirs.items():
        built, changed = ours(**{keyword: value}), ours().set_params(**{keyword: value})
        assert clone(built).get_params() == changed.get_params()
    assert np.isfinite(ours(**theirs).fit_transform(table)).all()


@pytest.mark.parametrize("name", SCIKIT_LEARN)
@pytest.mark.parametrize("method", ["__init__", "fit"])
def test_positional_arguments_keep_their_order(name, method):
    def positional(estimator):
        parameters = inspect.signature(getattr(estimator, method)).parameters.values()
        return [one.name for one in parameters if one.kind == one.POSITIONAL_OR_KEYWORD]

    theirs = positional(SCIKIT_LEARN[name])
    assert positional(getattr(unbend, name))[: len(theirs)] == theirs


@pytest.mark.parametrize(
    ("name", "theirs", "ours"),
    [
        ("TSNE", {"n_iter": 300, "square_distances": True}, {"max_iter": 300}),
        ("TSNE", {"n_iter": "deprecated", "max_iter": 300}, {"max_iter": 300}),
        ("MDS", {"metric": False}, {"loss": "nonmetric"}),
        ("MDS", {"metric_mds": np.False_}, {"loss": "nonmetric"}),
        ("MDS", {"metric": True, "dissimilarity": "precomputed"}, {"metric": "precomputed"}),
        ("Isomap", {"p": 2}, {}),
        ("Isomap", {"p": 1}, {"metric": "minkowski", "metric_params": {"p": 1}}),
        ("Isomap", {"p": 1, "metric": "cosine"}, {"metric": "cosine"}),
        ("Isomap", {"p": 1, "metric": "euclidean"}, {}),
    ],
)
def test_other_spellings_become_ours(name, theirs, ours):
    estimator = getattr(unbend, name)
    assert estimator(**theirs).get_params() == estimator(**ours).get_params()
    assert estimator().set_params(**theirs).get_params() == estimator(**ours).get_params()


def test_a_power_that_is_set_later_heeds_the_metric():
    assert unbend.Isomap(p=1).set_params(p=2).metric_params == {"p": 2}
    assert unbend.Isomap(metric="cosine").set_params(p=1).metric == "cosine"


@pytest.mark.parametrize(
    ("name", "keywords", "cause"),
    [
        ("TSNE", {"square_distances": "legacy"}, "square_distances='legacy' is not supported"),
        ("TSNE", {"n_iter": 300, "max_iter": 400}, "n_iter and max_iter disagree"),
        ("MDS", {"metric_mds": "no"}, "metric_mds must be True or False"),
        ("MDS", {"metric_mds": False, "loss": "sammon"}, "metric_mds and loss disagree"),
    ],
)
def test_what_cannot_be_done_is_named(name, keywords, cause):
    with pytest.raises(ValueError, match=cause):
        getattr(unbend, name)(**keywords)


@pytest.mark.parametrize(
    ("name", "grid"),
    [
        ("TSNE", {"n_iter": [1, 300], "angle": [0.3], "initialization": ["random"]}),
        ("MDS", {"metric_mds": [True, False], "eps": [1e-3], "n_init": [1]}),
        ("Isomap", {"p": [0.5, 2], "path_method": ["D"]}),
    ],
)
def test_a_grid_search_varies_their_keywords(blobs, name, grid):
    pipeline = Pipeline([("map", getattr(unbend, name)()), ("vote", KNeighborsClassifier())])
    grid = {f"map__{keyword}": values for keyword, values in grid.items()}
    search = GridSearchCV(pipeline, grid, scoring="neg_log_loss", cv=2, error_score="raise")
    assert len(set(search.fit(*blobs).cv_results_["mean_test_score"])) == 2


@pytest.mark.parametrize("n_components", [1, 3, 0.8, "mle", None])
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_pca_has_their_attributes_and_likelihood(table, n_components, form):
    ours = unbend.PCA(n_components, svd_solver="full", copy=False).fit(form(table[:100]))
    theirs = decomposition.PCA(n_components, svd_solver="full").fit(table[:100])
    for name in [name for name in vars(theirs) if name.endswith("_")]:
        assert_allclose(getattr(ours, name), getattr(theirs, name), err_msg=name)
    assert_allclose(ours.get_covariance(), theirs.get_covariance())
    assert_allclose(ours.get_precision(), theirs.get_precision())
    assert_allclose(ours.score_samples(form(table)), theirs.score_samples(table))
    assert_allclose(ours.score(form(table)), theirs.score(table))


def test_pca_of_a_wide_table_has_their_noise(table):
    ours, theirs = (kind(2).fit(table[:6]) for kind in (unbend.PCA, decomposition.PCA))
    assert_allclose(ours.noise_variance_, theirs.noise_variance_)
    with pytest.raises(ValueError, match="'mle' on 10 columns needs at least 10 rows"):
        unbend.PCA("mle").fit(table[:6])


def test_mle_finds_their_number_of_axes_where_the_evidence_is_close():
    rng, found = np.random.default_rng(0), set()
    for n_rows in range(12, 132, 2):
        X = rng.normal(size=(n_rows, 9)) * np.geomspace(1, rng.uniform(1, 8), 9)
        found.add(n_axes := unbend.PCA("mle").fit(X).n_components_)
        assert n_axes == decomposition.PCA("mle").fit(X).n_components_
    assert len(found) > 5


def test_rows_in_a_flat_have_its_dimension_and_no_density(table):
    X = table[:, :3] @ table[:3]
    model = unbend.PCA("mle").fit(X)
    assert model.n_components_ == 3
    with pytest.raises(ValueError, match="no density"):
        model.score(X)


@pytest.mark.parametrize(
    "keywords",
    [
        {"n_neighbors": 10},
        {"n_neighbors": 10, "p": 1, "eigen_solver": "dense"},
        {"n_neighbors": 10, "metric": "minkowski", "p": 3},
        {"n_neighbors": 10, "metric": "cityblock", "n_components": 3},
        {"n_neighbors": None, "radius": 0.7},
    ],
)
def test_isomap_gives_their_map_and_paths(sheet, keywords):
    ours, theirs = (kind(**keywords).fit(sheet[:300]) for kind in (unbend.Isomap, manifold.Isomap))
    assert_same_axes(ours.transform(sheet), theirs.transform(sheet), 1e-4)
    assert_allclose(ours.dist_matrix_, theirs.dist_matrix_, rtol=1e-4)
    assert_allclose(ours.reconstruction_error(), theirs.reconstruction_error(), rtol=1e-4)
    assert_allclose(ours.eigenvalues_, theirs.kernel_pca_.eigenvalues_, rtol=1e-4)


def test_isomap_has_them_with_landmarks_and_duplicates(sheet):
    exact, rows = unbend.Isomap(10).fit(sheet), np.r_[0, 0:340, 7]
    model = unbend.Isomap(10, n_landmarks=100).fit(sheet[rows])
    assert_allclose(model.dist_matrix_, exact.dist_matrix_[rows][:, rows], rtol=1e-5, atol=1e-9)
    assert_allclose(model.reconstruction_error(), exact.reconstruction_error(), rtol=0.2)


@pytest.mark.parametrize(
    ("model", "work"),
    [
        (unbend.Isomap(10, n_landmarks=20), "unbend.estimators.isomap.all_paths"),
        (unbend.MDS(n_init=1), "unbend.metrics.landmarks.square_matrix"),
    ],
)
def test_showing_a_model_in_a_notebook_computes_no_matrix(sheet, model, work):
    model = clone(model).fit(sheet)
    with patch(work) as computing:
        assert type(model).__name__ in model._repr_html_()
    computing.assert_not_called()


@pytest.mark.parametrize("method", ["standard", "modified", "ltsa"])
def test_lle_gives_their_map(sheet, method):
    keywords = {"n_neighbors": 12, "method": method, "reg": 0.002, "eigen_solver": "dense"}
    ours = unbend.LocallyLinearEmbedding(**keywords).fit_transform(sheet)
    theirs = manifold.LocallyLinearEmbedding(**keywords).fit_transform(sheet)
    assert procrustes(ours, theirs)[2] < 0.01


@pytest.mark.skipif("ClassicalMDS" not in SCIKIT_LEARN, reason="needs scikit-learn 1.8")
@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "seuclidean", "canberra"])
def test_classical_mds_gives_their_map(table, metric):
    ours = unbend.ClassicalMDS(3, metric=metric).fit(table)
    theirs = manifold.ClassicalMDS(3, metric=metric).fit(table)
    assert_same_axes(ours.embedding_, theirs.embedding_, 1e-8)
    assert_allclose(ours.eigenvalues_, theirs.eigenvalues_)


@pytest.mark.skipif("metric_mds" not in defaults(manifold.MDS), reason="needs scikit-learn 1.8")
@pytest.mark.parametrize("is_metric", [True, False])
@pytest.mark.parametrize("normalized", [True, False, "auto"])
def test_mds_reports_their_stress(sheet, is_metric, normalized):
    keywords = {"metric_mds": is_metric, "normalized_stress": normalized, "eps": 1e-9}
    ours, theirs = (
        kind(n_init=1, init="classical_mds", **keywords).fit(50 * sheet[:60])
        for kind in (unbend.MDS, manifold.MDS)
    )
    assert_allclose(ours.stress_, theirs.stress_, rtol=0.01)
    assert_allclose(ours.stress_per_row_.sum(), ours.stress_)
    assert_allclose(ours.dissimilarity_matrix_, theirs.dissimilarity_matrix_)


@pytest.mark.parametrize("is_metric", [True, False])
def test_mds_takes_its_start_in_fit(table, is_metric):
    distances, start = squareform(pdist(table)), table[:, :2]
    model = unbend.MDS(metric=is_metric, dissimilarity="precomputed", max_iter=3)
    started = model.fit_transform(distances, init=start)
    assert not np.allclose(started, model.fit_transform(distances))
    assert_array_equal(started, model.set_params(init=start).fit_transform(distances))
    assert not hasattr(model, "dissimilarity_matrix_")


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
@threadpool_limits.wrap(1, "openmp")  # on a busy machine their threads wait for each other
def test_tsne_reaches_their_divergence(table, metric):
    keywords = {"perplexity": 10, "metric": metric, "learning_rate": 50, "max_iter": 750}
    ours, theirs = (kind(**keywords).fit(table) for kind in (unbend.TSNE, manifold.TSNE))
    assert ours.learning_rate_ == theirs.learning_rate_
    assert ours.kl_divergence_ < 1.05 * theirs.kl_divergence_
    # The two may end in different minima. With steps too small to move it, they score our map.
    theirs.set_params(init=ours.embedding_.astype("f4"), learning_rate=1e-9).fit(table)
    assert_allclose(ours.kl_divergence_, theirs.kl_divergence_, rtol=0.03)


def test_the_automatic_learning_rate_is_that_of_the_first_step():
    X = load_iris().data
    automatic = unbend.TSNE(max_iter=1).fit(X)
    given = unbend.TSNE(max_iter=1, learning_rate=automatic.learning_rate_).fit(X)
    assert_allclose(given.embedding_, automatic.embedding_, rtol=1e-5)


@pytest.mark.parametrize("model", [unbend.Isomap(10), unbend.TSNE(perplexity=10, init="random")])
def test_a_graph_from_their_neighbors_transformer_is_taken(sheet, model):
    mapping = clone(model).set_params(metric="precomputed")
    pipeline = make_pipeline(KNeighborsTransformer(n_neighbors=31), mapping).fit(sheet[:300])
    assert manifold.trustworthiness(sheet, pipeline.transform(sheet)) > 0.98
