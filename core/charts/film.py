"""What the live diagram shows, as plain data: the scene once, and a few small pictures for each frame."""

import math
from typing import Any

import numpy as np
from contourpy import contour_generator

from ..expressions.printing import write
from ..fitting.metrics import find_wrong
from ..models.graph import BIAS, name_node
from ..models.model import Model
from ..models.network import Network
from ..project import Project
from ..scanning.boundary import measure_scores, to_leads
from ..scanning.view import View, lay_grid, span_of
from ..shared_types import Array
from .diagram import measure_limits
from .heat import paint_model, paint_nodes, paint_values
from .layout import describe_nodes, lay_out, measure_strengths
from .plot import trace_model

# Pixels for all the nodes' maps together. A frame that moves must be made in about a millisecond.
_STILL_PIXELS, _MOVING_PIXELS = 40_000, 11_000
_LEAST_TICKS, _MOST_TICKS = 12, 64
_PLOT_TICKS, _PLOT_PIXELS = 49, 96
_PATH_UNITS = 1_000
_MOST_COUNTED_ROWS = 5_000
_MOST_MEASURED_ROWS = 500
_MOST_CONSTANTS = 24
_BUMP = "a bump, added to meet a row that you placed"


class Film:
    """Frames of `project`'s model over `view`. One that `is_moving` is coarser, and paints the plot too."""

    def __init__(self, project: Project, view: View, *, is_moving: bool) -> None:
        self.project, self.view, self.is_moving = project, view, is_moving
        self._span = span_of(project.samples.targets)
        self._ticks = np.linspace(0, 1, _PLOT_TICKS)
        self._plot_points = view.to_points(lay_grid(self._ticks, self._ticks))
        if isinstance(network := project.model, Network):
            self._layout = lay_out(network, is_steady=is_moving)
            self._drawn = [node for members in self._layout.layers for node in members]
            pixels = (_MOVING_PIXELS if is_moving else _STILL_PIXELS) / len(self._drawn)
            self._side = min(max(math.isqrt(int(pixels)), _LEAST_TICKS), _MOST_TICKS)
            middles = (np.arange(self._side) + 0.5) / self._side
            self._points = view.to_points(lay_grid(middles, middles))[:, : len(network.inputs)]
            rows = project.samples.inputs
            self._features = network.features(rows[:: 1 + len(rows) // _MOST_MEASURED_ROWS])

    def describe(self) -> dict[str, Any]:
        """The nodes and links, in the order of each frame's lists. Other models have only constants."""
        network = self.project.model
        if not isinstance(network, Network):
            return {"constants": network.parameter_names()[:_MOST_CONSTANTS]}
        layout, graph, descriptions = self._layout, network.graph, describe_nodes(network)
        labels = self._label_nodes(network, descriptions)
        formulas = [write(formula) for formula in network.input_expressions()]
        names = [*formulas, *map(name_node, range(len(formulas), len(graph.nodes)))]
        names = [label if label == "bump" else name for name, label in zip(names, labels, strict=True)]
        descriptions = [
            _BUMP if name == "bump" else text for name, text in zip(names, descriptions, strict=True)
        ]
        # In a slice, an input that isn't plotted has one value, and its flat map would pass for a dead node.
        held = {n: self._spell_slice(at) for n, at in enumerate(network.owners) if at not in self.view.axes}
        nodes = [
            {
                "index": index,
                "place": layout.places[index],
                "name": name_node(index),
                "does": descriptions[index],
                "label": labels[index],
                "isInput": index in graph.layers[0],
                "held": held.get(index, ""),
                "activation": graph.nodes[index].activation,
            }
            for index in self._drawn
        ]
        links = [
            {
                "parameter": link.parameter,
                "ends": [layout.places[link.source], layout.places[link.target]],
                "arch": link.arch,
                "name": f"{names[link.source]} → {names[link.target]}",
                "isLocked": bool(network.locked[link.parameter]),
            }
            for link in layout.links
        ]
        widths = [len(members) for members in graph.layers]
        return {"nodes": nodes, "links": links, "widths": widths, "notes": " ".join(layout.notes)}

    def _spell_slice(self, column: int) -> str:
        encoding, value = self.project.model.encoder[column], self.view.anchor[column]
        return f"{value:.4g}" if encoding.kind == "number" else encoding.spell(value)

    def _label_nodes(self, network: Network, descriptions: list[str]) -> list[str]:
        roles, labels = self.project.roles, [text.removesuffix("-through") for text in descriptions]
        labels[: len(network.owners)] = [network.inputs[owner] for owner in network.owners]
        for index, formula in enumerate(network.derived, start=len(network.owners)):
            labels[index] = "bump" if formula in self.project.bumps else labels[index]
        # A class such as 1 or True says little without its column.
        classes = [
            c if c[:1].isalpha() and c not in ("True", "False") else f"{roles.target} {c}"
            for c in roles.classes
        ]
        classes += ["", ""]
        outputs = classes[: network.classes] if network.classes > 2 else classes[1:2]
        labels[network.graph.layers[-1].start :] = outputs if network.classes else [roles.target]
        return labels

    def shoot(self, model: Model) -> dict[str, Any]:
        """One frame, for a `model` of the same shape as the project's."""
        with np.errstate(all="ignore"):
            if isinstance(model, Network):
                frame = self._shoot_nodes(model)
            else:
                frame = {"weights": _spell(model.parameters[:_MOST_CONSTANTS])}
            return frame | self._shoot_plot(model) if self.is_moving else frame

    def spell_values(self, point: Array) -> list[str]:
        """What each drawn node of the network gives for one row."""
        assert isinstance(self.project.model, Network)
        return [f"{value:.3g}" for value in self.project.model.node_values(point[None])[self._drawn, 0]]

    def _shoot_nodes(self, network: Network) -> dict[str, Any]:
        values, links = network.node_values(self._points), self._layout.links
        limits = measure_limits(network, values, self._features)
        shares, start = values / limits[:, None], network.graph.layers[-1].start
        low, high = (0, 1) if network.classes else self._span
        shares[start:] = (values[start:] - low) / (high - low)
        maps = shares[self._drawn].reshape(-1, self._side, self._side)
        frame = {
            "maps": paint_nodes(maps, len(self._layout.layers[-1]), network.classes),
            "strengths": measure_strengths(network, links, limits).round(3).tolist(),
            "weights": _spell(network.parameters[[link.parameter for link in links]]),
        }
        if self.is_moving:
            return frame
        shown, positions = values[self._drawn], network.graph.positions
        ranges = zip(np.fmin.reduce(shown, axis=1), np.fmax.reduce(shown, axis=1), strict=True)
        biases = [positions.get((BIAS, node)) for node in self._drawn]
        facts = [
            f"From {least:.3g} to {most:.3g}."
            + ("" if at is None else f" Bias {network.parameters[at]:.3g}.")
            for (least, most), at in zip(ranges, biases, strict=True)
        ]
        return frame | {"facts": facts}

    def _shoot_plot(self, model: Model) -> dict[str, Any]:
        view, training = self.view, self.project.split[0]
        scores = measure_scores(model, self._plot_points)
        grid = (to_leads(scores) if model.classes > 2 else scores).reshape(_PLOT_TICKS, _PLOT_TICKS, -1)
        heat, lines = "", []
        if model.classes:
            heat = paint_model(model, grid, view, _PLOT_PIXELS).url
        elif len(model.inputs) > 1:
            heat = paint_values(grid[:, :, 0], view, *self._span, pixels=_PLOT_PIXELS).url
        if len(model.inputs) == 1:
            lines = [view.to_shares(line[::3]) for line in trace_model(self.project, model, view)]
        elif model.classes:
            for lead in grid.transpose(2, 0, 1):
                contours = contour_generator(self._ticks, self._ticks, lead, line_type="Separate")
                lines += map(np.asarray, contours.lines(0.0))
        is_counted = model.classes and len(training) <= _MOST_COUNTED_ROWS
        wrong = int(find_wrong(model, training).sum()) if is_counted else None
        return {"heat": heat, "path": "".join(map(_write_path, lines)), "wrong": wrong}


def _spell(numbers: Array) -> list[str]:
    return [f"{number:.6g}" for number in numbers.tolist()]


def _write_path(shares: Array) -> str:
    """An SVG path, in thousandths of the view from its lower left."""
    units = (_PATH_UNITS * shares[np.isfinite(shares).all(axis=1)].clip(-10, 10)).round().astype(int)
    return "M" + " ".join(map(str, units.ravel().tolist())) if len(units) > 1 else ""
