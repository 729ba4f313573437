import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from unbend.core.errors import InputError, UnbendWarning
from unbend.io.formats.delimited_output import write_csv

pytestmark = pytest.mark.filterwarnings("ignore::unbend.core.errors.UnbendWarning")

CLEAN = "town,rain,heat,coast\nGabès,1.5,-20,yes\nLe Kef,0.25,31,no\nSfax,7,12.5,yes\n"
VALUES = [[1.5, -20], [0.25, 31], [7, 12.5]]
HEADER, BODY = CLEAN.split("\n", 1)

SAVED_OTHERWISE = {
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "title": "Weather, by town\n\n" + CLEAN,
    "padded title": "Weather,,,\n,,,\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\nSfax", "\n\n,,,\n  \nSfax") + ",,,\n\n",
    "no header": BODY,
    "two years as headings": "town,2019,2020,coast\n" + BODY,
    "header as a comment": "# " + CLEAN,
    "no heading over the names": CLEAN.removeprefix("town,"),
    "line break in a heading": CLEAN.replace("rain", '"rain\r\n(mm)"'),
    "numbers as headings": "town,0,1,coast\n" + BODY,
    "spaces around numbers": CLEAN.replace("1.5", " 1.5 "),
    "Windows-1252": CLEAN.encode("cp1252"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "spaces": CLEAN.replace("Le Kef", '"Le Kef"').replace(",", " "),
    "aligned columns": " " + CLEAN.replace("Le Kef", '"Le Kef"').replace(",", "   "),
    "spaces and decimal commas": CLEAN.replace("Le Kef", '"Le Kef"').translate({44: " ", 46: ","}),
    "a space after each comma": CLEAN.replace(",", ", ").replace("yes", '"yes"'),
    "a separator at each line's end": CLEAN.replace("\n", ",,\n"),
    "true minus sign": CLEAN.replace("-", "\N{MINUS SIGN}"),
}


@pytest.mark.parametrize("form", SAVED_OTHERWISE)
def test_ordinary_forms_give_the_clean_result(roles_of, form):
    roles = roles_of(SAVED_OTHERWISE[form])
    assert list(roles.names) == ["Gabès", "Le Kef", "Sfax"]
    assert_array_equal(roles.features, VALUES)
    assert list(roles.labels.iloc[:, 0]) == ["yes", "no", "yes"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (HEADER, "fewer than two lines"),
        (bytes(range(256)), "not text in UTF-8"),
        (CLEAN.encode("utf-16-le"), "not text in UTF-8"),
        (CLEAN.encode() + b"a,1,2,no\n" * 499_999 + b"G\xe8,1,2,no\n", "begins as UTF-8.*0xe8"),
        (CLEAN + "a,1,2,no\n" * 2000 + "b,1,x,no\n", "'heat' has 'x' on line 2005"),
        (CLEAN.replace("heat", "rain"), "2 columns are named 'rain'"),
        (CLEAN.replace("31,no", "31"), "Line 3 has 3 cells"),
        (CLEAN.replace("Le Kef", "Kef, Le"), "Line 3 has 5 cells"),
        (CLEAN.replace(",no", ',"no'), "line 3.*quote"),
        (CLEAN.replace("\nSfax,7", "\n\n\nSfax,seven"), "'rain' has 'seven' on line 6"),
        ('a,b\n"1,200",1\n"3,400",2\n', "'a' has '1,200' on line 2"),
        ("a,b\n1,12%\n2,8%\n", "'b' has '12%' on line 2"),
        ("a;b\n1,5;1.200\n2,5;3.400\n", "'b' has '1.200' on line 2"),
        ("a:b\n1:2\n3:4\n", "commas, semicolons, tabs or spaces"),
    ],
    ids=lambda value: value if len(value) < 40 and isinstance(value, str) else "",
)
def test_faults_are_named(roles_of, content, cause):
    with pytest.raises(InputError, match=cause):
        roles_of(content)


@pytest.mark.parametrize(
    ("content", "notice"),
    [
        ("5.1,3.5,1.4\n4.9,3.0,1.3\n", "no header"),
        ("1990,1995,2000\n4.9,3.0,1.3\n", "as a header"),
        ("a,b\n1,low\n2,3\n", "'b' as text, as it has 'low' on line 2"),
        ("a,b\n1,12\n2,05\n", "'b' as text, as it has '05' on line 3"),
        ("Weather\n" + CLEAN, "title above line 2"),
        ("a;b\n1.200;1\n3.400;2\n", "1.200 as a decimal"),
        (CLEAN + "Total,8.75,23.5,\n", "'Total' on line 5"),
    ],
)
def test_assumptions_are_announced(roles_of, content, notice):
    with pytest.warns(UnbendWarning, match=notice):
        roles_of(content)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@given(st.lists(st.text("€°µ±½“—™éÉçü", min_size=1, max_size=3), min_size=2, max_size=4))
