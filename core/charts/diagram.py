"""The network diagram: links as thick as their weights, and nodes that can show their values or an X-ray."""

import numpy as np

from ..expressions.printing import write
from ..models.activations import ACTIVATIONS
from ..models.graph import BIAS, name_node
from ..models.network import Network
from ..scanning.view import View, lay_grid
from ..shared_types import Array
from .figure import Figure, Style
from .heat import SIGNED, paint_shares
from .labeling import add_weights
from .palette import GRAY, INK, NEGATIVE, PAPER, POSITIVE

_MOST_SHOWN = 24
_MOST_LINKS = 500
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
    graph = network.graph
    layers = [members[:_MOST_SHOWN] for members in graph.layers]
    figure = Figure(View((-0.55, len(layers) - 0.65), (0.0, 1.0)), kind="diagram")
    places = {
        node: (float(depth), 1 - (rank + 0.5) / len(members))
        for depth, members in enumerate(layers)
        for rank, node in enumerate(members)
    }
    if len(places) < len(graph.nodes):
        figure.notes.append(f"Drawing the first {_MOST_SHOWN} nodes of each layer.")
    links = _add_links(figure, network, places)
    values = None if point is None else network.node_values(point[None])[:, 0]
    maps = None if x_ray is None else _paint_nodes(network, x_ray, list(places))
    formulas = network.input_expressions()
    for members in layers:
        room = (height - 50) / len(members)
        is_roomy, side = room >= 64, float(np.clip(room - (30 if room >= 64 else 4), 8, 46))
        for index in members:
            node, place, name = graph.nodes[index], places[index], name_node(index)
            does = write(formulas[index]) if not node.layer else ACTIVATIONS[node.activation].label
            if node.layer == len(layers) - 1 and network.classes > 2:
                does = "softmax"
            bias = network.parameters[graph.positions[BIAS, index]] if node.layer else 0.0
            value = "" if values is None else f"{values[index]:.6g}"
            tip = (
                f"{name}: {does}" + f", bias {bias:.6g}" * bool(node.layer) + f", value {value}" * bool(value)
            )
            if maps:
                figure.stamps.append((*place, maps[index], side))
            else:
                figure.add_dots(place, PAPER, "square", side**2)
            figure.add_dots(place, GRAY, "square", side**2, tips=tip, is_hollow=True)
            if is_roomy:
                figure.add_labels(
                    [place], [does if not maps else f"{name} {does}"], (0, -side / 2 - 8), "center"
                )
                figure.add_labels([place], [name * (not maps)], (0, 0), "center")
                below = f"= {value}" if value else f"bias {bias:.3g}" * bool(bias)
                figure.add_labels([place], [below], (0, side / 2 + 9), "center", INK if value else GRAY)
            elif room >= 13:
                text = f"{name} = {value}" if value else name if node.layer else does
                is_input = not node.layer
                offset = ((-1 if is_input else 1) * (side / 2 + 4), 0)
                figure.add_labels([place], [text], offset, "right" if is_input else "left")
    if 0 < len(links) <= _MOST_LABELED_LINKS and is_weighed:
        add_weights(figure, links, (_USUAL_WIDTH, height - 30))
    return figure


def _add_links(
    figure: Figure, network: Network, places: dict[int, tuple[float, float]]
) -> list[tuple[Array, str]]:
    """Also gives each link's line with its label."""
    labeled = []
    weights = network.parameters.tolist()
    links = [(s, t, i) for (s, t), i in network.graph.positions.items() if s in places and t in places]
    links.sort(key=lambda link: -abs(weights[link[2]]))
    if len(links) > _MOST_LINKS:
        figure.notes.append(f"Drawing the {_MOST_LINKS} strongest links.")
    # Units differ from layer to layer, so each layer's strongest link sets its scale.
    strongest: dict[float, float] = {}
    for source, target, index in links[:_MOST_LINKS]:
        weight, start, end = weights[index], np.array(places[source]), np.array(places[target])
        share = (abs(weight) / strongest.setdefault(end[0], abs(weight) or 1.0)) ** 0.5
        color = GRAY if share < 1e-4 else POSITIVE if weight > 0 else NEGATIVE
        style = Style(
            color, 0.7 + share * (5 if len(links) < 60 else 2), 6 * (color == NEGATIVE), 0.35 + 0.55 * share
        )
        # A link that skips layers arches, to pass the nodes in between.
        along = np.linspace(0, 1, 15 if end[0] - start[0] > 1 else 2)[:, None]
        line = start + along * (end - start) + along * (1 - along) * [0, 0.6 * np.sign(start[1] - 0.499)]
        tip = f"{name_node(source)}→{name_node(target)}: {weight:.6g}" + ", locked" * bool(
            network.locked[index]
        )
        figure.lines.append((line, style, tip))
        text = f"{weight:.3g}" if share >= 1e-3 or not weight else "≈0"
        labeled.append((line, text + " 🔒" * bool(network.locked[index])))
    figure.add_lines([], Style(POSITIVE), "positive weight")
    figure.add_lines([], Style(NEGATIVE, dash=6), "negative weight")
    return labeled


def _paint_nodes(network: Network, view: View, nodes: list[int]) -> dict[int, str]:
    """Each node's value over `view`, from its least (blue) to its greatest (orange)."""
    ticks = np.linspace(0, 1, _X_RAY_TICKS)
    values = network.node_values(view.to_points(lay_grid(ticks, ticks))[:, : len(network.inputs)])
    maps = {}
    for node in nodes:
        grid = np.where(np.abs(values[node]) < 1e300, values[node], np.nan).reshape(_X_RAY_TICKS, -1)
        low, high = (np.nanmin(grid), np.nanmax(grid)) if np.isfinite(grid).any() else (0.0, 0.0)
        maps[node] = paint_shares((grid - low) / (high - low) if high > low else 0 * grid + 0.5, SIGNED)
    return maps
