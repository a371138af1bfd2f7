"""Saving and printing from the command line never destroys a file, and never fails in silence."""

import io
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from boxscan.core.cli import main
from boxscan.core.commands.console import make_progress
from boxscan.core.keeping.disk import write_atomically
from boxscan.core.keeping.files import read_project

FIT = ["fit", "t.csv", "--target", "y", "--design", "line"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="It needs links, modes and size limits.")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text('"boxscan",x,y\n=1+2,-1,-3\n@SUM(A1),2,6\nä,3,9\n+,4,12\nshort\n', "utf-8")


@pytest.mark.parametrize("content", [None, '{"format": "boxscan"}\n{"format": "other"}', '{"a": "boxscan"}'])
def test_only_a_project_file_is_ever_replaced(content, capsys):
    path = Path("other" if content else "t.csv")
    if content:
        path.write_text(content)
    before = path.read_bytes()
    assert main([*FIT, "--save", path.name]) == 2 and path.read_bytes() == before
    assert "not a boxscan project" in capsys.readouterr().err


@posix_only
def test_saving_follows_a_link_and_the_umask_and_keeps_a_mode():
    Path("link").symlink_to(real := Path("real.json"))
    umask = os.umask(0o027)
    try:
        assert main([*FIT, "--save", "link"]) == 0
    finally:
        os.umask(umask)
    assert real.stat().st_mode & 0o777 == 0o640
    real.chmod(0o600)
    assert main([*FIT, "--seed", "5", "--save", "link"]) == 0
    assert Path("link").is_symlink() and real.stat().st_mode & 0o777 == 0o600
    assert read_project(real.read_bytes()).settings.seed == 5


def test_a_failed_write_leaves_the_old_content(monkeypatch):
    def fail(_):
        raise OSError("disk full")

    before = (path := Path("t.csv")).read_bytes()
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError):
        write_atomically(path, b"new")
    assert [file.read_bytes() for file in Path().iterdir()] == [before]


@posix_only
def test_the_project_is_saved_though_nobody_reads_the_output(monkeypatch):
    reading, writing = os.pipe()
    os.close(reading)
    with (
        io.TextIOWrapper(io.FileIO(writing, "w"), write_through=True) as closed,
        monkeypatch.context() as patch,
    ):
        patch.setattr(sys, "stdout", closed), patch.setattr(sys, "stderr", closed)
        assert main([*FIT, "--save", "p.json"]) == 0
    assert read_project(Path("p.json").read_bytes()).outcome


@posix_only
@pytest.mark.parametrize("flags", [[], ["-u"]])
def test_output_that_is_cut_short_is_an_error(flags):
    code = (
        "import resource, sys; from boxscan.core.cli import main; "
        "resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20)); sys.exit(main(['table', 't.csv']))"
    )
    with Path("out.csv").open("w") as output:
        ended = subprocess.run(
            [sys.executable, "-B", *flags, "-c", code], stdout=output, stderr=subprocess.PIPE, text=True
        )
    assert ended.returncode == 2 and ended.stderr.endswith("The output is incomplete: File too large.\n")


@pytest.mark.parametrize("command", [["table"], ["predict", "p.json"]])
def test_text_stays_text_in_a_spreadsheet_unless_it_is_asked_for_raw(command, capsys):
    def run(*options):
        capsys.readouterr()
        assert main([*command, "t.csv", *options]) == 0
        return capsys.readouterr().out

    main([*FIT, "--save", "p.json"])
    assert "\n'=1+2,-1,-3" in (safe := run()) and "\n'@SUM(A1),2,6" in safe
    assert "\n+,4,12" in safe and "\n=1+2,-1,-3" in run("--raw")
    assert run("--for-spreadsheet") == f"\ufeff{safe}"


def test_progress_in_a_log_never_repeats_itself(monkeypatch, capsys):
    monkeypatch.setattr(time, "monotonic", iter(range(0, 10**6, 2)).__next__)
    progress = make_progress()
    for step in range(100):
        progress(step / 100, "Optimizing")
    assert capsys.readouterr().err.splitlines() == [f"Optimizing: {share}%" for share in (0, 25, 50, 75)]
