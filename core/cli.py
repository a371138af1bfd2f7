"""The command line: its options, and how a command's outcome becomes an exit code."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module

from .errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    """0 when done, and 2 for bad input or for output that couldn't be written."""
    if isinstance(getattr(sys.stdout, "buffer", None), io.RawIOBase):
        # Unbuffered, Python ignores a write that is cut short.
        sys.stdout = open(sys.stdout.fileno(), "w", closefd=False)  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    # The matrices are small, and starting a pool of BLAS threads costs more than it saves.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    options = _build_parser().parse_args(arguments)
    problem: list[str] = []
    try:
        # Each command imports only what it needs, which keeps start-up short.
        import_module(f".commands.{options.command or 'serve'}", __package__).run(options)
        sys.stdout.flush()
    except InputError as error:
        problem = [f"boxscan: {error}", *filter(None, [getattr(error, "pointer", "")])]
    except BrokenPipeError:
        pass  # The reader, such as `head`, has had enough. Files are saved before anything is printed.
    except OSError as error:
        problem = [f"boxscan: {error.filename or 'The output is incomplete'}: {error.strerror or error}."]
    except KeyboardInterrupt:
        return 130
    for stream, lines in ((sys.stdout, []), (sys.stderr, problem)):
        try:
            stream.writelines(f"{line}\n" for line in lines)
            stream.flush()
        except OSError:
            # Or Python would try again on its way out, and change the exit code.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return 2 if problem else 0


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "boxscan",
        description="See the function inside a small neural network. With no command: the dashboard.",
    )
    _add_server_options(parser)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def add(name: str, purpose: str, *positionals: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=purpose, description=purpose)
        for positional in positionals:
            command.add_argument(positional, metavar=positional.upper())
        if "file" in positionals:
            _add_reading_options(command)
        if name in ("table", "predict"):
            safety = command.add_mutually_exclusive_group()
            safety.add_argument("--raw", action="store_true", help="don't put ' before text such as =A1")
            safety.add_argument("--for-spreadsheet", action="store_true", help="mark it as UTF-8, for Excel")
        elif name not in ("formula", "open"):
            command.add_argument("--json", action="store_true", help="print JSON")
        return command

    opening = add("open", "start the dashboard on a table or a project", "file")
    opening.add_argument("--target", metavar="COL", help="default: worked out from the table")
    _add_server_options(opening, default=argparse.SUPPRESS)
    add("saves", "list the work saved on this computer, with its files")
    add("table", "print a table as it was read, as plain CSV", "file")
    _add_fit_options(add("fit", "optimize a model on a table", "file"))
    add("predict", "print a file's rows with the model's answers, as CSV", "project", "file")
    add("scan", "CT-scan a model over its first two inputs", "project")

    explain = add("explain", "rank a model's inputs by how much they matter", "project")
    explain.add_argument(
        "--row", type=int, metavar="N", help="what drove this row's answer, and what flips it"
    )

    formula = add("formula", "print the formula inside a model", "project")
    formula.add_argument(
        "--terms", type=int, metavar="N", help="the most accurate formula of at most N terms"
    )
    formula.add_argument("--save", metavar="PROJECT2", help="with --trim: write the trimmed project")
    formula.add_argument("--score", action="store_true", help="with --as excel: the score, not the class")
    formula.add_argument("--semicolons", action="store_true", help="with --as excel: write 1,5 and part by ;")
    formula.add_argument("--trim", action="store_true", help="first remove what the fit doesn't need")
    formula.add_argument(
        "--whole", action="store_true", help="with --as: export the whole model, not the formula"
    )
    output = formula.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print JSON")
    output.add_argument("--as", dest="notation", choices=("latex", "python", "excel", "desmos"))

    force = add("force", "add the rows that make a model adopt a curve", "project", "curve")
    force.add_argument("--save", required=True, metavar="PROJECT2")
    force.add_argument(
        "--contradicting", choices=("relabel", "drop"), help="what to do with rows against the curve"
    )

    taking = add("import", "make a project of an ONNX network, from its weights", "model", "file")
    taking.add_argument("--target", required=True, metavar="COL")
    taking.add_argument("--save", required=True, metavar="PROJECT")
    taking.add_argument("--inputs", nargs="+", metavar="COL", help="in the model's order; default: FILE's")
    taking.add_argument("--classes", nargs="+", metavar="CLASS", help="in the model's order; default: sorted")
    taking.add_argument("--kind", choices=("classes", "number"))

    mark = add("mark", "score returned challenges, each on a fresh fit")
    mark.add_argument("projects", nargs="+", metavar="PROJECT")
    mark.add_argument(
        "--task", metavar="PROJECT", help="the project that was handed out, to mark by its terms"
    )
    return parser


