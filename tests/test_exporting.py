"""Exports are run by the programs that they are meant for, and people's text stays text in them."""

import io
import os
import re
import shutil
import subprocess

import numpy as np
import openpyxl
import pytest

from boxscan.core.errors import InputError
from boxscan.core.expressions.parsing import parse_expression
from boxscan.core.expressions.printing import LATEX, escape_latex, write
from boxscan.core.expressions.tree import Number, evaluate
from boxscan.core.formulas.exporting import (
    NOTATIONS,
    export_network,
    export_rule,
    node_equations,
    write_workbook,
)
from boxscan.core.formulas.readout import read_formula
from boxscan.core.models.activations import ACTIVATIONS
from boxscan.core.models.designs import HAND_SET_CUBIC, build_model
from boxscan.core.models.power_sum import PowerSum
from boxscan.core.tables.roles import Roles

from .test_formula_exact import draw_graph, read, read_article, roles_for, run_printed, samples_for

ODD_NAMES = ("=1+1", 'a"b\\\n)', "![a](b) $x_{%}^~&#", "lambda", "sin", "x1", "<r>b</r>", "N", "n")
ODD_LABELS = ('=SORT(A1)&"', "'''\\ {0} " + "long" * 80)
AWKWARD = (
    "-x^2",
    "-2^x",
    "-(x^2)/3",
    "2^(-x)",
    "(-x)^3",
    "x^2^0.5",
    "1/(2x)",
    "x-(y-1)",
    "-(x+y)",
    "||x|-y|",
)
AWKWARD += (
    "tan(x)",
    "log(x)+sqrt(y)",
    "max(x,min(y,1))",
    "step(x-1)",
    "sigmoid(-x)",
    "1e-7x*12000000",
    "x/y/2",
)


def list_cases():
    """Models with their rows and roles: random graphs, a power sum, awkward derived inputs and odd names."""
    pairs = [draw_graph(seed, classes) for seed in range(8) for classes in (0, 2, 4)]
    pairs += [draw_graph(seed, classes, tuple(ACTIVATIONS)) for seed in range(8) for classes in (0, 2, 3)]
    random = np.random.default_rng(0)
    points, parameters = random.uniform(0.2, 1.4, (40, 2)), np.array([-1, 2, 0, 3, 1 / 3, -1.5, 0.25])
    pairs.append((PowerSum(("a", "b"), 0, parameters, parameters == 0), points))
    for text in AWKWARD:
        model = build_model("line", "xy", 0, derived=[parse_expression(text, ("x", "y"))])
        pairs.append((model.with_weights({"B3→B4": 1}, others=0.0), points))
    cases = [(model, points, roles_for(model)) for model, points in pairs]
    return [*cases, make_odd_case()]


def make_odd_case():
    random = np.random.default_rng(0)
    model = build_model("line", ODD_NAMES, 2).with_parameters(random.normal(size=len(ODD_NAMES) + 1))
    return model, random.normal(size=(40, len(ODD_NAMES))), Roles(ODD_NAMES, "=t\n", "classes", ODD_LABELS)


def make_wide_case(classes):
    """A network that is too tangled for any short rule, and too long for one cell."""
    random = np.random.default_rng(0)
    model = build_model("16,16:sine", "xy", classes)
    model = model.with_parameters(random.normal(size=len(model.parameters)))
    points = random.uniform(-5, 5, (30, 2))
    return model, points, roles_for(model), read(model, points)


def open_workbook(model, points, roles, readout, **options):
    download = write_workbook(readout, model, roles, samples_for(model, points))
    return openpyxl.load_workbook(io.BytesIO(download), **options)


@pytest.fixture(scope="module")
def cases():
    return [
        (m, points, roles, read_formula(m, samples_for(m, points), roles))
        for m, points, roles in list_cases()
    ]


