import contextlib
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import postureops
from postureops import InputError
from postureops.readers import limits

CLEAN = "person,date,score,daily_load\nZoë,2026-01-02,71.5,1200\n007,2026-01-13,,3.25\n"
EXPECTED = pd.DataFrame(
    {
        "person": ["Zoë", "007"],
        "date": ["2026-01-02", "2026-01-13"],
        "score": [71.5, np.nan],
        "daily_load": [1200, 3.25],
    }
)


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "sheet.csv").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return postureops.read(tmp_path / "sheet.csv", **options)

    return read


def with_dates(first, second):
    return CLEAN.replace("2026-01-02", first).replace("2026-01-13", second)


SAVED = {
    "clean": CLEAN,
    "crlf and a byte-order mark": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "windows-1252": CLEAN.encode("cp1252"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "grouped digits": CLEAN.replace("1200", '"1,200"'),
    "grouped digits in europe": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "a separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "titles": "Term 1, score sheet\nDate:,2026-02-01\n\n" + CLEAN,
    "empty rows and columns": CLEAN.replace("\n", ",,\n,,,,,\n\n"),
    "a repeated header": CLEAN.replace("007", "person,date,score,daily_load\n007"),
    "other headers": CLEAN.replace(
        "person,date,score,daily_load", " Student ID ,DATE,Score (%),Daily Load"
    ),
    "spaces": CLEAN.replace(",", " , "),
    "n/a": CLEAN.replace(",,", ",N/A,"),
    "percent signs": CLEAN.replace("71.5", "71.5%"),
    "an index column": "," + CLEAN.replace("Zoë", "0,Zoë").replace("007", "1,007"),
    "units, totals and notes": CLEAN.replace("Zoë", ",,points,au\nZoë")
    + "Total,,71.5,1203.25\nEnd of list\n",
    "decomposed accents": CLEAN.replace("ë", "e\u0308"),
    "wide digits": CLEAN.replace("71.5", "\uff17\uff11.5"),
    "day first": with_dates("02/01/2026", "13/01/2026"),
    "month first": with_dates("1/2/26", "1/13/26"),
    "dotted dates": with_dates("2.1.2026", "13.01.2026"),
    "month names": with_dates("2 Jan 2026", '"January 13, 2026"'),
    "times of day": with_dates("2026-01-02T23:30:00-08:00", "2026/01/13 00:10"),
    "serial dates": with_dates("46024", "46035"),
    "compact dates": with_dates("20260102", "20260113"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, form):
    pd.testing.assert_frame_equal(read(SAVED[form]), EXPECTED)


def test_parquet_reads_like_csv(tmp_path):
    typed = EXPECTED.assign(date=pd.to_datetime(EXPECTED.date)).astype({"person": "category"})
    typed.set_index(["person", "date"]).to_parquet(tmp_path / "sheet.parquet")
    pd.testing.assert_frame_equal(
        postureops.read(tmp_path / "sheet.parquet"), EXPECTED, check_like=True
    )


@pytest.mark.parametrize(
    ("content", "option", "settled", "column", "value"),
    [
        (
            with_dates("02/01/2026", "03/01/2026"),
            "--date-order",
            {"date_order": "mdy"},
            "date",
            "2026-02-01",
        ),
        ("person;load\na;1.200\n", "--decimal", {"decimal": ","}, "load", 1200),
        ('person,load\na,"1,200"\n', "--decimal", {"decimal": ","}, "load", 1.2),
        (
            "person,score\n" + "a,4\nb,2\nc,5\nd,1\ne,3\n",
            "--score-scale",
            {"score_scale": (1, 5)},
            "score",
            75,
        ),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(
    read, content, option, settled, column, value
):
    with pytest.raises(InputError, match=rf"sheet\.csv: .*{option}"):
        read(content)
    assert read(content, **settled)[column][0] == value


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        ("person,score\n", "no rows"),
        ("shopping,list\nmilk,eggs\n", "neither a keypoint table"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"),
        (b"PAR1 and no more", "not a readable Parquet"),
        ("person,score,Score\na,50,60\n", "two columns are both 'score'"),
        (CLEAN.replace("71.5", "good"), "row 2: score is not a number: 'good'"),
        (
            with_dates("2026-02-30", "March 2026"),
            r"row 2: date is not a date: '2026-02-30' \(and 1 more",
        ),
        (CLEAN.replace("71.5", "71,5"), "row 2: it has 5 cells, and the header has 4"),
        (CLEAN.replace("Zoë", '"Zoë'), "row 2 has a stray or unclosed quotation mark"),
        (",".join(f"c{n}" for n in range(2001)) + "\n1\n", "limit is 2,000"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(read, content, cause):
    with pytest.raises(InputError, match=rf"sheet\.csv: .*{cause}"):
        read(content)


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit is 1024 MB"):
        postureops.read(tmp_path / "huge.csv")


def test_keypoints_get_our_names_one_spelling_and_no_zeros(read):
    table = read(
        "Class,Nose_X,Nose_Y,LShoulder_x,LShoulder_y,RShoulder_x,RShoulder_y,RShoulder_visibility,note\n"
        "Head down,5,6,7,8,0,0,0.4,x\nHEADDOWN,5,6,7,8,9,0,0.9,y\n"
    )
    assert table.label.tolist() == ["Head down"] * 2
    assert table.columns[-3:].tolist() == [
        "right_shoulder_x",
        "right_shoulder_y",
        "right_shoulder_conf",
    ]
    np.testing.assert_array_equal(table.right_shoulder_x, [np.nan, 9])


CELLS = st.sampled_from(
    [
        "person",
        "date",
        "score",
        "nose_x",
        "1",
        "1,5",
        "2.500",
        "1e999",
        "3/4/5",
        "May 3",
        '"',
        "",
        "é",
    ]
)


@given(
    st.lists(st.lists(CELLS | st.text(max_size=4), max_size=5), max_size=6), st.sampled_from(",;\t")
)
def test_any_text_gives_a_table_or_our_own_error(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("\n".join(map(separator.join, rows)))
    with contextlib.suppress(InputError):
        assert len(postureops.read(path)) > 0


def test_a_workbook_reads_like_csv_and_asks_which_sheet(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "scores.xlsx"
    book.active.append(["Read me first"])
    term = book.create_sheet("Term 1")
    for row in (["Scores"], [], list(EXPECTED), ["Zoë", datetime(2026, 1, 2), 71.5, 1200]):
        term.append(row)
    term.append(["007", "13/01/2026", None, 3.25])
    book.save(path)
    pd.testing.assert_frame_equal(postureops.read(path), EXPECTED)
    book.copy_worksheet(term)
    book.save(path)
    with pytest.raises(InputError, match="choose one with --sheet"):
        postureops.read(path)
    pd.testing.assert_frame_equal(postureops.read(path, sheet="term 1"), EXPECTED)


def test_a_column_for_each_rater_becomes_a_row_for_each(read):
    table = read(
        "Name,Student Number,Rater 1,Rater 2,sae\nAna,20231187,70,80,5\nBen,2,,60,6\nCy,3,,,7\n"
    )
    assert table.fillna({"rater": "", "score": -1}).to_numpy().tolist() == [
        ["Ana", 5, "rater_1", 70],
        ["Ana", 5, "rater_2", 80],
        ["Ben", 6, "rater_2", 60],
        ["Cy", 7, "", -1],
    ]


def test_a_mapping_covers_other_names(read):
    rename = {"Schüler": "person", "Nase": "nose", "Schulter L": "left_shoulder"}
    table = read(
        "Schüler,Nase_x,Nase_y,Schulter L x,Schulter L y,neck_x,neck_y\nAna,50,20,70,60,50,60\n",
        rename=rename,
    )
    assert table[["person", "nose_y", "left_shoulder_x"]].to_numpy().tolist() == [["Ana", 20, 70]]
