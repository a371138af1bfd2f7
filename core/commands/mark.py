"""boxscan mark"""

from argparse import Namespace
from dataclasses import asdict

from .. import limits
from ..errors import InputError
from ..homework import describe_score, mark
from ..keeping.files import read_project
from ..reports import count
from .console import make_progress, print_json, read_bytes, say


def run(options: Namespace) -> None:
    """One bad file doesn't keep the rest of the class from being marked."""
    task = read_project(read_bytes(options.task, limits.PROJECT_BYTES)) if options.task else None
    marks: list[dict[str, object]] = []
    problems = []
    for path in options.projects:
        try:
            project = read_project(read_bytes(path, limits.PROJECT_BYTES))
            score, challenge = mark(project, task, make_progress()), (task or project).challenge
        except InputError as error:
            problems.append(f"{path}: {error}")
            marks.append({"file": path, "error": str(error)})
            continue
        assert challenge is not None
        marks.append(
            {"file": path, **asdict(score), "passed": score.met and score.intact, "par": challenge.par}
        )
        if not options.json:
            say(f"{path}: {challenge.curve.label}. {describe_score(score, challenge)}")
    if options.json:
        print_json(marks)
    if problems:
        raise InputError("\n".join([f"{count(len(problems), 'file')} couldn't be marked.", *problems]))
