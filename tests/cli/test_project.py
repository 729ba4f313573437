"""`--model`, `unbend project` and `--reference`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist

import unbend
from tests.cli.results import axes, coordinates, refusal
from unbend.methods.catalogue import METHODS

pytestmark = pytest.mark.filterwarnings("ignore::unbend.core.errors.UnbendWarning")

FEATURES = ["height", "mass", "acidity"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.slow
def test_new_rows_are_matched_by_name_and_the_odd_one_is_flagged(run, plants, method):
    fitted = coordinates(
        run("map", "plants.csv", "-m", method, "--transform", "log:mass", "--model", "m")
    )
    new = plants[:5].assign(note="x", count=3)
    new.loc[4, "mass"] = 90_000
    new.iloc[:, ::-1].to_csv("new.csv", index=False, sep=";", decimal=",")
    result = run("project", "m", "new.csv", "--plot", "new.svg")
    placed = coordinates(result)
    assert_array_equal(axes(placed)[:4], axes(fitted)[:4])
    assert (list(placed.tag), list(placed.novelty)) == (list(new.tag), [0, 0, 0, 0, 100])
    assert ("cell" in placed) == ("cell" in fitted)
    assert "1 of 5 rows are above 99" in result.stderr
    assert "Ringed" in Path("new.svg").read_text()
    assert_allclose(unbend.load("m").transform(new), axes(placed), rtol=1e-6, atol=1e-9)


def test_one_row_with_a_gap_and_one_with_nothing(run, plants):
    run("map", "plants.csv", "-m", "pca", "--model", "m")
    Path("new.csv").write_text("tag,height,mass,acidity\nq,11,,3\nr,,,\n")
    placed = coordinates(run("project", "m", "new.csv", "--color", "height", "--plot", "a.png"))
    expected = unbend.load("m").transform(
        pd.DataFrame([[11, plants.mass.mean(), 3]], columns=FEATURES)
    )
    assert_allclose(axes(placed), [expected[0], [np.nan] * 2])
    assert list(placed) == ["tag", "axis_1", "axis_2", "n_observed", "novelty"]


@pytest.mark.parametrize(
    ("text", "args", "cause"),
    [
        ("tag,height,acidity\nq,1,2\n", [], "lack 1 column that the map was fitted on: 'mass'"),
        ("tag,height,mass,acidity\nq,1,heavy,2\n", [], "'mass' has 'heavy' on line 2"),
        ("tag,height,mass,acidity\nq,1,2,2\n", ["-o", "m"], "would be overwritten"),
    ],
)
def test_bad_new_rows_are_named(run, plants, text, args, cause):
    run("map", "plants.csv", "-m", "pca", "--model", "m")
    Path("new.csv").write_text(text)
    assert cause in refusal(run("project", "m", "new.csv", *args))


@pytest.mark.parametrize("has_names", [True, False])
def test_an_estimator_that_python_saved_takes_a_file(run, plants, has_names):
    X = plants[FEATURES] if has_names else plants[FEATURES].to_numpy()
    unbend.save(model := unbend.PCA().fit(X), "m")
    placed = coordinates(run("project", "m", "plants.csv"))
    assert_allclose(axes(placed), model.embedding_, atol=1e-9)
    assert list(placed.tag) == list(plants.tag)


@pytest.fixture
def towns(plants):
    points = plants[["height", "acidity"]].to_numpy() * [1, 5]
    return points, pd.DataFrame(cdist(points, points), plants.tag, plants.tag.to_numpy())


def test_new_rows_can_be_distances_to_the_fitted_ones(run, towns):
    points, distances = towns
    distances.iloc[:35, :35].to_csv("old.csv")
    distances.iloc[35:, ::-1].to_csv("new.csv")
    fitted = coordinates(run("map", "old.csv", "-m", "cmds", "--model", "m"))
    placed = coordinates(run("project", "m", "new.csv", "--plot", "map.svg"))
    assert Path("map.svg").read_text().count("#666666") >= 35  # the fitted rows' names are grey
    assert_allclose(pdist(np.vstack([axes(fitted), axes(placed)])), pdist(points), atol=1e-6)


def test_a_new_node_lands_by_its_friends_and_a_stranger_nowhere(run, plants):
    Path("old.csv").write_text("from,to\n" + "".join(f"n{i},n{i + 1}\n" for i in range(9)))
    Path("new.csv").write_text("from,to\nx,n9\np,q\n")
    line = axes(coordinates(run("map", "old.csv", "-m", "cmds", "--dims", 1, "--model", "m")))
    placed = coordinates(run("project", "m", "new.csv"))
    assert list(placed.node) == ["x", "n9", "p", "q"]
    assert_allclose(placed.axis_1, [*2 * line[9] - line[8], *line[9], np.nan, np.nan])


@pytest.mark.parametrize("method", ["umap", "pca", "som"])
def test_a_refit_keeps_the_settings_and_the_orientation(run, plants, blobs, method):
    frame = (
        pd.DataFrame(np.exp(blobs[0]))
        .add_prefix("x")
        .assign(group=blobs[1], noise=np.arange(240) ** 2)
    )
    frame[:180].to_csv("old.csv", index=False)
    frame.iloc[::-1, ::-1].to_csv("new.csv", index=False)
    settings = ["-m", method, "--transform", "log", "--color", "group", "--exclude", "noise"]
    old = axes(coordinates(run("map", "old.csv", *settings, "--model", "m")))
    result = run(
        "map", "new.csv", "--reference", "m", "--seed", 5, "--model", "m2", "--plot", "m.png"
    )
    new = axes(coordinates(result))
    assert np.median(np.linalg.norm(new[::-1][:180] - old, axis=1)) < 0.2 * np.median(pdist(old))
    assert "6 features" in result.stderr
    assert "Transform: log" in result.stderr
    assert_array_equal(axes(coordinates(run("project", "m2", "new.csv"))), new)


def test_a_matrix_follows_its_reference_by_row_name(run, towns):
    towns[1].iloc[:30, :30].to_csv("old.csv")
    towns[1].iloc[:9:-1, :9:-1].to_csv("new.csv")
    old = coordinates(run("map", "old.csv", "--model", "m")).set_index("tag")
    new = coordinates(run("map", "new.csv", "--reference", "m")).set_index("tag")
    shared = old.index[10:]
    assert_allclose(new.loc[shared], old.loc[shared], atol=1e-2)
    assert "same kind" in refusal(run("map", "plants.csv", "--reference", "m", "--kind", "table"))


@pytest.mark.parametrize("kept", [np.tril, np.triu])
def test_a_triangle_of_fitted_and_new_rows_is_mirrored(run, towns, kept):
    points, distances = towns
    distances.iloc[:35, :35].to_csv("old.csv")
    distances.where(kept(np.ones((40, 40), bool))).to_csv("new.csv")
    run("map", "old.csv", "-m", "cmds", "--model", "m")
    placed = coordinates(run("project", "m", "new.csv"))
    assert_allclose(pdist(axes(placed)), pdist(points), atol=1e-6)


def test_new_edges_need_the_fitted_columns(run, plants):
    Path("old.csv").write_text("from,to,km\na,b,1\nb,c,2\nc,d,4\n")
    line = coordinates(run("map", "old.csv", "-m", "cmds", "--dims", 1, "--model", "m")).axis_1
    Path("new.csv").write_text("from,to,toll,KM\nx,d,9,3\n")
    assert abs(coordinates(run("project", "m", "new.csv")).axis_1[0] - line[0]) == pytest.approx(10)
    Path("new.csv").write_text("from,to,year\nx,d,2026\n")
    assert "had the columns from, to, km" in refusal(run("project", "m", "new.csv"))


def test_another_programs_spellings_match_the_fitted_ones(run, plants):
    frame = plants.assign(wet=plants.height > 10).rename(columns={"mass": "1"})
    frame.to_parquet("old.parquet")
    args = ["-m", "cmds", "--metric", "gower", "--columns", "height,1,soil,wet", "--model", "m"]
    fitted = coordinates(run("map", "old.parquet", *args))
    frame.loc[0, "soil"] = "peat"
    frame = frame.assign(soil=frame.soil.str.upper(), wet=frame.wet.astype(str).str.upper())
    frame.rename(columns={"1": "1.0"}).to_csv("new.csv", index=False)
    result = run("project", "m", "new.csv")
    assert_array_equal(axes(coordinates(result))[1:], axes(fitted)[1:])
    assert "PEAT matched none" in result.stderr


def test_one_bare_line_of_numbers_is_placed(run, plants):
    fitted = coordinates(run("map", "plants.csv", "-m", "pca", "--model", "m"))
    plants[FEATURES][:1].to_csv("new.csv", index=False, header=False)
    assert_array_equal(axes(coordinates(run("project", "m", "new.csv"))), axes(fitted)[:1])
