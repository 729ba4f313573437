import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from unbend.cli import app


@pytest.fixture
def plants(tmp_path, monkeypatch):
    """A table of 40 rows, saved as plants.csv in an otherwise empty working folder."""
    monkeypatch.chdir(tmp_path)
    values = np.random.default_rng(0).normal([10, 500, 3], [1, 90, 0.1], (40, 3))
    frame = pd.DataFrame(values, columns=["height", "mass", "acidity"])
    frame.insert(0, "tag", ["007", "NA", "None", "1e5", "Gabès", *(f"p{i}" for i in range(35))])
    frame["soil"] = ["clay", "sand"] * 20
    frame.to_csv("plants.csv", index=False)
    return frame


@pytest.fixture
def run():
    return lambda *args: CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False)


@pytest.fixture
def run_map(run):
    return lambda *args: run("map", *args)
