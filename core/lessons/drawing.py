"""Pictures that several lessons share: the dashboard's own charts, pared down for a projector."""

from dataclasses import replace

import numpy as np

from ..charts.diagram import draw_diagram
from ..charts.figure import Figure
from ..charts.labeling import add_weights
from ..charts.layout import lay_out
from ..charts.plot import Layers, draw_plot
from ..project import Project
from ..scanning.view import View
from ..shared_types import Array
from .training import get_network, spell

HEIGHT, HEIGHT_OVER_TABLE = 540, 350
"""Of a figure in a usual window, in pixels. The page stretches it to the window that there is."""
WIDE, HALF = (690.0, 300.0), (295.0, 300.0)
"""The area inside the axes in the smallest window, 1280×600, for a lone figure and for one of a pair."""

_AXIS_WIDTH = 65


def draw_model(project: Project, view: View, **layers: bool) -> Figure:
    """The main plot with larger rows, and with a legend short enough for one line."""
    figure = remove(draw_plot(project, view, Layers(**layers)), "extrapolation")
    figure.keys.pop("boundary", None)
    if len(project.samples) <= 20:
        figure.dots = [dots | {"size": 1.5 * dots["size"]} for dots in figure.dots]
    return figure


def remove(figure: Figure, start: str) -> Figure:
    """Take out the lines whose names begin with `start`, and their place in the legend."""
    figure.lines = [line for line in figure.lines if not line[2].startswith(start)]
    figure.keys = {name: key for name, key in figure.keys.items() if not name.startswith(start)}
    return figure


def draw_network(
    project: Project, size: tuple[float, float] = HALF, height: int = HEIGHT, point: Array | None = None
) -> Figure:
    """The diagram, with every weight written on it. `point` is a row whose values the nodes show."""
    network = get_network(project)
    figure = draw_diagram(network, height, point=point, is_weighed=False)
    figure.view = replace(figure.view, x=(-0.45, len(network.graph.layers) - 0.55))
    _tidy_captions(figure, has_values=point is not None)
    layout = lay_out(network)
    links = [
        (layout.trace(link), spell(round(network.parameters[link.parameter], 4), 3)) for link in layout.links
    ]
    add_weights(figure, links, (size[0] + _AXIS_WIDTH, height - 30))
    return figure


def _tidy_captions(figure: Figure, *, has_values: bool) -> None:
    """Put the nodes' labels on the side away from the links, unless values go below."""
    nodes = {(x, y) for dots in figure.dots for x, y in zip(dots["x"], dots["y"], strict=True)}
    labels, figure.labels = [label for label in figure.labels if label[2]], []
    for node in sorted(nodes):
        own = [label for label in labels if label[:2] == node]
        outside, side = [label for label in own if label[5]], int(np.sign(round(0.5 - node[1], 6)))
        for label in own:
            _, _, text, align, across, down, color = label
            if down and side and not has_values:
                down = side * (abs(outside[0][5]) + 2 + 17 * outside[::side].index(label))
            elif down and node == max(nodes) and node[0] > 2:
                across += 9  # The output's links all come from the left.
            text = text.replace("pass-through", "pass").replace("-", "−")
            figure.add_labels(node, [text], (across, down), align, color)
