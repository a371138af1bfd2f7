"""Exports are run by the programs that they are meant for, and people's text stays text in them."""

import io
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import boxscan
from boxscan.core.errors import InputError
from boxscan.core.expressions.parsing import parse_expression
from boxscan.core.expressions.printing import LATEX, escape_latex, write
from boxscan.core.expressions.tree import Number, evaluate
from boxscan.core.findings.formulas import build_exporter
from boxscan.core.formulas.exporting import NOTATIONS, Exporter, export_network, export_rule, node_equations
from boxscan.core.formulas.formats.excel import with_semicolons
from boxscan.core.formulas.programs import build_as_printed
from boxscan.core.formulas.readout import read_formula
from boxscan.core.models.activations import ACTIVATIONS
from boxscan.core.models.designs import HAND_SET_CUBIC, build_model
from boxscan.core.models.power_sum import PowerSum
from boxscan.core.tables.roles import Roles
from boxscan.core.tables.table import Table

from .test_formula_exact import draw_graph, read_article, roles_for, samples_for

ID_FIRST = Path(__file__).parent / "fixtures" / "faults" / "id_first.csv"
ODD_NAMES = ("=1+1", 'a"b\\\n)', "![a](b) $x_{%}^~&#", "lambda", "sin", "x1", "<r>b</r>", "N", "n", "score")
ODD_LABELS = ('=SORT(A1)&"', "'''\\ {0} " + "long" * 80)
AWKWARD = (
    *("-x^2", "-2^x", "-(x^2)/3", "2^(-x)", "(-x)^3", "x^2^0.5", "1/(2x)", "x-(y-1)", "-(x+y)", "||x|-y|"),
    *("tan(x)", "log(x)+sqrt(y)", "max(x,min(y,1))", "step(x-1)", "sigmoid(-x)", "1e-7x*12000000", "x/y/2"),
    *("cbrt(x-y)", "asin(x/2)-acos(y/2)*atan(x)", "-x/y"),
)


def make_exporter(model, points, roles=None, *, as_rule=False):
    """For a table with a column of IDs first, the target next, and then the inputs."""
    roles, answers = roles or roles_for(model), model.predict(points)
    target = [roles.classes[index] for index in answers] if model.classes else answers
    columns = {"id": 100 + np.arange(len(points)), roles.target: target}
    table = Table.of(columns | dict(zip(model.inputs, points.T, strict=True)))
    readout = read_formula(model, samples_for(model, points), roles) if as_rule else None
    return Exporter(model, roles, table, readout)


def make_odd_case(**options):
    random = np.random.default_rng(0)
    model = build_model("line", ODD_NAMES, 2).with_parameters(random.normal(size=len(ODD_NAMES) + 1))
    roles = Roles(ODD_NAMES, "=t\n", "classes", ODD_LABELS)
    return make_exporter(model, random.normal(size=(12, len(ODD_NAMES))), roles, **options)


def make_wide_case(classes):
    """A network that is too long for one cell."""
    random = np.random.default_rng(0)
    model = build_model("16,16:sine", "xy", classes)
    model = model.with_parameters(random.normal(size=len(model.parameters)))
    return make_exporter(model, random.uniform(-5, 5, (12, 2)))


