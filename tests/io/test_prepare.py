import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import shortest_path
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import unbend

pytestmark = pytest.mark.filterwarnings("ignore::unbend.core.errors.UnbendWarning")


@pytest.fixture
def people():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.lognormal([0.5, 10], [0.1, 1], (30, 2)), columns=["height", "income"])
    frame.loc[3, "income"] = np.nan
    extra = {"person_id": rng.permutation(900)[:30], "town": ["Lyon", "Nice", "Metz"] * 10}
    return frame.assign(**extra).set_axis(np.arange(100, 130))


def test_new_rows_get_the_fitted_transform_mean_and_scale(people):
    old, new = people[:20], people[20:].copy()
    new.loc[125, "height"] = np.nan
    logged = [f[["height", "income"]].assign(income=np.log(f.income)) for f in (old, new)]
    filled = logged[0].fillna(logged[0].mean())
    expected = (logged[1].fillna(filled.mean()) - filled.mean()) / filled.std(ddof=0)
    preparer = unbend.prepare(old, transform="log:income")
    shuffled = new[["town", "income", "height"]].rename(columns=str.upper).assign(extra=1.0)
    pd.testing.assert_frame_equal(preparer.transform(shuffled), expected)
    assert "Scale: standard" in preparer.notes_[-1]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda frame: frame.drop(columns="income"), "lack 1 column .*'income'"),
        (lambda frame: frame.assign(income=0.0), "'income' holds 0, and log.*row 1"),
        (lambda frame: frame.assign(height="tall"), "'height' has 'tall' on row 1"),
        (lambda frame: frame.assign(height=np.inf), "'height' is infinite on row 1"),
        (lambda frame: frame[["height"]].to_numpy(), "fitted on 2 columns"),
    ],
)
def test_unusable_new_rows_are_named(people, spoil, cause):
    with pytest.raises(ValueError, match=cause):
        unbend.prepare(people, transform="log").transform(spoil(people))


def test_counts_with_zeros_get_one_added():
    counts = pd.DataFrame({"a": [0, 3, 8], "b": [1, 5, 9], "c": [4, 9, 1]})
    with pytest.warns(unbend.UnbendWarning, match=r"log\(1 \+ x\), as there are zeros in a"):
        preparer = unbend.prepare(counts, transform=["log", "sqrt:c"], scale="none")
    assert_allclose(preparer.transform(counts), np.log1p(counts).assign(c=[2, 3, 1]))


def test_text_keeps_its_fitted_categories(people):
    preparer = unbend.prepare(people, columns=["height", "town"], scale="none")
    with pytest.warns(unbend.UnbendWarning, match="Oslo matched none"):
        values = preparer.transform(people[:2].assign(town=["Nice", "Oslo"]))
    assert list(values) == list(preparer.get_feature_names_out())
    assert values.filter(like="town").to_dict("list") == {
        "town=Lyon": [0, 0],
        "town=Metz": [0, 0],
        "town=Nice": [1, 0],
    }


def test_gower_is_handed_text_and_missing_values(people):
    model = make_pipeline(unbend.prepare(people, metric="gower"), unbend.MDS(metric="gower"))
    expected = unbend.MDS(metric="gower").fit_transform(people.drop(columns="person_id"))
    assert_allclose(model.fit_transform(people), expected)


def test_it_is_refitted_in_cross_validation(blobs):
    frame = pd.DataFrame(blobs[0] * [1, 1e3, 1, 1, 1e-3, 1]).add_prefix("x").assign(group=blobs[1])
    steps = unbend.prepare(frame, color="group"), unbend.PCA(), LogisticRegression()
    assert cross_val_score(make_pipeline(*steps), frame, frame.group).mean() > 0.9
    assert "group" not in steps[0].features_


def test_a_polars_frame_and_an_array_are_taken(people):
    pl = pytest.importorskip("polars")
    expected = unbend.prepare(people).transform(people).to_numpy()
    for X in pl.from_pandas(people), people[["height", "income"]].to_numpy():
        assert_array_equal(unbend.prepare(X).transform(X), expected)


@pytest.mark.parametrize("rule", ["inverse", "exp", "subtract"])
def test_new_similarities_become_distances_by_the_fitted_rule(rule):
    values = np.random.default_rng(0).uniform(1, 9, (8, 8))
    names = list("abcdefgh")
    frame = pd.DataFrame(values + values.T, names, names)
    old = frame.iloc[:6, :6]
    preparer = unbend.prepare(old, similarity=rule)
    assert_allclose(preparer.transform(old), unbend.from_similarity(old, rule))
    scale = old.to_numpy()[np.triu_indices(6, 1)].mean()
    new = frame.iloc[6:, :6]
    expected = {"inverse": 1 / new, "exp": np.exp(-new / scale), "subtract": 20 - new}[rule]
    assert_allclose(preparer.transform(frame.iloc[6:, ::-1]), expected)


def test_new_nodes_are_reached_through_their_links():
    columns = ["source", "target", "weight"]
    old = pd.DataFrame([["a", "b", 1], ["b", "c", 2], ["c", "d", 4]], columns=columns)
    new = pd.DataFrame([["x", "a", 5], ["y", "x", 2], ["y", "d", 0.25]], columns=columns)
    lengths = np.zeros((6, 6))
    for source, target, weight in pd.concat([old, new]).itertuples(index=False):
        lengths["abcdxy".index(source), "abcdxy".index(target)] = 1 / weight
    distances = unbend.prepare(old).transform(new)
    assert (list(distances.index), list(distances)) == (list("xayd"), list("abcd"))
    assert_allclose(distances, shortest_path(lengths, directed=False)[[4, 0, 5, 3], :4])


def test_a_part_of_the_rows_is_read_as_the_whole_was(people):
    frame = people.reset_index(names="n")
    assert unbend.prepare(frame).fit(frame[::3]).features_ == ["height", "income"]


def test_columns_may_be_numbered_sparse_or_boolean():
    frame = pd.DataFrame(
        {0: [9, 4, 7], 1: pd.arrays.SparseArray([0.0, 2, 0]), 2: [True, False, True]}
    )
    assert unbend.prepare(frame, id=0).features_ == ["1"]
    values = unbend.prepare(frame, columns=[1, 2], scale="none").transform(frame)
    assert_array_equal(values, [[0, 1], [2, 0], [0, 1]])


def test_distances_are_not_mapped_as_features_by_mistake():
    trains = unbend.datasets.trains()
    with pytest.raises(ValueError, match="metric='precomputed'"):
        make_pipeline(unbend.prepare(trains), unbend.ClassicalMDS()).fit(trains)
