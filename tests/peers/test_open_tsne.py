"""A script for openTSNE runs here."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError

from tests.measures import label_agreement
from tests.peers.signatures import OPEN_TSNE
from unbend import PCA, TSNE


def test_their_defaults_are_taken_together():
    ours = TSNE(max_iter=750, n_jobs=1, random_state=None)
    assert TSNE(**OPEN_TSNE).get_params() == ours.get_params()


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ({"initialization": "spectral"}, {"init": "spectral"}),
        ({"early_exaggeration_iter": 100}, {"max_iter": 600}),
        ({"early_exaggeration_iter": 100, "n_iter": 300}, {"max_iter": 400}),
        ({"early_exaggeration_iter": 100, "max_iter": 300}, {"max_iter": 300}),
        ({"early_exaggeration_iter": 0, "n_iter": 50}, {"max_iter": 50, "early_exaggeration": 1}),
        ({"exaggeration": 1.0, "dof": np.int64(1)}, {}),
    ],
)
def test_their_spellings_become_ours(theirs, ours):
    assert TSNE(**theirs).get_params() == TSNE(**ours).get_params()
    assert TSNE().set_params(**theirs).get_params() == TSNE(**ours).get_params()


@pytest.mark.parametrize(
    "keyword",
    [{"exaggeration": 4}, {"dof": 0.5}, {"callbacks": [print]}, {"perplexity": [30, 300]}],
)
def test_what_we_lack_is_refused_by_name(blobs, keyword):
    with pytest.raises(ValueError, match=next(iter(keyword))):
        TSNE(**keyword).fit(blobs[0])


def test_what_fit_returns_reads_as_the_map_and_places_rows(blobs):
    X, labels = blobs
    embedding = TSNE(2, 20, initialization="random").fit(X[:200])
    assert embedding.shape == (200, 2)
    assert_array_equal(embedding[:, 1], embedding.embedding_[:, 1])
    assert_array_equal(embedding.T[1], embedding[:, 1])
    assert embedding.kl_divergence == embedding.kl_divergence_
    assert label_agreement(np.vstack([embedding, embedding.transform(X[200:])]), labels) > 0.9


def test_before_the_fit_it_is_no_array():
    assert np.array([TSNE(), PCA()]).shape == (2,)
    with pytest.raises(NotFittedError):
        TSNE()[:, 0]