def make_mixed_frame():
    """Categories that a spreadsheet reads as booleans and numbers, dates, and blanks in each kind."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "note": [f"row {number}" for number in range(60)],
            "port": random.choice(["Le Havre", 'a "b", c.', "1.5", None], 60),
            "paid": random.choice(["True", "False", None], 60),
            "age": np.where(random.random(60) < 0.2, np.nan, random.uniform(1, 80, 60)),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(400, size=60), "D"),
        }
    )
    frame.loc[3, "day"] = pd.NaT
    effects = frame.port.map({"Le Havre": 3, "1.5": -3}).fillna(0) + 4 * (frame.paid == "False")
    amount = effects + frame.age.fillna(60) / 10 + frame.day.dt.day_of_year.fillna(0) / 100
    return frame.assign(amount=amount, late=(amount > amount.median()).astype(int))


@pytest.fixture(scope="module")
def cases():
    """Random graphs, a power sum, awkward derived inputs, odd names, and tables that aren't all numbers."""
    pairs = [draw_graph(seed, classes, tuple(ACTIVATIONS)) for seed in range(8) for classes in (0, 2, 3)]
    points, parameters = (
        np.random.default_rng(0).uniform(0.2, 1.4, (12, 2)),
        np.array([-1, 2, 0, 3, 1 / 3, -1.5, 0.25]),
    )
    pairs.append((PowerSum(("a", "b"), 0, parameters, parameters == 0), points))
    for text in AWKWARD:
        model = build_model("line", "xy", 0, derived=[parse_expression(text, ("x", "y"))])
        pairs.append((model.with_weights({"B3→B4": 1}, others=0.0), points))
    found = [make_exporter(model, points[:12]) for model, points in pairs]
    found += [make_exporter(*draw_graph(1, classes), as_rule=True) for classes in (0, 2, 4)]
    frame, inputs = make_mixed_frame(), ["port", "paid", "age", "day"]
    for target, design in (
        ("late", "2:tanh"),
        ("amount", "amount = a*age + b*(port is blank or 1.5) + c*day"),
    ):
        result = boxscan.fit(frame, target, inputs=inputs, design=design, aim="exact", budget=20)
        found.append(
            build_exporter(result.project.with_threshold(0.2) if target == "late" else result.project)
        )
    return [*found, make_odd_case(), make_odd_case(as_rule=True)]


def check_answers(answers, exporter, scores=None):
    """Against the model's own arithmetic. None stands for no answer."""
    model, roles, table = exporter.model, exporter.roles, exporter.table
    model = build_as_printed(exporter.readout, model, roles) if exporter.readout else model
    points = model.encoder.encode(table, roles.inputs)
    if model.classes:
        labels = [float(label) if table[roles.target].is_numeric else label for label in roles.classes]
        assert answers == [labels[index] for index in model.predict(points)]
    else:
        assert np.array(answers, float) == pytest.approx(
            model.predict(points), rel=1e-9, abs=1e-9, nan_ok=True
        )
    if scores is not None and model.classes == 2:
        assert scores == pytest.approx(model.scores(points)[:, 0], rel=1e-7, abs=1e-7)


def list_cells(table):
    """The rows as a spreadsheet holds them once it has opened the table."""
    opened = {"True": True, "False": False, "1.5": 1.5, "": None}
    columns = [
        [
            None if v != v else pd.Timestamp(v, unit="D") if c.date_order else opened.get(v, v)
            for v in c.values.tolist()
        ]
        for c in table.columns
    ]
    return [list(row) for row in zip(*columns, strict=True)]


def test_exported_python_runs_and_matches(cases):
    for exporter in cases:
        scope, model = {}, exporter.model
        exec(exporter.write("python").text, scope)
        places = [exporter.table.names.index(name) for name in model.inputs]
        rows = [[row[place] for place in places] for row in list_cells(exporter.table)]
        scores = [scope["score"](*row) for row in rows] if model.classes == 2 else None
        check_answers([scope["predict"](*row) for row in rows], exporter, scores)
        if model.classes == 2 and not (exporter.readout or model.has_step_output):
            chances = model.outputs(model.encoder.encode(exporter.table, model.inputs))[:, 0]
            assert [scope["probability"](*row) for row in rows] == pytest.approx(chances, abs=1e-9)


