"""Distances, similarities, networks, curves and categories on the command line."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform

import unbend
from tests.cli.results import axes, coordinates, refusal
from unbend.datasets import EXAMPLES
from unbend.metrics.catalogue import METRICS

pytestmark = pytest.mark.filterwarnings("ignore::unbend.core.errors.UnbendWarning")


@pytest.fixture
def distances(plants):
    flat = plants[["height", "acidity"]]
    return pd.DataFrame(squareform(pdist(flat)), plants.tag, plants.tag.to_numpy())


def lower_triangle(frame, fill):
    return frame.where(np.tri(len(frame), k=-1, dtype=bool), fill)


@pytest.mark.parametrize(
    ("arrange", "args"),
    [
        (lambda frame: frame, []),
        (lambda frame: frame.iloc[:, ::-1], []),
        (lambda frame: frame.set_axis(range(40, 0, -1)).set_axis(range(40, 0, -1), axis=1), []),
        (lambda frame: lower_triangle(frame, np.nan), []),
        (lambda frame: lower_triangle(frame, 0), ["--kind", "distances"]),
        (lambda frame: frame.add_prefix("to "), ["--metric", "precomputed"]),
        (lambda frame: 20 - frame, ["-m", "cmds"]),
    ],
)
def test_a_flat_matrix_comes_back_exactly(run_map, distances, arrange, args):
    arrange(distances).to_csv("matrix.csv")
    frame = coordinates(run_map("matrix.csv", *args))
    assert_allclose(pdist(axes(frame)), squareform(distances), atol=1e-3)


@pytest.mark.parametrize("has_names", [True, False])
def test_a_separator_at_the_end_of_each_line_changes_nothing(run_map, distances, has_names):
    text = distances.to_csv(header=has_names, index=has_names, lineterminator=",\n")
    Path("matrix.csv").write_text(text)
    frame = coordinates(run_map("matrix.csv"))
    assert_allclose(pdist(axes(frame)), squareform(distances), atol=1e-3)


def test_a_matrix_with_one_row_too_many_is_not_taken_for_a_table(run_map, distances):
    named = distances.rename(index="plant {}".format, columns="plant {}".format)
    named.loc["Total"] = named.sum()
    named.to_csv("matrix.csv")
    assert "except for Total" in refusal(run_map("matrix.csv"))
    assert "40 features" in run_map("matrix.csv", "--kind", "table", "-m", "pca").stderr


def test_an_unnamed_symmetric_array_is_a_matrix(run_map, distances):
    np.save("matrix.npy", distances)
    assert "Read distances" in run_map("matrix.npy").stderr
    assert "40 features" in run_map("matrix.npy", "--kind", "table", "-m", "pca").stderr


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda frame: frame + np.triu(frame), "two directions differ"),
        (lambda frame: frame.where(frame < 0.5, 0), "many pairs are at zero"),
        (lambda frame: -frame, "negative"),
        (lambda frame: frame + 1, "diagonal"),
    ],
)
def test_a_doubtful_matrix_is_asked_about(run_map, distances, spoil, cause):
    spoil(distances).to_csv("matrix.csv")
    message = refusal(run_map("matrix.csv"))
    assert cause in message
    assert "--kind similarities" in message


def test_similarities_given_as_distances_name_the_option_and_the_row(run_map, distances):
    np.exp(-distances).to_csv("matrix.csv")
    message = refusal(run_map("matrix.csv", "--kind", "distances"))
    assert "--kind similarities" in message
    assert "'007' on line 2" in message


@pytest.mark.parametrize(
    ("text", "args"),
    [
        ("Source,Target,Weight\n01,NA,1\nNA,c,0.25\n,,\nc,NA,0.25\n", []),
        ("n,to,from\n1,NA,01\n2,c,NA\n", []),
        ("a,b,note,count\n01,NA,x,1\nNA,c,y,2\n", ["--kind", "edges"]),
        ("a,b,x,y\n01,NA,5,1\nNA,c,5,2\n", ["--kind", "edges", "--columns", "a,b,y"]),
    ],
)
def test_unlinked_nodes_are_joined_by_paths(run_map, plants, text, args):
    Path("edges.csv").write_text(text)
    frame = coordinates(run_map("edges.csv", "--plot", "map.svg", *args))
    last = 2 if "0.25" in text else 0.5
    assert list(frame.node) == ["01", "NA", "c"]
    assert_allclose(pdist(axes(frame)), [1, 1 + last, last], atol=1e-2)
    assert "LineCollection" in Path("map.svg").read_text()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("source,target\na,b\nb,\n", "'target' needs the name of a node on line 3"),
        ("source,target,weight\na,b,1\nb,c,-2\n", "'weight' needs a number, 0 or more on line 3"),
        ("a,b,x,y\np,q,1,2\nq,r,3,4\n", "--columns a,b,x"),
    ],
)
def test_a_faulty_edge_is_located(run_map, plants, text, cause):
    Path("edges.csv").write_text(text)
    assert cause in refusal(run_map("edges.csv", "--kind", "edges"))


def test_gower_takes_text_and_missing_values(run_map, plants):
    plants.loc[3, "soil"] = plants.loc[4, "mass"] = np.nan
    plants.to_csv("mixed.csv", index=False)
    frame = coordinates(run_map("mixed.csv", "--metric", "gower", "-m", "cmds"))
    expected = unbend.ClassicalMDS(metric="gower").fit_transform(plants.drop(columns="tag"))
    assert_allclose(axes(frame), expected, atol=1e-9)
    assert list(frame.n_observed[2:5]) == [4, 3, 3]


def test_a_chosen_text_column_becomes_indicators(run_map, plants):
    args = ["--columns", "height,soil", "--scale", "none", "-m", "pca"]
    expected = pd.get_dummies(plants[["height", "soil"]], dtype=float)
    assert_allclose(pdist(axes(coordinates(run_map("plants.csv", *args)))), pdist(expected))


def test_curves_take_their_points_from_the_header_and_parameters_from_p(run_map, plants):
    points = np.array([0, 1, 2, 4, 7, 11.0])
    slopes = np.arange(8) % 5 + np.arange(8) / 10
    curves = pd.DataFrame(np.outer(slopes, points) + np.arange(8)[:, None] ** 2, columns=points)
    curves.rename(index="curve {}".format).to_csv("curves.csv")
    frame = coordinates(run_map("curves.csv", "--kind", "curves", "-p", "derivative=1"))
    assert_allclose(pdist(axes(frame)), 11**0.5 * pdist(slopes[:, None]), atol=1e-2)


def test_a_row_that_the_metric_refuses_is_named(run_map, plants):
    plants.loc[1, ["height", "mass", "acidity"]] = np.nan
    plants.loc[4, ["height", "mass", "acidity"]] = 0
    plants.to_csv("counts.csv", index=False)
    assert "'Gabès' on line 6" in refusal(run_map("counts.csv", "--metric", "hellinger"))


@pytest.mark.parametrize(
    ("name", "method"), [("trains", "mds"), ("swiss-roll", "isomap"), ("ratings", "tsne")]
)
def test_each_example_shows_its_method(run_map, name, method):
    result = run_map(f"example:{name}")
    assert len(coordinates(result)) == len(EXAMPLES[name].load())
    assert f"Method: {method}," in result.stderr


def test_the_help_lists_every_metric_and_example(run_map):
    words = set(run_map("--help").stdout.replace(",", " ").replace(".", " ").split())
    assert words >= {*METRICS, *(f"example:{name}" for name in EXAMPLES)}


@pytest.mark.parametrize(
    ("name", "summary", "n_rows"),
    [
        ("eurodist", "Read distances", 21),
        ("lesmis_hops", "Read distances", 77),
        ("ekman_similarity", "by subtract", 14),
        ("morse_confusion", "by subtract", 36),
        ("lesmis_edges", "Read 254 edges", 77),
    ],
)
def test_published_matrices_need_no_options(run_map, reference, name, summary, n_rows):
    result = run_map(reference / f"{name}.csv", "-m", "cmds")
    assert np.isfinite(axes(coordinates(result))).sum() == 2 * n_rows
    assert summary in result.stderr


@pytest.mark.parametrize(
    ("heading", "args", "expected"),
    [
        ("Distance (km)", [], [1, 5, 4]),
        ("value", ["--kind", "distances"], [1, 5, 4]),
        ("km", ["--similarity", "inverse"], [1, 1.125, 0.125]),
        ("year", [], [1, 1.5, 0.5]),
    ],
)
def test_the_values_of_edges_may_be_lengths(run_map, plants, heading, args, expected):
    Path("edges.csv").write_text(f"from,to,{heading}\na,b,1\nb,c,3\nc,b,5\n")
    frame = coordinates(run_map("edges.csv", "-m", "cmds", *args))
    assert_allclose(pdist(axes(frame)), expected, atol=1e-6)
