"""The figures of the evidence show its numbers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import unbend
from tests.measures import swiss_roll
from unbend import plot

ROLL = swiss_roll(1500)[0]


@pytest.mark.parametrize("method", ["correlation", "box", "covering", "twonn"])
def test_the_line_has_the_dimension_as_its_slope_over_the_fitted_range(method):
    found = unbend.intrinsic_dimension(ROLL, method)
    ax = plot.dimension(found)
    (left, right), (first, last) = np.log(ax.lines[1].get_data())
    assert_allclose(np.exp([left, right]), found.fit_range)
    assert_allclose(abs(last - first) / (right - left), found.dimension)
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "log")


def test_each_estimator_and_each_kind_of_evidence_has_a_panel():
    found = unbend.intrinsic_dimension(ROLL)
    drawn = [ax for ax in plot.dimension(found).figure.axes if ax.lines]
    assert len(drawn) == len(found.estimates) == 6
    choice = unbend.choose_neighbors(ROLL)
    curves = [
        ax.lines[1].get_ydata() for ax in plot.neighbor_choice(choice).figure.axes if ax.lines
    ]
    assert {*map(tuple, curves)} == {*map(tuple, choice.evidence.to_numpy().T)}


def test_the_least_trusted_row_is_the_darkest():
    scores = unbend.score(ROLL[:80], ROLL[:80, :2])
    dots = plot.trust(ROLL[:80, :2], scores).collections[0]
    darkest = dots.get_offsets()[dots.get_facecolor()[:, 1].argmin()]
    assert_allclose(darkest, ROLL[scores.per_row.trustworthiness.idxmin(), :2])


def test_compared_maps_are_titled_and_share_one_key():
    compared = unbend.compare(ROLL[:200], ["pca", "mds"])
    frames = plot.comparison(compared, color=ROLL[:200, 0] > 0).figure.axes[1:]
    assert [ax.get_title() for ax in frames] == ["pca", "mds"]
    assert sum(ax.get_legend() is not None for ax in frames) == 1


def test_a_biplots_arrows_are_correlations_on_one_scale():
    frame = pd.DataFrame(ROLL / ROLL.std(axis=0), columns=list("xyz"))
    model = unbend.PCA().fit(frame)
    ax = plot.biplot(model)
    tips = {text.get_text(): text.xy for text in ax.texts}
    ratios = (
        np.array([tips[name] for name in frame]) / np.corrcoef(frame.T, model.embedding_.T)[:3, 3:]
    )
    assert_allclose(ratios, ratios[0, 0])
    assert ax.get_xlabel() == f"PC 1 ({model.explained_variance_ratio_[0]:.1%})"
    assert_allclose(
        [bar.get_height() for bar in plot.scree(model).patches], model.explained_variance_ratio_
    )


@pytest.mark.parametrize("n_axes", [1, 2, 3])
def test_only_what_goes_with_the_map_is_drawn(n_axes):
    Y = ROLL[:, :n_axes]
    variables = {"x": ROLL[:, 0], "east": ROLL[:, 0] > 0, "noise": np.arange(1500) % 7}
    ax = plot.explanation(Y, unbend.explain(Y, variables))
    assert {text.get_text() for text in ax.texts} == {"", "x", "east: False", "east: True"}


def test_a_compared_kohonen_map_shows_every_row_inside_its_cell():
    compared = unbend.compare(ROLL[:200], {"pca": "pca", "som": unbend.SOM((4, 3))})
    frame = plot.comparison(compared, timed=False).figure.axes[-1]
    dots = np.asarray(frame.collections[-1].get_offsets())
    assert len(np.unique(dots, axis=0)) == 200
    assert sorted(dots.round().tolist()) == sorted(compared.models["som"].embedding_.tolist())
    assert not frame.get_xlabel().endswith(" s")
