"""Writing a table as CSV that reads back the same."""

import csv
import io
import re

from .table import Table

PLAIN_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)
# Text that already starts with apostrophes gets one more, so that taking one off is always right.
# A sign on its own, as in the classes + and -, is no formula.
_FORMULA = re.compile(r"'*([=@\t\r]|[-+].)", re.DOTALL)


def write_csv(table: Table, *, for_spreadsheet: bool) -> str:
    """Commas, decimal points and full precision. `for_spreadsheet` keeps text from running as a formula."""
    names = list(table.names)
    columns = [column.labels.tolist() for column in table.columns]
    if for_spreadsheet:
        names = list(map(defuse_text, names))
        columns = [
            cells if column.is_numeric and not column.spellings else list(map(defuse_text, cells))
            for column, cells in zip(table.columns, columns, strict=True)
        ]
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(names)
    writer.writerows(zip(*columns, strict=True))
    return output.getvalue()


def defuse_text(text: str) -> str:
    """`text` behind an apostrophe, if a spreadsheet would take it for a formula."""
    return f"'{text}" if _FORMULA.match(text) and not PLAIN_NUMBER.fullmatch(text) else text


def restore_text(text: str) -> str:
    """Undo `defuse_text`."""
    return text[1:] if text.startswith("'") and defuse_text(text[1:]) == text else text
