"""boxscan force"""

from argparse import Namespace
from dataclasses import replace

from ..challenges.challenge import Challenge, score_challenge
from ..errors import InputError
from ..homework import accept_plan, describe_hold, list_planned_rows, plan_curve
from ..keeping.paths import require_free_path, save_project
from ..optimizing import optimize
from ..reports import count, list_rows
from .console import make_progress, note, print_json, say
from .projects import open_project


def run(options: Namespace) -> None:
    require_free_path(options.save)
    project, progress = replace(open_project(options.project), axes=()), make_progress()
    curve = project.parse_curve(options.curve)
    note(f"The curve, in table units: {curve.write()}")
    if len(project.roles.inputs) > 2:
        note(
            "It is forced on the first two inputs, {} and {}, with the others held still.".format(
                *project.plotted
            )
        )
    plan = plan_curve(project, curve, progress)
    if plan.contradicting and not options.contradicting:
        raise InputError(
            f"These rows contradict the curve: {list_rows(project, plan.contradicting, 20)}. "
            "Use --contradicting relabel or --contradicting drop."
        )
    if plan.contradicting and options.contradicting == "drop":
        project = project.without_rows(plan.contradicting)
        plan = plan_curve(project, curve, progress)
    if plan.better_design and project.design == "auto":
        note(f"The design {project.chosen_design} failed to draw the curve, so {plan.better_design} is used.")
        project = optimize(project.with_design(plan.better_design), progress=progress)[0]
        plan = plan_curve(project, curve, progress)
    forced = optimize(accept_plan(project, curve, plan), progress=progress)[0]
    save_project(forced, options.save)
    task = Challenge(curve, project.view(0.0), plan.tolerance, 0, "")
    score, added = score_challenge(task, forced.model, forced.samples), list_planned_rows(project, plan)
    note(*describe_hold(plan))
    if plan.better_design:
        note(
            f"This design failed to draw the curve. Fit with --design {plan.better_design}, and force again."
        )
    if options.json:
        print_json(
            {
                "added": added,
                "distance": score.distance,
                "reached": score.met,
                "tolerance": plan.tolerance,
                "design": forced.design,
            }
        )
        return
    say(f"Added {count(len(added), 'row')}:")
    for row in added:
        say("  " + ", ".join(f"{name} = {value}" for name, value in row.items()))
    verdict = "within" if score.met else "outside"
    say(
        f"The worst gap is {score.distance:.2%} of the view, {verdict} the tolerance of {plan.tolerance:.0%}."
    )
