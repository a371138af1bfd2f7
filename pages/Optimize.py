"""Run an optimizer, and watch it work."""

from dataclasses import replace
from functools import partial

import streamlit as st

from boxscan.core.charts.plot import draw_plot
from boxscan.core.fitting.stopping import format_mse
from boxscan.core.results import measure_fit
from boxscan.pages.ui.optimize.controls import show_run_buttons, show_settings
from boxscan.pages.ui.optimize.runs import show_landscape, show_loss, show_past_runs, show_sizes
from boxscan.pages.ui.shared.panels import get_shown, show_status
from boxscan.pages.ui.shared.plots import get_view, show_plot
from boxscan.pages.ui.shared.replay import find_frame, keep_playing, start_replay, stop_replay
from boxscan.pages.ui.shared.shell import shell
from boxscan.pages.ui.shared.widgets import bound, lazy_tabs, show_notes

REPLAY_SECONDS = 4.0

with shell("Optimize", is_live=True) as session:
    workspace, project = session.workspace, get_shown(session)
    job, digest = workspace.job, project.split[0].digest
    last = next(
        (past for past in workspace.runs if past.run.model is project.model and past.digest == digest), None
    )
    frames = list(job.frames) if job else list(last.run.frames) if last else []
    # The slider's place is kept with its run, so that a new run starts at its end.
    place = f"frame of run {last.number if last else 0}"
    index = None
    if frames and not job:
        index = find_frame("run", len(frames), REPLAY_SECONDS)
        index = min(session.kept.get(place, len(frames)), len(frames) - 1) if index is None else index
        project = replace(project, model=frames[index].step.model())
    else:
        stop_replay("run")

    def scrub(frame: int) -> None:
        stop_replay("run")
        session.kept[place] = frame

    def replay() -> None:
        session.kept.pop(place, None)
        start_replay("run")

    controls, picture, views = st.columns([6, 9, 9], gap="medium")
    with controls:
        show_run_buttons(session)
        show_settings(session.project)
        show_status(session, project)
        if len(project.split[1]):
            mse, wrong = measure_fit(project, held_out=True)
            show_notes(
                [
                    f"Held out: MSE {format_mse(mse)}"
                    + f", {wrong} of {len(project.split[1]):,} wrong" * (wrong is not None)
                    + "."
                ]
            )
    with picture:
        show_plot(draw_plot(project, get_view(session)), 475, is_editable=False)
        if last and index is not None and len(frames) > 1:
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                st.button("Replay", on_click=replay, icon=":material/replay:")
                bound(
                    st.slider,
                    "Frame of the last run",
                    index,
                    scrub,
                    min_value=0,
                    max_value=len(frames) - 1,
                    label_visibility="collapsed",
                )
            frame = frames[index]
            reached = f"Run {last.number}, step {frame.number:,} of {frames[-1].number:,}"
            show_notes([f"{reached}, {frame.step.phase}: MSE {format_mse(frame.step.mse)}."])
        elif not frames:
            st.caption("Press Optimize to see a run here.")
    with views:
        tabs = {
            "Loss": partial(show_loss, project, frames, None if index is None else frames[index].number),
            "Landscape": partial(show_landscape, project, frames[:index]),
            "Past runs": partial(show_past_runs, session),
            "Width and depth": partial(show_sizes, session),
        }
        lazy_tabs("Optimize tab", tabs)
    keep_playing("run")
