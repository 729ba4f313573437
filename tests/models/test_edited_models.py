"""What a program does to a fitted estimator, or adds in a subclass, is stored with it."""

import pickle
import threading

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.utils._param_validation import InvalidParameterError

import unbend
from tests.models.cases import FOLDER, rows

pytestmark = pytest.mark.filterwarnings("ignore::unbend.UnbendWarning")

X = rows(40)


@pytest.fixture(params=["pickle", "file"])
def restored(request, tmp_path):
    def through_a_file(model):
        unbend.save(model, tmp_path / "model")
        return unbend.load(tmp_path / "model")

    return through_a_file if request.param == "file" else lambda m: pickle.loads(pickle.dumps(m))


@pytest.mark.parametrize("edit", [lambda Y: 2 * Y, lambda Y: Y[:0], lambda Y: None, pd.DataFrame])
@pytest.mark.parametrize("is_aligned", [False, True])
def test_a_replaced_embedding_is_kept(restored, edit, is_aligned):
    model = unbend.PCA().fit_like(unbend.Isomap().fit(X), X) if is_aligned else unbend.PCA().fit(X)
    model.embedding_ = edit(model.embedding_)
    again = restored(model)
    assert_array_equal(again.embedding_, model.embedding_)
    assert_array_equal(again.transform(X + 1), model.transform(X + 1))


def test_renamed_features_and_an_invalid_parameter_are_kept(restored):
    model = unbend.PCA().fit(pd.DataFrame(X, columns=list("abcd"))).set_params(n_components=-1)
    model.feature_names_in_ = np.array(list("ABCD"), object)
    again = restored(model)
    assert (list(again.feature_names_in_), again.n_components) == (list("ABCD"), -1)
    with pytest.raises(InvalidParameterError, match="'n_components' parameter of PCA"):
        again.fit(X)


def test_a_deleted_graph_is_not_stored(restored):
    model = unbend.UMAP().fit(X)
    whole = len(pickle.dumps(model))
    del model.graph_
    assert not hasattr(restored(model), "graph_")
    assert len(pickle.dumps(model)) < whole / 2 + 2000


class WithALock(unbend.PCA):
    def fit(self, X, y=None):
        super().fit(X)
        self.lock, self._fitted, self._settings = threading.Lock(), True, {}
        return self

    def __getstate__(self):
        return {k: v for k, v in super().__getstate__().items() if k != "lock"}


class ByItsDict(unbend.PCA):
    def __getstate__(self):
        return vars(self).copy()


class RestoringItself(unbend.PCA):
    def __setstate__(self, state):
        vars(self).update(state)


@pytest.mark.parametrize("kind", [WithALock, ByItsDict, RestoringItself])
def test_a_subclass_may_shape_its_own_pickle(kind):
    again = pickle.loads(pickle.dumps(kind().fit(X)))
    assert type(again) is kind
    assert_array_equal(again.transform(X), unbend.PCA().fit_transform(X))


def test_a_subclass_that_restores_itself_opens_from_format_1():
    class AsTheSubclass(pickle.Unpickler):
        def find_class(self, module, name):
            return RestoringItself if name == "PCA" else super().find_class(module, name)

    with (path := FOLDER / "version_1" / "pca.pickle").open("rb") as file:
        model = AsTheSubclass(file).load()
    assert_array_equal(model.transform(X), pickle.loads(path.read_bytes()).transform(X))
