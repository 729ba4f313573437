"""docs/switching.md is complete and true."""

import ast
import re
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_array_equal
from sklearn.datasets import make_s_curve
from threadpoolctl import threadpool_limits

import unbend
from tests.measures import label_agreement
from tests.peers.signatures import OPEN_TSNE, SCIKIT_LEARN, defaults

pytestmark = pytest.mark.filterwarnings(
    "ignore::unbend.core.errors.UnbendWarning", "ignore::FutureWarning"
)

PAGE = (Path(__file__).parents[2] / "docs" / "switching.md").read_text(encoding="utf-8")
PEERS = {name: defaults(kind) for name, kind in SCIKIT_LEARN.items()} | {"openTSNE": OPEN_TSNE}


def ours(peer):
    return getattr(unbend, peer.removeprefix("open"))


def quoted(cell):
    return re.findall(r"`([^`]+)`", cell)


def values(cell):
    return [ast.literal_eval(text) for text in quoted(cell)]


def listed(heading, peer):
    """From each name in the table's second column to the cells after it."""
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    rows = [line.split("|")[1:-1] for line in section.splitlines() if line.startswith("| ")]
    return {
        name: rest
        for classes, names, *rest in rows
        if peer in quoted(classes) or classes.strip() == "All"
        for name in quoted(names)
    }


def changes_a_setting(peer, keyword, value):
    return ours(peer)(**{keyword: value}).get_params() != ours(peer)().get_params()


@pytest.mark.parametrize("peer", PEERS)
def test_each_default_that_differs_is_listed_with_both_values(peer):
    theirs, own = PEERS[peer], ours(peer)().get_params()
    rows = listed("Defaults that differ", peer)
    assert {name for name in theirs if changes_a_setting(peer, name, theirs[name])} <= set(rows)
    for name, (there, here, _) in rows.items():
        assert values(here) == ([own[name]] if name in own else [])
        if name in theirs and theirs[name] != "warn":  # which marks a default that is changing
            has_come_to_agree = "before scikit-learn" in there and theirs[name] == own[name]
            assert has_come_to_agree or theirs[name] in values(there)
            assert has_come_to_agree or changes_a_setting(peer, name, theirs[name])


@pytest.mark.parametrize("peer", PEERS)
def test_each_keyword_that_is_not_ours_is_listed_once(peer):
    names = [name for part in ["Translated", "No effect", "Refused"] for name in listed(part, peer)]
    own = ours(peer)().get_params()
    assert len(names) == len(set(names))
    assert set(PEERS[peer]) - set(own) <= set(names)
    assert not set(own) & set(names)


@pytest.mark.parametrize("peer", PEERS)
def test_keywords_are_translated_dropped_or_refused_as_listed(peer):
    for name in listed("Translated", peer):
        assert changes_a_setting(peer, name, False)
    for name in listed("No effect", peer):
        assert not changes_a_setting(peer, name, 7)
    for name, (only, _) in listed("Refused", peer).items():
        assert not any(changes_a_setting(peer, name, value) for value in values(only))
        with pytest.raises(ValueError, match=f"{name}=7 is not supported"):
            ours(peer)(**{name: 7})


@pytest.mark.parametrize("peer", SCIKIT_LEARN)
def test_only_the_listed_attributes_are_missing(peer):
    X = make_s_curve(40, random_state=0)[0]
    with threadpool_limits(1):  # on a busy machine their threads wait for each other
        theirs, model = SCIKIT_LEARN[peer]().fit(X), ours(peer)().fit(X)
    public = {name for name in dir(theirs) if not name.startswith("_")} - set(PEERS[peer])
    missing = {name for name in public if not hasattr(model, name)}
    assert missing == set(listed("Missing attributes", peer))


def test_scanpy_draws_the_maps_of_the_recipe():
    pytest.importorskip("scanpy", reason="scanpy is not installed")
    pyplot.switch_backend("agg")
    exec(re.search(r"(?ms)^```py\n(.*?)^```", PAGE)[1], names := {})
    drawn = [pyplot.figure(number).axes[0].collections[0] for number in pyplot.get_fignums()[-2:]]
    pyplot.close("all")
    adata = names["adata"]
    for dots, key in zip(drawn, ["X_umap", "X_tsne"], strict=True):
        assert_array_equal(np.sort(dots.get_offsets(), axis=0), np.sort(adata.obsm[key], axis=0))
        assert label_agreement(adata.obsm[key], adata.obs["bulk_labels"].cat.codes.values) > 0.6
