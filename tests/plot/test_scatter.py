import io

import matplotlib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure

from unbend.plot import scatter
from unbend.plot.frames import save_figure


def cloud(n_points, n_axes=2):
    return np.random.default_rng(0).normal(size=(n_points, n_axes))


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def saved(ax, format):
    file = io.BytesIO()
    save_figure(ax, file, format)
    return file.getvalue()


def test_each_point_has_its_class_colour_in_mixed_order():
    Y, labels = cloud(400), np.repeat(["a", "b"], 200)
    Y[labels == "b", 0] += 100
    ax = scatter(Y, labels)
    (dots,) = ax.collections
    is_b = dots.get_offsets()[:, 0] > 50
    key = np.array([handle.get_color() for handle in ax.get_legend().legend_handles])
    assert (dots.get_facecolors()[:, :3] == key[is_b.astype(int), :3]).all()
    assert 0.3 < is_b[-100:].mean() < 0.7
    assert ax.get_aspect() == 1


@pytest.mark.parametrize(
    ("color", "legend"),
    [
        (["week 10", "week 2", None, ""], ["week 2", "week 10", "(missing)"]),
        ([10, -2, np.nan, 10], ["-2", "10", "(missing)"]),
        ([True, False, True, True], ["False", "True"]),
        (pd.Categorical(["lo", "hi", "lo", "lo"], ["lo", "mid", "hi"]), ["lo", "hi"]),
        (pl.Series("kind", ["b", "a", None, "a"]), ["a", "b", "(missing)"]),
        ([np.nan] * 4, ["(missing)"]),
    ],
)
def test_categories_get_a_legend(color, legend):
    assert legend_of(scatter(cloud(4), color)) == legend


def test_the_rarest_of_many_categories_share_a_grey():
    labels = np.repeat([f"type {i}" for i in range(30)], range(1, 31))
    ax = scatter(cloud(len(labels)), labels)
    commonest = [f"type {i}" for i in range(10, 30)]
    assert legend_of(ax) == [*commonest, "(10 more)"]
    assert [text.get_text() for text in ax.texts] == commonest


def test_measurements_get_a_colour_bar():
    ax = scatter(cloud(3), pd.Series([0.5, np.nan, 2.5], name="mass"))
    bar = ax.figure.axes[1]
    assert (bar.get_ylabel(), bar.get_ylim()) == ("mass (grey: missing)", (0.5, 2.5))


def test_text_is_drawn_as_typed():
    words = ["_hidden", r"$\broken{$"]
    ax = scatter(cloud(2), pd.Series(words, name=words[1]), words, title=words[1])
    assert sorted(legend_of(ax)) == sorted(text.get_text() for text in ax.texts) == sorted(words)
    assert saved(ax, "png").startswith(b"\x89PNG")


def test_many_points_are_smaller_unnamed_and_rasterised():
    few, many = (scatter(cloud(n), names=np.arange(n)) for n in (20, 30_000))
    assert (len(few.texts), len(many.texts)) == (20, 0)
    assert many.collections[0].get_sizes() < few.collections[0].get_sizes()
    assert sum(len(dots.get_offsets()) for dots in many.collections) == 30_000
    assert (saved(few, "svg").count(b"<image"), saved(many, "svg").count(b"<image")) == (0, 1)


def test_other_numbers_of_axes():
    line = cloud(9, 1)
    assert set(scatter(line).collections[0].get_offsets()[:, 0]) == set(line[:, 0])
    assert scatter(cloud(9, 5)).get_title() == "First 2 of 5 axes"


def test_unplaced_rows_are_left_out():
    ax = scatter([[0, 0], [np.nan, np.nan], [1, 1]], ["a", "b", "c"])
    assert legend_of(ax) == ["a", "c"]


@pytest.mark.parametrize("format", ["svg", "pdf"])
def test_drawing_is_repeatable_and_changes_no_setting(format):
    before = dict(matplotlib.rcParams.copy())
    first, second = (saved(scatter(cloud(9), ax=Figure().subplots()), format) for _ in range(2))
    assert first == second
    assert dict(matplotlib.rcParams.copy()) == before


def test_labels_of_the_wrong_length_are_refused():
    with pytest.raises(ValueError, match="each of the 3 rows"):
        scatter(cloud(3), ["a", "b"])


@pytest.mark.parametrize("color", [np.arange(50) / 7, np.arange(50) % 2])
def test_the_key_can_be_left_out(color):
    keyed, bare = scatter(cloud(50), color), scatter(cloud(50), color, key=False)
    assert bare.get_legend() is None
    assert bare.figure.axes == [bare]
    assert (bare.collections[0].get_facecolor() == keyed.collections[0].get_facecolor()).all()
