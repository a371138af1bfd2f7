"""The network diagram: links as thick as their weights, and nodes that can show their values or an X-ray."""

import numpy as np

from ..models.graph import BIAS, name_node
from ..models.network import Network
from ..scanning.view import View, lay_grid
from ..shared_types import Array
from .figure import Figure, Style
from .heat import SIGNED, paint_shares
from .labeling import add_weights
from .layout import Layout, describe_nodes, lay_out, measure_strengths
from .palette import GRAY, INK, NEGATIVE, PAPER, POSITIVE

_MOST_LABELED_LINKS = 14
_X_RAY_TICKS = 40
_USUAL_WIDTH = 780  # pixels


def draw_diagram(
    network: Network,
    height: int,
    *,
    point: Array | None = None,
    x_ray: View | None = None,
    is_weighed: bool = True,
) -> Figure:
    """Each node shows its value for the row `point`, or a map of its values over the view `x_ray`.

    If there are few links and `is_weighed`, each has its weight written beside it.
    """
    graph, layout = network.graph, lay_out(network)
    layers, places = layout.layers, layout.places
    figure = Figure(View((-0.55, len(layers) - 0.65), (0.0, 1.0)), kind="diagram", notes=list(layout.notes))
    links = _add_links(figure, network, layout)
    values = None if point is None else network.node_values(point[None])[:, 0]
    maps = None if x_ray is None else _paint_nodes(network, x_ray, list(places))
    descriptions = describe_nodes(network)
    for members in layers:
        room = (height - 50) / len(members)
        is_roomy, side = room >= 64, float(np.clip(room - (30 if room >= 64 else 4), 8, 46))
        for index in members:
            node, place, name = graph.nodes[index], places[index], name_node(index)
            does = descriptions[index]
            bias = network.parameters[graph.positions[BIAS, index]] if node.layer else 0.0
            value = "" if values is None else f"{values[index]:.6g}"
            tip = f"{name}: {does}, bias {bias:.6g}" if node.layer else f"{name}: {does}"
            tip += f", value {value}" if value else ""
            if maps:
                figure.stamps.append((*place, maps[index], side))
            else:
                figure.add_dots(place, PAPER, "square", side**2)
            figure.add_dots(place, GRAY, "square", side**2, tips=tip, is_hollow=True)
            if is_roomy:
                figure.add_labels(
                    [place], [does if not maps else f"{name} {does}"], (0, -side / 2 - 8), "center"
                )
                figure.add_labels([place], ["" if maps else name], (0, 0), "center")
                below = f"= {value}" if value else f"bias {bias:.3g}" if bias else ""
                figure.add_labels([place], [below], (0, side / 2 + 9), "center", INK if value else GRAY)
            elif room >= 13:
                text = f"{name} = {value}" if value else name if node.layer else does
                is_input = not node.layer
                offset = ((-1 if is_input else 1) * (side / 2 + 4), 0)
                figure.add_labels([place], [text], offset, "right" if is_input else "left")
    if 0 < len(links) <= _MOST_LABELED_LINKS and is_weighed:
        add_weights(figure, links, (_USUAL_WIDTH, height - 30))
    return figure


def _add_links(figure: Figure, network: Network, layout: Layout) -> list[tuple[Array, str]]:
    """Also gives each link's line with its label."""
    labeled, widest = [], 5 if len(layout.links) < 60 else 2
    shares = np.sqrt(np.abs(measure_strengths(network, layout.links))).tolist()
    for link, share in sorted(zip(layout.links, shares, strict=True), key=lambda pair: -pair[1]):
        weight, is_locked = float(network.parameters[link.parameter]), network.locked[link.parameter]
        color = GRAY if share < 1e-4 else POSITIVE if weight > 0 else NEGATIVE
        style = Style(color, 0.7 + share * widest, 6 if color == NEGATIVE else 0, 0.35 + 0.55 * share)
        tip = f"{name_node(link.source)}→{name_node(link.target)}: {weight:.6g}"
        figure.lines.append((line := layout.trace(link), style, f"{tip}, locked" if is_locked else tip))
        text = f"{weight:.3g}" if share >= 1e-3 or not weight else "≈0"
        labeled.append((line, f"{text} 🔒" if is_locked else text))
    figure.add_lines([], Style(POSITIVE), "positive weight")
    figure.add_lines([], Style(NEGATIVE, dash=6), "negative weight")
    return labeled


def measure_limits(network: Network, values: Array, features: Array) -> Array:
    """The size at which each node's color is fullest, given its `values` and the rows' `features`.

    Faint values are never magnified, so a dead node looks dead. Only an input, in its own units, is.
    """
    sizes = np.abs(np.where(np.isfinite(values), values, 0.0)).max(axis=1)
    limits: Array = np.maximum(sizes, 1.0)
    spans = np.abs(np.where(np.isfinite(features), features, 0.0)).max(axis=1, initial=1e-300)
    limits[: len(features)] = np.maximum(sizes[: len(features)], spans)
    return limits


def _paint_nodes(network: Network, view: View, nodes: list[int]) -> dict[int, str]:
    """Each node's value over `view`: blue below 0, and orange above."""
    ticks = np.linspace(0, 1, _X_RAY_TICKS)
    values = network.node_values(view.to_points(lay_grid(ticks, ticks))[:, : len(network.inputs)])
    shares = values / measure_limits(network, values, values[network.graph.layers[0]])[:, None]
    if network.classes == 2:
        shares[-1] = 2 * shares[-1] - 1
    return {node: paint_shares((shares[node].reshape(_X_RAY_TICKS, -1) + 1) / 2, SIGNED) for node in nodes}
