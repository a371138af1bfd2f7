"""Installed outside the checkout, boxscan does the main job from any folder."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from uv import find_uv_bin

from .driving import ROOT, Server

SOURCES = [
    "pyproject.toml",
    "README.md",
    "boxscan.py",
    "hatch_build.py",
    "streamlit_app.py",
    ".gitignore",
    "core",
    "pages",
    "data",
    ".streamlit",
]


def run(*command, **options):
    return subprocess.check_output(list(map(str, command)), text=True, **options)


def make_wheel(folder):
    run(find_uv_bin(), "build", "--wheel", "--quiet", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def make_git_url(folder):
    if not shutil.which("git"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Installing from a git URL needs git.")
    git = [
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=",
        f"--git-dir={folder}/.git",
        f"--work-tree={ROOT}",
    ]
    run("git", "init", "--quiet", folder)
    run(*git, "add", *SOURCES, cwd=ROOT)
    run(*git, "commit", "--quiet", "--no-gpg-sign", "--message", "Copy the sources")
    return f"git+{folder.as_uri()}"


@pytest.mark.slow
@pytest.mark.parametrize("make_source", [make_wheel, make_git_url])
def test_an_installed_copy_works_from_any_folder(make_source, visitor, tmp_path):
    uv, home, elsewhere = find_uv_bin(), tmp_path / "venv", tmp_path / "elsewhere"
    run(uv, "venv", "--quiet", "--python", sys.executable, home)
    run(uv, "pip", "install", "--quiet", "--no-deps", "--python", home, make_source(tmp_path / "source"))
    # The dependencies are borrowed from this environment, to save installing them again.
    packages = next(home.rglob("site-packages"))
    assert {path.name.split("-")[0] for path in packages.glob("[!_]*")} == {"boxscan"}
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    boxscan = shutil.which("boxscan", path=Path(sysconfig.get_path("scripts", vars={"base": home})))
    elsewhere.mkdir()
    shutil.copy(ROOT / "data" / "xor.csv", elsewhere)
    fit = run(boxscan, "fit", "xor.csv", "--target", "XOR", "--json", cwd=elsewhere)
    assert json.loads(fit)["stop"] == "goal"
    with Server(tmp_path, (boxscan, "--no-browser", "--port"), elsewhere) as server:
        tab = visitor(server).open()
        formula = tab.formula
        assert tab.click(0.5, 0.4).has_rows(17).formula != formula
        # The settings that travel with the app hide Streamlit's own navigation.
        assert not tab.go("Lessons").page.get_by_test_id("stSidebar").count()
