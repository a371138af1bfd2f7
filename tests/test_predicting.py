"""Every row to predict keeps its line and its cells, and says what is wrong with it."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

import boxscan
from boxscan.core.predicting import expect_inputs, predict_table
from boxscan.core.tables.reading import read_table
from boxscan.core.tables.writing import write_csv


@pytest.fixture(scope="module")
def result():
    """y = mass/100, and 10 more in the north. The median mass is 4000."""
    mass, side = np.linspace(3000, 5000, 21), ["north", "south", "south"] * 7
    frame = pd.DataFrame({"mass": mass, "side": side, "y": mass / 100 + [10, 0, 0] * 7})
    return boxscan.fit(frame, "y", design="line", aim="exact")


def predict(result, text):
    answers = predict_table(result.project, read_table(text.encode(), expect_inputs(result.project)))
    return list(csv.DictReader(io.StringIO(write_csv(answers, for_spreadsheet=False))))


LINES = {
    "007,3500.0,north": (45, "", ""),
    "008,3500": (None, "the line has 2 cells where 3 are expected", ""),
    "": (None, "the line is blank", ""),
    "009,abc,south": (None, '"abc" in mass is not a number', ""),
    "010,1,2,south": (None, "the line has 4 cells where 3 are expected", ""),
    "011,,": (None, "no value for mass, side", ""),
    "012,NA,NORTH": (50, "", "mass is blank, and was filled in with 4000"),
    "013,3500,east": (35, "", 'side has the unseen category "east", so it counts as south'),
    "014,3500,NA": (35, "", "side is blank, so it counts as south"),
    "015,3.5,south": (0.035, "", "mass is 3.5, far outside the data (3000 to 5000)"),
    "016,5100,south": (51, "", ""),
}


def test_each_line_has_its_row_as_given_and_its_true_reason(result):
    rows = predict(result, "\n".join(["id,mass,side", *LINES, "", ""]))
    for row, (line, (answer, reason, warning)) in zip(rows, LINES.items(), strict=True):
        assert ",".join([row["id"], row["mass"], row["side"]]).rstrip(",") == line.rstrip(",")
        assert (row["reason"], row["warning"]) == (reason, warning)
        assert (float(row["prediction"]) if row["prediction"] else None) == pytest.approx(answer, abs=0.05)


def test_clean_rows_get_no_remarks_whatever_the_other_columns_hold(result):
    rows = predict(result, "side;when;mass\n\nsouth;01/02/2024;3500,5\n\nnorth;03/04/2024;4000\n")
    assert list(rows[0]) == ["side", "when", "mass", "prediction"]
    assert [(row["when"], row["mass"]) for row in rows] == [("01/02/2024", "3500.5"), ("03/04/2024", "4000")]


def test_a_frame_of_text_is_read_as_a_file_is(result):
    answers = result.predict(pd.DataFrame({"mass": ["3500", "?", "heavy"], "side": "south"}))
    np.testing.assert_allclose(answers["prediction"], [35, 40, np.nan], atol=0.05)
    assert answers["reason"][2] == '"heavy" in mass is not a number'
