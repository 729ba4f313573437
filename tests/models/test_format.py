"""A file that any release saved opens whole."""

import json
from functools import cache
from zipfile import ZipFile

import numpy as np
import pytest
from numpy.testing import assert_allclose

import unbend
from tests.models.cases import CASES, FOLDER
from unbend.persistence import VERSION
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
