"""boxscan mark"""

from argparse import Namespace
from dataclasses import asdict
from glob import glob
from pathlib import Path

from .. import limits
from ..errors import InputError
from ..homework import describe_score, mark, name_task
from ..keeping.disk import read_bytes
from ..keeping.files import read_project
from ..reports import count
from .console import make_progress, note, print_json, say


def run(options: Namespace) -> None:
    """One bad file doesn't keep the rest of the class from being marked."""
    task = read_project(read_bytes(options.task, limits.PROJECT_BYTES)) if options.task else None
    if task and not task.challenge:
        raise InputError(f"{options.task} holds no challenge, so it can't be the task.")
    marks: list[dict[str, object]] = []
    problems, codes = [], set()
    for path in _expand(options.projects):
        try:
            project = read_project(read_bytes(path, limits.PROJECT_BYTES))
            score = mark(project, task, make_progress()).score
        except InputError as error:
            problems.append(f"{path}: {error}")
            marks.append({"file": path, "error": str(error)})
            continue
        challenge, code = project.challenge, name_task(task or project)
        assert challenge is not None
        codes.add(code)
        facts = {"passed": score.passed, "par": challenge.par, "student": challenge.student, "task": code}
        marks.append({"file": path, **asdict(score), **facts})
        if not options.json:
            whose = f"{challenge.student} ({path})" if challenge.student else path
            say(f"{whose}: task {code}, {challenge.curve.label}. {describe_score(score, challenge)}")
    if codes and not task:
        note(
            "Without --task, each file is marked on the terms that it holds itself, and a student can set "
            f"easier ones. These hold {count(len(codes), 'task')}: {', '.join(sorted(codes))}."
        )
    if options.json:
        print_json(marks)
    if problems:
        raise InputError("\n".join([f"{count(len(problems), 'file')} couldn't be marked.", *problems]))


def _expand(patterns: list[str]) -> list[str]:
    """Not every shell expands `*`. A pattern that matches nothing stays, to be reported as missing."""
    return [
        path
        for pattern in patterns
        for path in ([pattern] if Path(pattern).exists() else sorted(glob(pattern)) or [pattern])  # noqa: PTH207
    ]
