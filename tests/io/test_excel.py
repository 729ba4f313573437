import datetime
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import unbend
from unbend.io.formats import excel

pytestmark = pytest.mark.filterwarnings("ignore::unbend.core.errors.UnbendWarning")

TABLE = [["plot", "x", "y"], [101, 1.5, 2], [205, 0.1, 3]]


@pytest.fixture(scope="module")
def workbook(tmp_path_factory):
    path = tmp_path_factory.mktemp("books") / "book.xlsx"

    def save(**sheets):
        book = openpyxl.Workbook(write_only=True)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(path)
        return path

    return save


def test_a_sheet_as_people_lay_it_out(workbook):
    rows = [["Field trial"], [], [None, "plot", "x", "sown", "wet"]]
    rows += [[None, 101, 1.5, datetime.date(2024, 3, 1), True], [], [None, 205, "n/a", None, False]]
    reading = unbend.read(workbook(Notes=[["Measured in spring"]], Data=rows), id="plot")
    assert (list(reading.frame.index), reading.features) == (["101", "205"], ["x"])
    assert reading.frame.sown.iloc[0].startswith("2024-03-01")
    assert "Read the sheet 'Data'" in reading.notes[1]


def test_one_of_several_tables_must_be_named(workbook):
    path = workbook(Old=TABLE, New=[*TABLE, [7, 7, 7]])
    with pytest.raises(ValueError, match=r"book\.xlsx:Old.*Old, New"):
        unbend.read(path)
    with pytest.raises(ValueError, match=r"no sheet 'new'.*Old, New"):
        unbend.read(f"{path}:new")
    assert len(unbend.read(f"{path}:New").frame) == 3


def test_a_bad_cell_is_located_by_its_row(workbook):
    with pytest.raises(ValueError, match="'x' has 'lost' on line 6"):
        unbend.read(workbook(Data=[[], [], *TABLE, [1, "lost", 1]]))


def test_an_error_in_a_cell_is_a_gap(workbook):
    assert unbend.read(workbook(Data=[*TABLE, [1, "#DIV/0!", 1]])).frame.x.count() == 2


@given(
    st.lists(
        st.tuples(*[st.floats(-1e12, 1e12).map(lambda x: float(f"{x:.15g}"))] * 2),
        min_size=1,
        max_size=4,
    )
)
def test_numbers_keep_every_digit(workbook, rows):
    frame = unbend.read(workbook(Data=[["x", "y"], *rows]), kind="table", columns=["x", "y"]).frame
    assert list(frame.itertuples(index=False)) == rows


def test_a_truncated_or_endless_workbook_is_refused(workbook, tmp_path):
    path = workbook(Data=TABLE)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(ValueError, match="not a complete workbook"):
        unbend.read(path)
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(ValueError, match="needs about"):
        unbend.read(tmp_path / "far.xlsx")


def test_text_stays_text_in_a_sheet():
    names = ["=1+1", "{=A1}", "+A1", "@x", "007", "http://example.org", "1e5"]
    frame = pd.DataFrame({"=name": names, "x": [np.nan, *range(6)], "long": 2**60 + 1})
    excel.write(frame, file := io.BytesIO())
    header, *rows = openpyxl.load_workbook(file).active.rows
    assert [(row[0].value, row[0].data_type) for row in [header, *rows]] == [
        (name, "s") for name in ["=name", *names]
    ]
    assert [row[1].value for row in rows] == [None, *range(6)]
    assert rows[0][2].value == str(2**60 + 1)


def test_what_a_sheet_cannot_hold_is_refused():
    with pytest.raises(ValueError, match="1,048,575 rows"):
        excel.write(pd.DataFrame({"x": np.zeros(2**20)}), io.BytesIO())
    with pytest.raises(ValueError, match="32,767 characters"):
        excel.write(pd.DataFrame({"x": ["a" * 40_000]}), io.BytesIO())