def check_answers(answers, model, points, roles, readout=None):
    """With a `readout`, the answers are the rule's, which may differ only on the rows that it names."""
    wanted = model.predict(points)
    if model.classes:
        rules = readout.rules if readout else ()
        named = {row for rule in rules if rule.formula for row in rule.formula.differing}
        assert {row for row, k in enumerate(wanted) if answers[row] != roles.classes[k]} <= named
    else:
        wanted = run_printed(readout.rules[0].formula.expression, model, points) if readout else wanted
        assert answers == pytest.approx(wanted, abs=1e-9 * np.abs(wanted).max())


def has_rule(readout):
    return all(rule.formula for rule in readout.rules)


def run_python(source, points):
    scope = {}
    exec(source, scope)
    assert set(scope) == {"__builtins__", "predict"}
    return [scope["predict"](*row) for row in points.tolist()]


def test_exported_python_runs_and_matches(cases):
    for model, points, roles, readout in cases:
        check_answers(run_python(export_network(model, roles, "python"), points), model, points, roles)
        if has_rule(readout):
            answers = run_python(export_rule(readout, model, roles, "python"), points)
            check_answers(answers, model, points, roles, readout)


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


def test_a_real_spreadsheet_engine_gives_the_same_answers(cases, tmp_path):
    book, checks = openpyxl.Workbook(), []
    for model, points, roles, readout in cases:
        formulas = [(export_network(model, roles, "excel"), None)]
        try:
            formulas += [(export_rule(readout, model, roles, "excel"), readout)] if has_rule(readout) else []
        except InputError as refusal:
            # A cell holds each score twice, so only a rule that fills half of it may be refused.
            assert "8,192 characters" in str(refusal) and len(readout.text) > 4_096
        for formula, source in formulas:
            sheet = book.create_sheet()
            sheet.append(["inputs"])
            for line, row in enumerate(points[:12].tolist(), start=2):
                sheet.append([*row, re.sub(r"\b([A-Z])2\b", rf"\g<1>{line}", formula)])
            checks.append((sheet.title, model, points[:12], roles, source))
    # The odd names, the longest rule, and networks that need a column for each node.
    chosen = [cases[-1], max(cases, key=lambda case: len(case[3].text)), *map(make_wide_case, (0, 2, 3))]
    computed, *downloads = recalculate([book, *(open_workbook(*case) for case in chosen)], tmp_path)
    for title, *case in checks:
        check_answers([row[-1] for row in computed[title].iter_rows(min_row=2, values_only=True)], *case)
    for download, (model, points, roles, readout) in zip(downloads, chosen, strict=True):
        header, *rows = download["Rows"].iter_rows(values_only=True)
        assert tuple(name.strip() for name in header[: len(model.inputs)]) == model.inputs
        answers = [row[len(model.inputs) + 1] for row in rows]
        check_answers(answers, model, points, roles, readout if has_rule(readout) else None)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_a_network_too_long_for_one_cell_gets_a_column_for_each_node(classes):
    model, points, roles, readout = make_wide_case(classes)
    with pytest.raises(InputError, match="8,192 characters"):
        export_network(model, roles, "excel")
    header, *rows = open_workbook(model, points, roles, readout, data_only=True)["Rows"].values
    assert header[3:6] == ("target by the network", "B1", "B2")
    check_answers([row[3] for row in rows], model, points, roles)
    assert [row[header.index("score 1")] for row in rows] == pytest.approx(model.scores(points)[:, 0])


def test_in_a_workbook_only_the_last_column_holds_formulas(cases):
    book = open_workbook(*cases[-1])
    live = {
        (sheet.title, cell.column) for sheet in book for row in sheet for cell in row if cell.data_type == "f"
    }
    assert live == {("Rows", len(ODD_NAMES) + 2)}
    stored = open_workbook(*cases[-1], data_only=True)["Rows"]
    check_answers([row[-1] for row in stored.iter_rows(min_row=2, values_only=True)], *cases[-1])