def _add_server_options(command: argparse.ArgumentParser, default: str | None = None) -> None:
    add = partial(command.add_argument, default=default)
    add("--port", type=int, help="default: the first free one from 8501")
    add("--host", help="the address to listen on (default: this computer only)")
    add("--allow-host", action="append", metavar="NAME", help="a name to answer to, as behind a proxy")
    add("--no-browser", action="store_true", help="don't open a browser")


def _add_reading_options(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("reading FILE (each is worked out if not given)")
    group.add_argument("--delimiter", metavar="CHARACTER", help="also: tab, space")
    group.add_argument("--decimal", choices=(".", ","), metavar="MARK", help="a point or a comma")
    group.add_argument(
        "--header", action=argparse.BooleanOptionalAction, help="whether the first row holds names"
    )
    group.add_argument(
        "--date-order", choices=("dmy", "mdy", "ymd"), help="how to read dates such as 03/04/05"
    )
    group.add_argument("--sheet", metavar="NAME")
    group.add_argument("--encoding", metavar="NAME")


def _add_fit_options(fit: argparse.ArgumentParser) -> None:
    fit.add_argument("--target", required=True, metavar="COL")
    fit.add_argument(
        "--inputs", nargs="+", metavar="COL", help="default: every usable column, but no IDs or names"
    )
    fit.add_argument(
        "--threshold", type=float, metavar="P", help="the probability that class 1 must pass (default: 0.5)"
    )
    fit.add_argument(
        "--start", nargs="+", action="extend", default=[], metavar="NAME=VALUE", help="for a typed formula"
    )
    fit.add_argument("--keep-outliers", action="store_true", help="train on wild values such as 999999 too")
    fit.add_argument(
        "--design", default="auto", help="auto, line, quadratic, sigmoid, cubic, 8,8:tanh, power, power:K"
    )
    fit.add_argument(
        "--aim", choices=("auto", "exact", "general"), help="default: auto, which is exact without noise"
    )
    fit.add_argument("--kind", choices=("classes", "number"))
    fit.add_argument("--positive", metavar="CLASS", help="the class that counts as 1")
    fit.add_argument(
        "--center", nargs="+", type=float, metavar="A", help="typed x and y then start from here"
    )
    fit.add_argument("--derived", nargs="+", default=[], metavar="FORMULA", help="more inputs, such as x*y")
    fit.add_argument(
        "--optimizer", default="auto", choices=("auto", "steps", "descent", "adam", "perceptron")
    )
    fit.add_argument("--seed", type=int, default=0)
    fit.add_argument("--held-out", type=float, default=0.0, metavar="SHARE", help="rows kept from training")
    fit.add_argument("--save", metavar="PROJECT")
    knobs = fit.add_argument_group("optimizer settings")
    knobs.add_argument(
        "--relative", action="store_true", default=None, help="weigh errors by the target's size"
    )
    knobs.add_argument("--loss", choices=("mse", "cross-entropy", "perceptron"))
    for name in ("goal", "step", "rate", "momentum", "l1", "l2"):
        knobs.add_argument(f"--{name}", type=float, metavar="X")
    for name in ("budget", "batch"):
        knobs.add_argument(f"--{name}", type=int, metavar="N")
