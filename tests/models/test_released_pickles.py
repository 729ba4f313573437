"""A model that any release pickled still opens, and answers as it did."""

import json
import pickle
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from packaging.version import Version

from tests.models.observed import answers, decode_rows, state

pytestmark = [
    pytest.mark.filterwarnings("ignore::unbend.UnbendWarning"),
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning"),
]

FOLDER = Path(__file__).parent
RECORDS = {
    f"{path.parent.name}/{name}": record
    for path in sorted(FOLDER.glob("version_*/pickles.json"))
    for name, record in json.loads(path.read_text()).items()
}


def unpickled(name):
    for library, written_by in RECORDS[name]["libraries"].items():
        if Version(version(library)).major < Version(written_by).major:
            pytest.skip(f"it holds objects of {library} {written_by}")
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes())


def assert_answers_as_recorded(model, record):
    found = answers(model, decode_rows(record["new"]))
    for name, expected in record["answers"].items():
        assert name in found
        if name == "novelty":
            assert_allclose(found[name], expected, atol=5, err_msg=name)
        elif np.asarray(expected).dtype.kind == "f":
            tolerance = 1e-3 * np.nanmax(np.abs(expected))
            assert_allclose(found[name], expected, atol=tolerance, err_msg=name)
        else:
            assert_array_equal(found[name], expected, err_msg=name)


@pytest.mark.parametrize("name", RECORDS)
def test_a_pickle_keeps_its_parameters_and_attributes(name):
    found, expected = state(unpickled(name)), RECORDS[name]["state"]
    assert {key: found.get(key, "missing") for key in expected} == expected


@pytest.mark.parametrize("name", RECORDS)
def test_a_pickle_still_gives_its_answers(name):
    assert_answers_as_recorded(unpickled(name), RECORDS[name])


@pytest.mark.parametrize("name", RECORDS)
def test_an_old_pickle_can_be_pickled_again(name):
    assert_answers_as_recorded(pickle.loads(pickle.dumps(unpickled(name))), RECORDS[name])


def test_a_pickle_keeps_what_its_user_added():
    model = unpickled("version_1/annotated")
    assert (model.note, model.source_, model._batch) == ("spring survey", [1, 2], 7)


def test_every_pickle_has_a_record():
    found = {f"{path.parent.name}/{path.stem}" for path in FOLDER.glob("version_*/*.pickle")}
    assert found == set(RECORDS)