def recalculate(books, folder):
    """Have LibreOffice work out the workbooks. openpyxl saves formulas without any stored answers."""
    if not (soffice := shutil.which("soffice")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("LibreOffice (soffice) is not installed.")
    paths = [folder / f"{index}.xlsx" for index in range(len(books))]
    for book, path in zip(books, paths, strict=True):
        book.save(path)
    options = [f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless", "--convert-to", "xlsx"]
    subprocess.run([soffice, *options, "--outdir", folder / "out", *paths], check=True, timeout=180)
    return [openpyxl.load_workbook(folder / "out" / path.name, data_only=True) for path in paths]


def open_workbook(exporter, **options):
    return openpyxl.load_workbook(io.BytesIO(exporter.write_workbook()), **options)


def paste(book, rows, formulas):
    """A new sheet with a heading and `rows`, and with `formulas` filled down beside them."""
    sheet = book.create_sheet()
    sheet.append(["heading"])
    for line, row in enumerate(rows, start=2):
        sheet.append([*row, *(re.sub(r"\b([A-Z])2\b", rf"\g<1>{line}", formula) for formula in formulas)])
        for cell in sheet[line][: len(row)]:
            cell.data_type = "s" if cell.data_type == "f" else cell.data_type
    return sheet.title


def read_column(sheet, place):
    return [None if row[place] == "" else row[place] for row in sheet.iter_rows(min_row=2, values_only=True)]


def test_a_real_spreadsheet_engine_gives_the_same_answers_beside_the_table(cases, tmp_path):
    book, frame = openpyxl.Workbook(), pd.read_csv(ID_FIRST)
    titles = []
    for exporter in cases:
        formulas = [exporter.write("excel").text, exporter.write("excel", score=True).text.split("\t")[0]]
        titles.append(paste(book, list_cells(exporter.table), formulas))
    result = boxscan.fit(ID_FIRST, "t", design="line")
    id_first = paste(book, frame.to_numpy(object).tolist(), [result.formula.excel])
    chosen = [*cases[-4:], *map(make_wide_case, (0, 2, 3))]
    computed, *downloads = recalculate([book, *map(open_workbook, chosen)], tmp_path)
    for title, exporter in zip(titles, cases, strict=True):
        check_answers(read_column(computed[title], -2), exporter, read_column(computed[title], -1))
    assert (
        read_column(computed[id_first], -1)
        == frame.t.tolist()
        == result.formula.predict(frame).prediction.tolist()
    )
    for download, exporter in zip(downloads, chosen, strict=True):
        width, stored = len(exporter.table.columns), open_workbook(exporter, data_only=True)["Rows"]
        assert [cell.value.strip() for cell in download["Rows"][1][:width]] == [
            n.strip() for n in exporter.table.names
        ]
        check_answers(read_column(download["Rows"], width), exporter)
        for place in range(width, stored.max_column):
            assert read_column(stored, place) == pytest.approx(read_column(download["Rows"], place), abs=1e-7)


def test_excel_says_which_cells_it_reads_and_has_a_semicolon_spelling():
    export = build_exporter(boxscan.fit(ID_FIRST, "t", design="line").project).write("excel")
    assert "into E2" in export.notes[0] and "a from B2, b from C2" in export.notes[0]
    assert with_semicolons('=IF(A2>1.5E-7,"a, ""b.""",MAX(1,2))') == '=IF(A2>1,5E-7;"a, ""b.""";MAX(1;2))'


def test_a_value_that_was_set_aside_is_a_blank():
    frame = pd.DataFrame({"a": [*range(40), 999_999], "t": [*range(0, 80, 2), 7]})
    formula, scope = boxscan.fit(frame, "t", design="t = k*a").formula, {}
    exec(formula.python, scope)
    assert scope["predict"](3) == 6 and np.isnan(scope["predict"](999_999))
    assert formula.excel == '=IF(OR(COUNT(A2)<1,A2=999999),"",2*A2)'


def test_a_network_too_long_for_one_cell_gets_a_column_for_each_node():
    exporter = make_wide_case(2)
    with pytest.raises(InputError, match="8,192 characters"):
        exporter.write("excel")
    headings = [cell.value for cell in open_workbook(exporter)["Rows"][1][4:9]]
    assert [heading.split()[0] for heading in headings] == ["predicted", "score", "probability", "B1", "B2"]


def test_in_a_workbook_only_the_added_columns_hold_formulas():
    book = open_workbook(make_odd_case())
    live = {(sheet.title, c.column) for sheet in book for row in sheet for c in row if c.data_type == "f"}
    assert live == {("Rows", len(ODD_NAMES) + place) for place in (3, 4, 5)}


@pytest.mark.parametrize("text", AWKWARD)
def test_text_for_people_reads_back_to_the_same_value(text):
    expression, values = parse_expression(text, ("x", "y")), {"x": 0.7, "y": 1.9}
    again = parse_expression(write(expression), ("x", "y"))
    assert evaluate(again, values) == pytest.approx(evaluate(expression, values))


def test_large_round_numbers_are_written_with_an_exponent():
    texts = [write(Number(value)) for value in (1.1e8, 250000, 123456789, -3e7)]
    assert texts == ["1.1e8", "250000", "123456789", "-3e7"]
    assert write(Number(1.1e8), LATEX) == r"1.1 \cdot 10^{8}"


def test_latex_keeps_names_inside_text(cases):
    assert (
        escape_latex("$a_b$ \\x{%}\x00\n^") == r"\text{\$a\_b\$ \textbackslash{}x\{\%\} \textasciicircum{}}"
    )
    for exporter in cases[-2:]:
        # Take out each piece of text. What is left must be only our own notation.
        bare = re.sub(
            r"\\text\{(\\text[a-z]+\{\}|\\[#$%&_{}]|[^\\#$%&_{}^~])*\}", "", exporter.write("latex").text
        )
        assert not re.search(r"""[#$%"'!~]|lambda|long""", bare)
        assert bare.count("{") == bare.count("}")


def test_the_article_cubic_in_each_notation():
    readout = read_article(HAND_SET_CUBIC)
    model = build_model("cubic", ("Pounds", "Inches"), 2, (144, 66)).with_weights(HAND_SET_CUBIC, others=0.0)
    roles = Roles(model.inputs, "Sex", "classes", ("M", "F"))
    latex, python, excel, desmos = (export_rule(readout, model, roles, notation) for notation in NOTATIONS)
    assert latex == r"\text{F}\text{ when }\text{Inches} > 0.008\left(\text{Pounds} - 144\right)^{3} + 66"
    assert "def predict(pounds, inches):" in python
    assert excel == '=IF(COUNT(A2,B2)<2,"",IF(B2-(0.008*(A2-144)^3+66)>0,"F","M"))'
    assert desmos == r"y > 0.008\left(x - 144\right)^{3} + 66"
    equations = node_equations(model)
    assert equations[0] == r"B_{1} = \text{Pounds} - 144"
    assert equations[2] == r"B_{3} = \left(0.2B_{1}\right)^{3}"
    assert equations[8] == r"B_{9} = \sigma\left(-B_{7} + B_{8}\right)"
    lines = export_network(model, roles, "desmos").splitlines()
    assert lines[0] == r"B_{1}\left(x,y\right) = x - 144"
    assert lines[-1] == r"-B_{7}\left(x,y\right) + B_{8}\left(x,y\right) > 0"


def test_desmos_draws_a_surface_by_contours_and_slides_the_other_inputs():
    frame = pd.DataFrame(
        {"a": range(9), "b": [0, 1, 2] * 3, "kind": list("pqpqpqpqp"), "t": range(0, 90, 10)}
    )
    project = boxscan.fit(frame, "t", inputs=["a", "b", "kind"], design="t = 2*a*b + (kind is q)").project
    export = Exporter(project.model, project.roles, project.table, slice_at={"kind": 1}).write("desmos")
    assert export.text.splitlines() == [
        "v_{1} = 1",
        r"f\left(x,y\right) = 2x \cdot y + \left\{0.5 - \left|v_{1} - 1\right|>0:1,0\right\}",
        r"\left[10,20,30,40,50,60,70\right] = f\left(x,y\right)",
    ]
    assert "x is a; y is b; v1 is kind (0 for p, 1 for q)" in export.notes[0]


def test_a_format_that_cannot_hold_the_network_says_so():
    deep = build_model("20,20,20,20,20,20:cube", "abc", 2)
    with pytest.raises(InputError, match="8,192 characters"):
        export_network(deep, roles_for(deep), "excel")
    with pytest.raises(InputError, match="too long to paste"):
        export_network(deep, roles_for(deep), "desmos")
    with pytest.raises(InputError, match="not a notation"):
        export_network(deep, roles_for(deep), "word")
    assert len(export_network(deep, roles_for(deep), "python")) < 100_000
