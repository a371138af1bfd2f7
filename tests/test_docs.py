"""The manual's examples work, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from boxscan.core.cli import main

ROOT = Path(__file__).parents[1]


def find_block(page, language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)[1]


@pytest.mark.parametrize(
    ("page", "code", "output"),
    [("python.md", "py", "output"), ("python.md", "python", "text"), ("../README.md", "py", "output")],
)
def test_the_python_examples_print_what_the_manual_says(page, code, output, capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    exec(find_block(page, code), {})
    assert capsys.readouterr().out == find_block(page, output)


def test_the_command_line_example_runs(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    assert [main(shlex.split(line)[1:]) for line in find_block("cli.md", "sh").splitlines()] == [0, 0, 0]


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    pages = list((ROOT / "docs").glob("*.md"))
    for page in [ROOT / "README.md", *pages]:
        prose = re.sub("`[^`]*`", "", page.read_text("utf-8"))
        for target in re.findall(r"\]\(([^):#]+)[^)]*\)", prose):
            assert (page.parent / target).exists() or target in ("https", "http"), f"{page.name}: {target}"
    assert all(f"(docs/{page.name})" in (ROOT / "README.md").read_text("utf-8") for page in pages)
