"""A class of visitors on one server. Each is a script that speaks to Streamlit as a browser does."""

import asyncio
import json
import random
import re
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect

from boxscan.core.charts.gestures import SELECTION
from boxscan.core.examples import load_example
from boxscan.core.keeping.links import write_link
from tests.browser.driving import Server

from .stopwatch import tabulate

PLAYERS = 3


class Visitor:
    def __init__(self, socket, seed):
        self.socket, self.chance, self.log, self.plot = socket, random.Random(seed), "", None
        self.rows, self.errors, self.timer = 0, 0, None
        self.command, self.stage, self.stage_fragment, self.film = None, "", "", {}

    async def run(self, query="", fragment=""):
        """Ask for a run of the page, and read it to its end."""
        message = BackMsg()
        message.rerun_script.query_string, message.rerun_script.fragment_id = query, fragment
        if self.log:
            report = json.dumps({"selection": {SELECTION: [{"log": self.log}]}})
            message.rerun_script.widget_states.widgets.add(id=self.plot, string_value=report)
        if self.command:
            commands = json.dumps({"commands": [self.command]})
            message.rerun_script.widget_states.widgets.add(id=self.stage, json_value=commands)
        await self.socket.send(message.SerializeToString())
        while True:
            reply = ForwardMsg.FromString(await self.socket.recv())
            element, kind = reply.delta.new_element, reply.WhichOneof("type")
            self.plot = element.vega_lite_chart.id or self.plot
            if element.HasField("bidi_component"):
                self.stage, self.stage_fragment = element.bidi_component.id, reply.delta.fragment_id
                self.film = json.loads(element.bidi_component.json or element.bidi_component.mixed.json)
            self.errors += element.HasField("exception")
            if element.metric.label == "Rows wrong":
                self.rows = int(element.metric.body.split()[-1])
            if element.HasField("vega_lite_chart"):
                self.timer = None  # The whole page is running, and will set the timer again if a fit goes on.
            if kind == "auto_rerun":
                self.timer = (reply.auto_rerun.interval, reply.auto_rerun.fragment_id)
            if kind == "script_finished" and reply.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                return

    async def follow_fit(self):
        while self.timer:
            interval, fragment = self.timer
            await asyncio.sleep(interval)
            await self.run(fragment=fragment)

    async def tell_stage(self, kind, **details):
        self.command = {"id": self.film["seen"] + 1, "kind": kind, "take": self.film["take"], **details}
        await self.run(fragment=self.stage_fragment)

    async def click(self):
        """Milliseconds until the page is final. The row lands at random, so many can't be fitted."""
        x, y, began = self.chance.uniform(120, 177), self.chance.uniform(55, 78), time.perf_counter()
        self.log += f";click,{1000 * time.time()},-1,0,0,{x},{y}"
        await self.run()
        await self.follow_fit()
        return 1000 * (time.perf_counter() - began)


def call(server):
    return connect(f"ws://127.0.0.1:{server.port}/_stcore/stream", proxy=None, max_size=None)


async def attend(server, seed, clicks, pause):
    """The times of the clicks, the number lost, and the number of errors."""
    async with call(server) as socket:
        visitor, times = Visitor(socket, seed), []
        await asyncio.sleep(pause * visitor.chance.random())
        await visitor.run()
        await visitor.follow_fit()
        rows, began = visitor.rows, time.perf_counter()
        for count in range(1, clicks + 1):
            await asyncio.sleep(began + count * pause - time.perf_counter())
            times.append(await visitor.click())
        return times, rows + clicks - visitor.rows, visitor.errors


async def run_endlessly(server):
    project = load_example("cubic").with_design("16,16:tanh")
    project = project.with_settings(optimizer="descent", goal=0.0, budget=10**6)
    while True:
        async with call(server) as socket:
            visitor = Visitor(socket, 0)
            await visitor.run(f"project={write_link(project)}")
            assert visitor.timer, "The long run never began."
            await visitor.follow_fit()


async def keep_playing(server, seed, rates):
    """Play the spirals on and on, asking for frames as a browser does. `rates` gets (frames, seconds)."""
    project = load_example("spirals").with_settings(optimizer="adam", seed=seed)
    async with call(server) as socket:
        visitor = Visitor(socket, seed)
        await visitor.run(f"project={write_link(project)}")
        while True:
            began = time.perf_counter()
            if visitor.film["isPlaying"] and visitor.film["end"] is not None:
                await visitor.tell_stage("pause", number=visitor.film["end"])
            await visitor.tell_stage("more" if visitor.film["isPlaying"] else "play")
            frames = visitor.film["frames"]
            await asyncio.sleep(began + sum(frame["ms"] for frame in frames) / 1000 - time.perf_counter())
            rates.append((len(frames), time.perf_counter() - began))


async def hold_classes(server, size, clicks):
    lone = [time for seed in range(5) for time in (await attend(server, 100 + seed, clicks, 0.3))[0]]
    rows = [
        ["1", f"{median(lone):,.0f}", f"{quantiles(lone, n=20)[-1]:,.0f}", "", 0, 0, "", measure_peak(server)]
    ]
    classes = {
        f"{size}": 0,
        f"{size}, {PLAYERS} of them playing a run": PLAYERS,
        f"{size}, one on a long run": 1,
    }
    for title, busy in classes.items():
        rates = []
        works = [
            run_endlessly(server) if "long" in title else keep_playing(server, s, rates) for s in range(busy)
        ]
        tasks = list(map(asyncio.create_task, works))
        seeds = range(1000 * len(rows), 1000 * len(rows) + size - busy)
        times, lost, errors = zip(
            *await asyncio.gather(*(attend(server, s, clicks, 5) for s in seeds)), strict=True
        )
        assert all([task.cancel() for task in tasks]), "A busy visitor left early."  # noqa: C419 (cancel all)
        pace = (
            f"{sum(count for count, _ in rates) / sum(seconds for _, seconds in rates):.0f}" if rates else ""
        )
        times = [time for own in times for time in own]
        slow = quantiles(times, n=20)[-1]
        figures = [f"{median(times):,.0f}", f"{slow:,.0f}", f"{slow / median(lone):.1f}"]
        rows.append([title, *figures, sum(lost), sum(errors), pace, measure_peak(server)])
    return rows


def measure_peak(server):
    """Megabytes, on Linux."""
    status = Path(f"/proc/{server.process.pid}/status")
    return int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1]) // 1024 if status.exists() else "n/a"


def main(size=30, clicks=12):
    with tempfile.TemporaryDirectory() as home, Server(home) as server:
        rows = asyncio.run(hold_classes(server, size, clicks))
    header = [
        "Visitors",
        "Median, ms",
        "95th percentile",
        "÷ lone median",
        "Lost",
        "Errors",
        "Frames a second",
        "Peak MB",
    ]
    print(tabulate(header, rows))


if __name__ == "__main__":
    main()
