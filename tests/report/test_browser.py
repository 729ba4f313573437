"""The page, as a reader uses it. The fixture `visit` watches the console and the network."""

import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

from unbend import explore, score
from unbend.io.formats.delimited_output import write_csv

pytestmark = pytest.mark.slow

MARKUP = "</script><img src=x onerror=alert(1)>"
ODD_NAMES = [MARKUP, "Gabès", '=SUM(A1),"x"', "<!-- &amp; {{ 7 }}", "-3.5", "007"]


def table(n_rows):
    """Two groups far apart, which only `width` tells apart."""
    rng, is_wide = np.random.default_rng(0), np.arange(n_rows) % 2 == 1
    names = pd.Index([*ODD_NAMES, *(f"plant {i}" for i in range(6, n_rows))], name="name")
    frame = pd.DataFrame(rng.normal(size=(n_rows, 3)), names, ["width", "height", f"<b>{MARKUP}"])
    frame["width"] += 30 * is_wide
    return frame.astype(np.float32).assign(kind=np.where(is_wide, "wide", f"<i>{MARKUP}"))


@pytest.fixture(scope="module", params=[60, 1100], ids=["svg", "webgl"])
def case(request):
    frame = table(request.param)
    return frame, explore(frame, scale="none")


@pytest.fixture(scope="module")
def small():
    return table(60), explore(table(60), scale="none")


def spots(page, method, points):
    """Where points of a map are on the screen."""
    plot = page.locator(f'[data-map="{method}"] .plot')
    plot.scroll_into_view_if_needed()
    ranges = plot.evaluate("plot => [plot.layout.xaxis.range, plot.layout.yaxis.range]")
    box, (low, high) = plot.bounding_box(), np.transpose(ranges)
    shares = (points - low) / (high - low) * [1, -1] + [0, 1]
    return [box["x"], box["y"]] + shares * [box["width"], box["height"]]


def lasso(page, method, points):
    corners, mouse = spots(page, method, points), page.page.mouse
    (left, top), (right, bottom) = corners.min(axis=0) - 5, corners.max(axis=0) + 5
    mouse.move(left, bottom)
    mouse.down()
    for corner in (right, bottom), (right, top), (left, top), (left, bottom - 2):
        mouse.move(*corner, steps=3)
    mouse.up()


def wait_for_selection(page, count):
    """On every map."""
    page.wait_for_function(
        """count => [...document.querySelectorAll("[data-map] .plot")].every(
            plot => (plot.data.at(-1).selectedpoints?.length ?? 0) === count)""",
        arg=int(count),
    )


def dots(page, method):
    """As Plotly has them: x, y, colour and whether each is selected."""
    trace = page.locator(f'[data-map="{method}"] .plot').evaluate("plot => plot.data.at(-1)")
    found = pd.DataFrame({"x": trace["x"], "y": trace["y"], "color": trace["marker"]["color"]})
    return found.assign(is_selected=found.index.isin(trace.get("selectedpoints") or []))


def in_row_order(found, Y):
    return found.set_index(["x", "y"]).loc[list(map(tuple, Y.astype(float)))]


def pixels_of(page, method, color):
    picture = imread(io.BytesIO(page.locator(f'[data-map="{method}"] .plot').screenshot()))
    return (np.abs(picture[..., :3] * 255 - list(bytes.fromhex(color))).max(axis=2) < 45).sum()


def test_hover_lasso_and_download(visit, case):
    frame, report = case
    page, Y, is_wide = visit(report.html), report.maps["pca"], (frame.kind == "wide").to_numpy()
    kind = page.locator('[data-map="pca"] .plot').evaluate("plot => plot.data.at(-1).type")
    assert kind == ("scattergl" if len(frame) > 1000 else "scatter")

    row = Y[:, 1].argmax()
    page.page.mouse.move(*spots(page, "pca", Y[row]))
    page.locator("#tooltip").wait_for()
    assert page.inner_text("#tooltip strong") == frame.index[row]
    assert frame.kind.iloc[row] in page.inner_text("#tooltip")
    assert page.locator(".ring:visible").count() == len(report.maps) + 1

    assert pixels_of(page, "tsne", "0072b2") > 100 < pixels_of(page, "tsne", "e69f00")
    lasso(page, "pca", Y[is_wide])
    wait_for_selection(page, is_wide.sum())
    for method, layout in report.maps.items():
        assert (in_row_order(dots(page, method), layout).is_selected == is_wide).all()
    assert pixels_of(page, "tsne", "0072b2") < 10 < pixels_of(page, "tsne", "e69f00")
    assert page.locator("#contrasts b").all_inner_texts() == ["kind: wide", "width"]
    assert f"mean {frame.width[is_wide].mean():.3g}," in page.inner_text("#contrasts")

    lasso(page, "pca", Y[~is_wide])
    page.locator("#contrasts", has_text="lower").wait_for()
    with page.page.expect_download() as download:
        page.click("#download")
    found = pd.read_csv(download.value.path(), dtype={"name": str})
    write_csv(frame[~is_wide].reset_index(), ours := io.BytesIO())
    expected = pd.read_csv(io.BytesIO(ours.getvalue()), dtype={"name": str})
    pd.testing.assert_frame_equal(found[list(expected)], expected)
    assert (found[["pca_axis_1", "pca_axis_2"]].to_numpy(Y.dtype) == Y[~is_wide]).all()

    page.click("#clear")
    wait_for_selection(page, 0)


