"""boxscan formula"""

from argparse import Namespace

from ..errors import InputError
from ..findings.formulas import FormulaChoice, build_exporter, trim_project
from ..formulas.readout import Readout
from ..keeping.paths import require_free_path, save_project
from ..project import Project
from ..reports import describe_trimming
from ..results import find_readout
from .console import make_progress, note, print_json, say
from .projects import open_project

_LISTED_CHARACTERS = 60


def run(options: Namespace) -> None:
    _require_sense(options)
    project, progress = open_project(options.project), make_progress()
    kept = None
    if options.trim:
        untrimmed, (project, trimming) = project.model, trim_project(project, progress)
        note(describe_trimming(trimming))
        if options.save:
            save_project(project, options.save)
        elif trimming.removed and not options.whole:
            kept = untrimmed
            note("Agreement is with the untrimmed model, which the project keeps. --save keeps this one.")
    readout = None if options.whole else find_readout(project, progress, against=kept)
    if readout and options.terms:
        readout = readout.within(options.terms)
    if options.notation or readout is None:
        export = build_exporter(project, readout).write(
            options.notation, score=options.score, semicolons=options.semicolons
        )
        note(*export.notes)
        print(export.text)
    elif options.json:
        _print_json(project, readout)
    else:
        say(readout.text, *_list_choices(FormulaChoice(project, readout)))


def _require_sense(options: Namespace) -> None:
    if options.terms is not None and options.terms < 1:
        raise InputError(f"--terms must be 1 or more, not {options.terms}.")
    if options.save and not options.trim:
        raise InputError("--save writes the trimmed model, so it needs --trim.")
    if options.whole and (not options.notation or options.terms):
        raise InputError("--whole exports the whole model, so it needs --as, and takes no --terms.")
    if (options.score or options.semicolons) and options.notation != "excel":
        raise InputError("--score and --semicolons need --as excel.")
    if options.save:
        require_free_path(options.save)


def _list_choices(shown: FormulaChoice) -> list[str]:
    choices = shown.list_all()
    lines = [
        f"{'*' if choice is shown else ' '} {choice.describe()}: {choice.abridge(_LISTED_CHARACTERS)}"
        for choice in choices
    ]
    return ["", "Choose another with --terms N:", *lines] if len(choices) > 1 else []


def _print_json(project: Project, readout: Readout) -> None:
    shown, classes = FormulaChoice(project, readout), project.roles.classes
    print_json(
        {
            "text": readout.text,
            "expression": shown.expression,
            "positive_class": classes[1] if len(classes) == 2 else None,
            "exact": readout.exact,
            "terms": shown.terms,
            "error": shown.error,
            "agreement": readout.agreement,
            "rules": [
                {
                    "label": rule.label,
                    "expression": shown.expressions.get(rule.label),
                    "agreement": rule.formula and rule.formula.agreement,
                    "differing_rows": [row + 1 for row in rule.formula.differing] if rule.formula else [],
                }
                for rule in readout.rules
            ],
            "choices": [choice.summarize() for choice in shown.list_all()],
        }
    )
