"""A file that any release saved opens whole."""

import io
import json
import math
import pickle
from functools import cache
from unittest.mock import patch
from zipfile import ZipFile

import numpy as np
import pytest
from numpy.testing import assert_allclose

import unbend
from tests.models.cases import CASES, FOLDER
from unbend.persistence import VERSION
from unbend.persistence.archive import read_archive, write_archive
from unbend.persistence.schema import PARTS

pytestmark = pytest.mark.filterwarnings("ignore::unbend.core.errors.UnbendWarning")

SAVED = sorted(FOLDER.glob("version_*/*.unbend"))
CURRENT = FOLDER / f"version_{VERSION}"


@cache
def fitted(name):
    return CASES[name]()


def layout(path):
    """Each tag in the file, with each of its keys."""
    found = set()

    def note(node):
        if "part" in node:
            found.update((node["part"], key) for key in node)
        return node

    with ZipFile(path) as archive:
        json.loads(archive.read("model.json"), object_hook=note)
    return found


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_saved_model_still_gives_its_answers(path):
    model, new = unbend.load(path), fitted(path.stem)[1]
    answers = np.load(path.with_name("answers.npz"))[path.stem]
    assert_allclose(
        model.transform(new), answers[:, :-1], atol=1e-3 * np.abs(answers[:, :-1]).max()
    )
    assert_allclose(model.novelty(new), answers[:, -1], atol=5)


@pytest.mark.parametrize("name", CASES)
def test_no_key_has_changed_without_a_new_format_version(name, tmp_path):
    model, new = fitted(name)
    unbend.save(model, tmp_path / "model")
    assert layout(tmp_path / "model") == layout(CURRENT / f"{name}.unbend")
    assert (
        unbend.load(tmp_path / "model").transform(new).tobytes() == model.transform(new).tobytes()
    )


def test_the_saved_models_hold_every_part():
    assert {kind for path in CURRENT.glob("*.unbend") for kind, _ in layout(path)} == {
        "file",
        *PARTS,
    }


@pytest.mark.parametrize("name", CASES)
def test_a_pickle_names_no_module_that_could_move(name):
    asked = set()

    class Watching(pickle.Unpickler):
        def find_class(self, module, name):
            asked.add((module, name))
            return super().find_class(module, name)

    model, new = fitted(name)
    again = Watching(io.BytesIO(pickle.dumps(model))).load()
    assert {pair for pair in asked if pair[0].startswith("unbend")} == {("unbend", "_blank")}
    assert again.transform(new).tobytes() == model.transform(new).tobytes()


def test_a_pickle_of_a_later_format_is_refused():
    state = fitted("pca")[0].__getstate__() | {"_unbend": {"version": VERSION + 1}}
    with pytest.raises(ValueError, match=f"version {VERSION + 1}. Upgrade"):
        unbend.PCA().__setstate__(state)


def test_a_growing_map_of_one_axis_opens_from_format_1(tmp_path):
    _, tree, arrays = read_archive(FOLDER / "version_1" / "gsom.unbend")
    grid = tree["state"]["grid_"]["arguments"]
    n_cells = math.prod(grid["shape"]["tuple"])
    grid["shape"] = {"tuple": [n_cells]}
    arrays[tree["state"]["embedding_"]["array"]] = np.zeros((24, 1))
    with patch("unbend.persistence.archive.VERSION", 1), (tmp_path / "line").open("wb") as file:
        write_archive(file, tree, arrays)
    assert unbend.load(tmp_path / "line").shape_ == (n_cells,)