@pytest.mark.parametrize("text", AWKWARD)
def test_text_for_people_reads_back_to_the_same_value(text):
    expression, values = parse_expression(text, ("x", "y")), {"x": 0.7, "y": 1.9}
    again = parse_expression(write(expression), ("x", "y"))
    assert evaluate(again, values) == pytest.approx(evaluate(expression, values))


def test_large_round_numbers_are_written_with_an_exponent():
    assert [write(Number(value)) for value in (1.1e8, 250000, 123456789, -3e7)] == [
        "1.1e8",
        "250000",
        "123456789",
        "-3e7",
    ]
    assert write(Number(1.1e8), LATEX) == r"1.1 \cdot 10^{8}"


def test_latex_keeps_names_inside_text(cases):
    assert (
        escape_latex("$a_b$ \\x{%}\x00\n^") == r"\text{\$a\_b\$ \textbackslash{}x\{\%\} \textasciicircum{}}"
    )
    model, _, roles, readout = cases[-1]
    for latex in (export_rule(readout, model, roles, "latex"), export_network(model, roles, "latex")):
        # Take out each piece of text. What is left must be only our own notation.
        bare = re.sub(r"\\text\{(\\text[a-z]+\{\}|\\[#$%&_{}]|[^\\#$%&_{}^~])*\}", "", latex)
        assert not re.search(r"""[#$%"'!~]|lambda|long""", bare)
        assert bare.count("{") == bare.count("}")


def test_the_article_cubic_in_each_notation():
    readout = read_article(HAND_SET_CUBIC)
    model = build_model("cubic", ("Pounds", "Inches"), 2, (144, 66)).with_weights(HAND_SET_CUBIC, others=0.0)
    roles = Roles(model.inputs, "Sex", "classes", ("M", "F"))
    latex, python, excel, desmos = (export_rule(readout, model, roles, notation) for notation in NOTATIONS)
    assert latex == r"\text{F}\text{ when }\text{Inches} > 0.008\left(\text{Pounds} - 144\right)^{3} + 66"
    assert python.startswith("def predict(pounds, inches):")
    assert excel == '=IF(B2-(0.008*(A2-144)^3+66)>0,"F","M")'
    assert desmos == r"y > 0.008\left(x - 144\right)^{3} + 66"
    equations = node_equations(model)
    assert equations[0] == r"B_{1} = \text{Pounds} - 144"
    assert equations[2] == r"B_{3} = \left(0.2B_{1}\right)^{3}"
    assert equations[8] == r"B_{9} = \sigma\left(-B_{7} + B_{8}\right)"
    lines = export_network(model, roles, "desmos").splitlines()
    assert lines[0] == r"B_{1}\left(x,y\right) = x - 144"
    assert lines[-1] == r"-B_{7}\left(x,y\right) + B_{8}\left(x,y\right) > 0"


def test_a_format_that_cannot_hold_the_network_says_so():
    deep = build_model("20,20,20,20,20,20:cube", "abc", 2)
    with pytest.raises(InputError, match="8,192 characters"):
        export_network(deep, roles_for(deep), "excel")
    with pytest.raises(InputError, match="two inputs"):
        export_network(deep, roles_for(deep), "desmos")
    with pytest.raises(InputError, match="not a notation"):
        export_network(deep, roles_for(deep), "word")
    assert len(export_network(deep, roles_for(deep), "python")) < 100_000


def test_with_no_rule_the_export_says_so_and_the_workbook_holds_the_network():
    model = build_model("2:sine", "xy", 2).with_weights(
        {"B1→B3": 9, "B2→B3": 7, "B1→B4": -8, "B2→B4": 11, "B3→B5": 1, "B4→B5": 1}, others=0.0
    )
    points = np.random.default_rng(0).uniform(-5, 5, (100, 2))
    readout, roles = read(model, points), roles_for(model)
    for notation in NOTATIONS:
        with pytest.raises(InputError, match="whole network"):
            export_rule(readout, model, roles, notation)
    book = open_workbook(model, points, roles, readout)
    assert book["Rows"]["D1"].value == "target by the network" and "SIN(" in book["Rows"]["D2"].value