def test_western_letters_and_signs_survive_either_encoding(roles_of, encoding, words):
    text = "word,x\n" + "".join(f"{word} a,1\n" for word in words) + "è,2\n"
    assert list(roles_of(text.encode(encoding), id="word").names)[:-1] == [f"{w} a" for w in words]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("padding", range(4))
def test_a_letter_may_straddle_the_end_of_the_head(roles_of, monkeypatch, encoding, padding):
    monkeypatch.setattr("unbend.io.formats.text._SNIFFED", 64)
    name = "a" * padding + "😀" * 30
    assert roles_of(f"name,x\n{name},1\nb,2\n".encode(encoding)).names[0] == name


def test_a_label_that_looks_like_a_measurement_stays_as_typed(roles_of):
    roles = roles_of("x,key,dose\n1,1.10,0.50\n2,1.1,1e2\n", id="key", color="dose")
    assert (list(roles.names), list(roles.labels.dose)) == (["1.10", "1.1"], ["0.50", "1e2"])


@pytest.mark.parametrize("text", [",kind\n0,a\n1,b\n", "sep=;\nid;kind\n0;a\n1;b\n"])
def test_a_table_of_two_columns_keeps_its_header(roles_of, text):
    assert list(roles_of(text, columns=["kind"]).features.kind) == ["a", "b"]


@pytest.mark.parametrize("remark", ['"a\n2,3,b"', '"a\n2,3,""b"""'])
def test_a_line_break_in_a_cell_may_fall_between_blocks(roles_of, monkeypatch, remark):
    """Even where what follows it looks like a whole row."""
    text = "x,y,remark\n" + "1.5,2,c\n" * 9 + f"1.5,2,{remark}\n" + "1.5,2,c\n" * 9
    for size in range(40, 100, 3):
        monkeypatch.setattr("unbend.io.formats.delimited._block_size", lambda _, size=size: size)
        assert_array_equal(roles_of(text).features, [[1.5, 2]] * 19)


def test_lines_may_be_very_long(roles_of):
    values = np.random.default_rng(0).random((3, 500))
    frame = pd.DataFrame(values).add_prefix("x" * 300)
    assert_array_equal(roles_of(frame.to_csv(sep=";", index=False)).features, values)


cells = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=6) | (
    st.sampled_from(["007", "NA", "None", "1e5", "nan", "a,b", "a;b", '"', "x\ny", " x "])
)
numbers = st.floats(allow_nan=False, allow_infinity=False)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(
    rows=st.lists(st.tuples(cells, numbers, numbers, cells), min_size=2, max_size=6),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    decimal_comma=st.booleans(),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    pack=st.sampled_from([bytes, gzip.compress]),
)
def test_what_was_written_is_read(
    roles_of, rows, separator, quoting, decimal_comma, encoding, pack
):
    mark = "," if decimal_comma and separator == ";" else "."
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting)
    writer.writerow(["key", "x", "y", "kind"])
    for key, x, y, kind in rows:
        writer.writerow([key, repr(x).replace(".", mark), repr(y).replace(".", mark), kind])
    roles = roles_of(pack(text.getvalue().encode(encoding)), id="key", color="kind")
    read = zip(roles.names, roles.features.x, roles.features.y, roles.labels.kind, strict=True)
    assert list(read) == rows


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from([*'12,,,;\n\n\r". a', "NA", "\ufeff"]), max_size=30).map("".join))
def test_any_text_gives_numbers_or_a_message(roles_of, content):
    try:
        roles = roles_of(content)
    except InputError as error:
        assert str(error).endswith((".", "?"))
    else:
        assert roles.features.to_numpy().dtype == float


def written(frame):
    file = io.BytesIO()
    write_csv(frame, file)
    return list(csv.reader(io.StringIO(file.getvalue().decode(), newline="")))


def test_text_cannot_run_as_a_formula():
    risky, harmless = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1"], ["-3.5", "-1e5", "-", "a=b"]
    header, *rows = written(pd.DataFrame({"=name": risky + harmless, "x": -1.5}))
    assert header == ["'=name", "x"]
    assert rows == [[f"'{name}", "-1.5"] for name in risky] + [[name, "-1.5"] for name in harmless]


def test_awkward_text_survives_writing():
    names = ["a,b", 'say "x"', "two\nlines", "old\rbreak", "007", "NA", "觉", ""]
    _, *rows = written(pd.DataFrame({"name": names, "x": 1}))
    assert [name for name, _ in rows] == names
