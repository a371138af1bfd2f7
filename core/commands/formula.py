"""boxscan formula"""

from argparse import Namespace

from ..expressions.printing import PYTHON, with_names, write
from ..formulas.exporting import export_network, export_rule
from ..formulas.readout import Rule
from ..formulas.trimming import trim
from ..optimizing import settings_for
from ..reports import describe_trimming
from ..results import find_readout
from .console import make_progress, note, print_json, say
from .projects import open_project


def run(options: Namespace) -> None:
    project, progress = open_project(options.project), make_progress()
    if options.trim:
        trimming = trim(project.model, project.split[0], settings_for(project), progress)
        project = project.with_structure(trimming.model)
        note(describe_trimming(trimming))
    model, roles = project.model, project.roles
    if options.notation and options.whole:
        print(export_network(model, roles, options.notation))
        return
    readout = find_readout(project, progress)
    if options.notation:
        print(export_rule(readout, model, roles, options.notation))
    elif options.json:
        notation = with_names(PYTHON, {name: f"x{index}" for index, name in enumerate(roles.inputs, start=1)})

        def express(rule: Rule) -> str | None:
            return write(rule.formula.expression, notation) if rule.formula else None

        print_json(
            {
                "text": readout.text,
                "expression": express(readout.rules[0]) if model.classes <= 2 else None,
                "positive_class": roles.classes[1] if len(roles.classes) == 2 else None,
                "exact": readout.exact,
                "agreement": readout.agreement,
                "rules": [
                    {
                        "label": rule.label,
                        "expression": express(rule),
                        "agreement": rule.closest and rule.closest.agreement,
                        "differing_rows": [row + 1 for row in rule.formula.differing] if rule.formula else [],
                    }
                    for rule in readout.rules
                ],
            }
        )
    else:
        say(readout.text)
