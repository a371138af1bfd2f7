"""A figure is data alone: lines, dots, labels and images, which the one chart in `spec.py` draws.

A new spec makes the browser rebuild its chart, with a flash. New data doesn't.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from ..scanning.view import View
from ..shared_types import Array
from .palette import GRAY, INK, PAPER

ChartKind: TypeAlias = Literal["graph", "log", "diagram"]
Texts: TypeAlias = str | Sequence[str]

BAR_STRIPS = 32
_STRAIGHT_ENOUGH = 2e-4  # of the view
_DASHED_KEY, _SOLID_KEY = "M-1.6,0H-.8M-.4,0H.4M.8,0H1.6", "M-1.6,0H1.6"


class Image(NamedTuple):
    url: str
    x0: float
    x1: float
    y0: float
    y1: float


class Style(NamedTuple):
    """A line's look. `dash` is the length of its dashes in pixels, or 0."""

    color: str = INK
    width: float = 2.0
    dash: float = 0.0
    opacity: float = 1.0
    fill: str = "transparent"


@dataclass
class Figure:
    """Positions are in the units of `view`. `log` makes the y axis logarithmic. A `diagram` has no axes.

    `bar` is a color bar from the bottom up: each strip's color and label, then a clear one with the title.
    `ticks` gives labels by place along x and along y. An axis that has none is numbered.
    """

    view: View
    x_title: str = ""
    y_title: str = ""
    kind: ChartKind = "graph"
    backdrop: Image | None = None
    bar: list[tuple[str, str]] = field(default_factory=list)
    ticks: tuple[Mapping[float, str], Mapping[float, str]] = ({}, {})
    notes: list[str] = field(default_factory=list)
    keys: dict[str, tuple[str, str, str]] = field(default_factory=dict)
    lines: list[tuple[Array, Style, str]] = field(default_factory=list)
    dots: list[dict[str, Array]] = field(default_factory=list)
    labels: list[tuple[float, float, str, str, float, float, str]] = field(default_factory=list)
    stamps: list[tuple[float, float, str, float]] = field(default_factory=list)

    def add_lines(self, lines: Sequence[ArrayLike], style: Style = Style(), name: str = "") -> None:  # noqa: B008
        """Lines of (x, y) pairs, broken wherever a value is missing. A `name` goes in the legend."""
        for line in lines:
            points = np.asarray(line, float).reshape(-1, 2)
            gaps = np.flatnonzero(~np.isfinite(points).all(axis=1))
            for index, piece in enumerate(np.split(points, gaps) if len(gaps) else [points]):
                if len(piece := piece[bool(index) :]) > 1:
                    self.lines.append((self._thin(piece), style, name))
        if name and style.fill != "transparent":
            self.keys.setdefault(name, (style.color, style.fill, "square"))
        elif name:
            self.keys.setdefault(
                name, (style.color, "transparent", _DASHED_KEY if style.dash else _SOLID_KEY)
            )

    def add_box(self, x: Sequence[float], y: Sequence[float], style: Style, name: str = "") -> None:
        self.add_lines([[(x[i], y[j]) for i, j in ((0, 0), (1, 0), (1, 1), (0, 1), (0, 0))]], style, name)

    def add_dots(
        self,
        points: ArrayLike,
        color: Texts = INK,
        shape: str = "circle",
        size: float = 70,
        *,
        name: str = "",
        tips: Texts = "",
        is_hollow: bool = False,
        outline: str | None = None,
        opacity: float = 1.0,
        rows: ArrayLike = -1,
    ) -> None:
        """`size` is an area in pixels. Dots that stand for table `rows` can be dragged."""
        x, y = np.asarray(points, float).reshape(-1, 2).T
        # An outline sets large dots apart, but would blot out small ones where they crowd.
        rim = outline or (PAPER if size > 50 else color)
        size *= 1.0 if shape in ("circle", "square") else 1.5  # Pointed shapes fill less of their square.
        fill, edge = ("transparent", color) if is_hollow else (color, rim)
        values: dict[str, Any] = {
            "x": x,
            "y": y,
            "tip": np.asarray(tips, object),
            "row": np.asarray(rows, float),
        }
        values |= {"fill": fill, "edge": edge, "shape": shape, "size": float(size), "opacity": float(opacity)}
        is_finite = np.isfinite(x) & np.isfinite(y)
        self.dots.append({key: np.broadcast_to(value, len(x))[is_finite] for key, value in values.items()})
        if name:
            key = color if isinstance(color, str) else GRAY
            self.keys.setdefault(name, (key, "transparent" if is_hollow else key, shape))

    def add_labels(
        self,
        points: ArrayLike,
        texts: Sequence[str],
        offset: tuple[float, float] = (8, -8),
        align: str = "left",
        color: str = INK,
    ) -> None:
        """`offset` is in pixels, to the right and down."""
        pairs = zip(np.asarray(points, float).reshape(-1, 2).tolist(), texts, strict=True)
        self.labels += [
            (x, y, text, align, float(offset[0]), float(offset[1]), color) for (x, y), text in pairs
        ]

    def _thin(self, points: Array) -> Array:
        """Drop points on straight stretches. Each costs the browser far more than it costs here."""
        if self.kind != "graph":
            return points
        # A browser fails to draw a path that runs very far out of view.
        points = points.clip(self.view.corner - 1e3 * self.view.size, self.view.corner + 1e3 * self.view.size)
        for _ in range(4 if len(points) > 12 else 0):
            shares = self.view.to_shares(points)
            chord, side = shares[2::2] - shares[:-2:2], shares[1:-1:2] - shares[:-2:2]
            along = ((chord * side).sum(axis=1) / ((chord * chord).sum(axis=1) + 1e-300)).clip(0, 1)
            is_flat = np.hypot(*(side - along[:, None] * chord).T) < _STRAIGHT_ENOUGH
            points = np.delete(points, 1 + 2 * np.flatnonzero(is_flat), axis=0)
        return points

    def to_datasets(self, frame: dict[str, float], images: Mapping[int, Image]) -> dict[str, bytes]:
        """The chart's named data, as Arrow streams."""
        return {name: _to_arrow(columns) for name, columns in self.to_tables(frame, images).items()}

    def to_tables(self, frame: dict[str, float], images: Mapping[int, Image]) -> dict[str, dict[str, Any]]:
        """The columns of each table that the chart reads. An image with a new number is drawn on top."""
        (x0, x1), (y0, y1) = self.view.x, self.view.y
        whole: dict[str, Any] = {
            "x0": x0,
            "x1": x1,
            "y0": y0,
            "y1": y1,
            "x_title": self.x_title,
            "y_title": self.y_title,
            **frame,
        }
        for name, ticks in zip("xy", self.ticks, strict=True):
            whole[f"{name}_ticks"] = " ".join(map(repr, ticks))
            whole[f"{name}_labels"] = "\t".join(" ".join(label.split()) for label in ticks.values())
        # In a legend of several lines, each column is as wide as its longest name.
        lengths = [min(len(name), 27) for name in self.keys] or [0]
        whole["key_width"] = 32 + 5.8 * (np.mean(lengths) if len(lengths) < 8 else np.quantile(lengths, 0.85))
        points = np.concatenate([np.empty((0, 2)), *(line for line, _, _ in self.lines)])
        owners = np.repeat(np.arange(len(self.lines), dtype=float), [len(line) for line, _, _ in self.lines])
        styles = [
            (float(index), s.color, float(s.width), float(s.dash), float(s.opacity), s.fill, name)
            for index, (_, s, name) in enumerate(self.lines)
        ]
        tables: dict[str, dict[str, Any]] = {
            "dots": {key: np.concatenate([d[key] for d in self.dots]) for key in (self.dots or [{}])[0]},
            "frame": {
                key: [value if isinstance(value, str) else float(value)] for key, value in whole.items()
            },
            "points": {"x": points[:, 0], "y": points[:, 1], "line": owners},
            "styles": _to_columns(("line", *Style._fields, "tip"), styles),
            "labels": _to_columns(("x", "y", "text", "align", "dx", "dy", "color"), self.labels),
            "images": _to_columns(("number", *Image._fields), [(float(n), *i) for n, i in images.items()]),
            "keys": _to_columns(("name", "edge", "fill", "shape"), [(k, *v) for k, v in self.keys.items()]),
        }
        tables["bar"] = _to_columns(
            ("strip", "color", "text"), [(float(i), *b) for i, b in enumerate(self.bar)]
        )
        if self.kind == "diagram":
            tables["stamps"] = _to_columns(("x", "y", "url", "size"), self.stamps)
        return tables


def _to_columns(names: Sequence[str], rows: Sequence[Sequence[object]]) -> dict[str, Any]:
    return {name: [row[index] for row in rows] for index, name in enumerate(names)}


def _to_arrow(columns: dict[str, Any]) -> bytes:
    is_empty = not columns or not len(next(iter(columns.values())))
    table = pa.table({"x": np.empty(0)} if is_empty else columns)
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    data: bytes = sink.getvalue().to_pybytes()
    return data