def test_shift_adds_to_a_selection_and_a_double_click_clears_it(visit, small):
    frame, report = small
    page, Y, is_wide = visit(report.html), report.maps["pca"], (frame.kind == "wide").to_numpy()
    page.page.mouse.click(*spots(page, "pca", Y[is_wide][Y[is_wide, 1].argmax()]), delay=100)
    wait_for_selection(page, 1)
    page.page.keyboard.down("Shift")
    lasso(page, "pca", Y[~is_wide])
    page.page.keyboard.up("Shift")
    wait_for_selection(page, 31)
    page.page.mouse.dblclick(*spots(page, "pca", Y.mean(axis=0)))
    wait_for_selection(page, 0)


def test_search_lists_its_matches_and_text_stays_text(visit, small):
    page = visit(small[1].html)
    for query, matches in [
        ("GABES", ["Gabès"]),
        ("nt 5", [f"plant {i}" for i in range(50, 60)]),
        *((name, [name]) for name in ODD_NAMES),
    ]:
        page.fill("input[type=search]", query)
        assert page.locator("#matches button").all_inner_texts() == matches
        wait_for_selection(page, len(matches))
    page.fill("input[type=search]", "onerror")
    page.click("#matches button")
    assert page.inner_text("#about strong") == MARKUP
    assert f"<b>{MARKUP}" in page.inner_text("#reading")
    assert f"<i>{MARKUP}" in page.inner_text("#legend")
    assert page.locator("img").count() == 0
    page.fill("input[type=search]", "nobody")
    assert "No row" in page.inner_text("#matches")


def test_colours_follow_a_label_a_variable_or_the_trust(visit, small):
    frame, report = small
    page = visit(report.html)

    def lightness(method):
        colors = in_row_order(dots(page, method), report.maps[method]).color
        return colors.str.extractall(r"(\d+)")[0].astype(int).to_numpy().reshape(-1, 3) @ [3, 6, 1]

    colors = in_row_order(dots(page, "umap"), report.maps["umap"]).color.to_numpy()
    assert (colors == np.where(frame.kind == "wide", "#e69f00", "#0072b2")).all()
    page.select_option("#color", label="height")
    assert np.corrcoef(lightness("umap"), frame.height)[0, 1] > 0.98
    page.select_option("#color", label="Trustworthiness")
    trust = score(frame.drop(columns="kind"), report.maps["pca"]).per_row.trustworthiness
    assert np.corrcoef(lightness("pca"), trust)[0, 1] > 0.95

    page.click('[data-map="pca"] .least-trusted')
    wait_for_selection(page, 3)
    is_selected = in_row_order(dots(page, "pca"), report.maps["pca"]).is_selected.to_numpy()
    assert trust[is_selected].max() <= trust[~is_selected].min()


def test_a_notebook_shows_it_in_a_frame(visit, small):
    page = visit(f"<link rel=icon href=data:,><meta charset=utf-8>{small[1]._repr_html_()}")
    assert page.parent_frame and page.inner_text("h1") == "Two groups"
    page.locator("#legend button").first.click()
    wait_for_selection(page, 30)


@pytest.mark.filterwarnings("ignore::unbend.core.errors.UnbendWarning")
def test_a_network_shows_its_edges_and_curves_their_shapes(visit):
    ring = pd.DataFrame({"source": list("abcdefg"), "target": list("bcdefga")})
    page = visit(explore(ring).html)
    assert page.locator('[data-map="mds"] .js-line').count() == 7
    assert sorted(page.locator('[data-map="mds"] .name').all_inner_texts()) == list("abcdefg")

    waves = np.sin(np.arange(30) / 9 + np.arange(20)[:, None] / 7)
    page = visit(explore(pd.DataFrame(waves, columns=np.arange(30) / 2)).html)
    curves = page.locator("#curves").evaluate("plot => plot.data.map(curve => curve.y)")
    assert sorted(curves) == sorted(waves.tolist())
