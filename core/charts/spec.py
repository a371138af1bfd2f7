"""The Vega-Lite spec that draws any `Figure`. Field names are fixed, and people's text arrives only as data.

It is written as plain data, because Altair refuses signals that listen to events.
"""

from functools import cache
from typing import Any, TypeAlias

from .figure import ChartKind
from .gestures import SELECTION, list_signals
from .palette import INK, PAPER

Spec: TypeAlias = dict[str, Any]

_TICK_LABEL = (
    "abs(datum.value) >= 1e6 || (datum.value && abs(datum.value) < 1e-4) "
    "? format(datum.value, '.9~e') : format(datum.value, '.12~g')"
)


@cache
def build_spec(kind: ChartKind, *, is_interactive: bool) -> Spec:
    """Don't change the result: it is shared."""
    zoomed = "zoom && zoom.epoch === frame.epoch ? zoom : " * is_interactive
    return {
        "params": [
            {"name": "frame", "expr": "data('frame')[0]"},
            {"name": "ink", "expr": "luminance(background) > 0.4 ? '#1d2330' : '#eceef3'"},
            *(list_signals() if is_interactive else ()),
            {"name": "shown", "expr": zoomed + "{x: [frame.x0, frame.x1], y: [frame.y0, frame.y1]}"},
        ],
        "layer": _stack_layers(kind, is_interactive),
        "config": {"view": {"stroke": None}, "mark": {"invalid": None}},
        "padding": {"left": 2, "right": 12, "top": 4, "bottom": 2},
        "usermeta": {"embedOptions": {"renderer": "svg"}},
    }


def _stack_layers(kind: ChartKind, is_interactive: bool) -> list[Spec]:
    placed, clip = _place(kind), kind != "diagram"
    url = {"field": "url", "type": "nominal"}
    corners = {"x": {**placed["x"], "field": "x0"}, "y": {**placed["y"], "field": "y0"}}
    corners |= {"x2": {"field": "x1"}, "y2": {"field": "y1"}, "url": url, "key": {"field": "number"}}
    images = _layer("images", "image", corners, clip=True, aspect=False)
    # Heat maps are opaque, so that an old one can wait under the new. A veil suits them to the theme.
    cursor = "frame.editable ? 'crosshair' : 'grab'" if is_interactive else "'default'"
    veil = _layer("frame", "rect", {}, fill="background", opacity=0.66, cursor=cursor)
    lines = _layer(
        "points",
        "line",
        {**placed, "detail": {"field": "line", "type": "nominal"}},
        clip=clip,
        order=False,
        stroke=_paint("color"),
        fill=_paint("fill"),
        strokeWidth="datum.width",
        strokeDash="datum.dash ? [datum.dash, 1 + 0.7 * datum.dash] : [1, 0]",
        strokeJoin="'round'",
        opacity="datum.opacity",
        tooltip="datum.fill === 'transparent' ? datum.tip : ''",
        cursor=cursor,
    )
    styles = {"data": {"name": "styles"}, "key": "line"}
    styles["fields"] = ["color", "width", "dash", "opacity", "fill", "tip"]
    lines["transform"] = [{"lookup": "line", "from": styles}]
    dots = _layer(
        "dots",
        "point",
        placed,
        clip=clip,
        fill=_paint("fill"),
        stroke=_paint("edge"),
        strokeWidth="datum.fill === 'transparent' ? 1.6 : 0.8",
        shape="datum.shape",
        size="datum.size",
        opacity="datum.opacity",
        tooltip="datum.tip",
        cursor="frame.editable && datum.row >= 0 ? 'move' : 'default'",
    )
    text = {name: f"datum.{name}" for name in ("text", "align", "dx", "dy")}
    labels = _layer("labels", "text", placed, clip=clip, fill=_paint("color"), fontSize=12, limit=150, **text)
    between = []
    if kind == "diagram":
        between.append(
            _layer("stamps", "image", {**placed, "url": url}, width="datum.size", height="datum.size")
        )
    if is_interactive:
        # A ring shows where a row is going, from the press until the server has answered.
        ring = {
            "x": "scale('x', hand[0])",
            "y": "scale('y', hand[1])",
            "size": "hand[2] > frame.seen ? 170 : 0",
        }
        between.append(
            _layer("frame", "point", {}, clip=True, filled=False, stroke="ink", opacity=0.8, **ring)
        )
        # The signals fill this selection themselves, so it listens to an event that never comes.
        select = {
            "type": "point",
            "fields": ["log"],
            "on": "pointerdown[false]",
            "clear": False,
            "toggle": False,
        }
        veil["params"] = [{"name": SELECTION, "select": select}]
    return [images, veil, lines, *between, dots, labels, _draw_legend()]


def _layer(data: str, mark: str, encoding: Spec, **properties: object) -> Spec:
    """A mark on the named data. Properties given as text are Vega expressions."""
    settings = {
        name: {"expr": value} if isinstance(value, str) else value for name, value in properties.items()
    }
    return {
        "data": {"name": data},
        "mark": {"type": mark, "aria": False, "tooltip": None, **settings},
        "encoding": encoding,
    }


def _paint(name: str, datum: str = "datum") -> str:
    color = f"{datum}.{name}"
    return f"{color} === '{INK}' ? ink : {color} === '{PAPER}' ? background : {color}"


def _place(kind: ChartKind) -> Spec:
    """The x and y encodings. Fixed extents keep the plot from shifting as tick labels change."""
    channels = {}
    for name, extent, length, spacing in (("x", 18, "width", 90), ("y", 46, "height", 55)):
        is_log = kind == "log" and name == "y"
        axis: Spec = {
            "title": {"expr": f"frame.{name}_title"},
            "titleLimit": {"expr": length},
            "titlePadding": 4,
        }
        axis |= {"minExtent": extent, "maxExtent": extent, "grid": False, "domain": True, "ticks": True}
        axis |= {"labelExpr": _TICK_LABEL, "labelPadding": 3, "labelOverlap": True, "labelSeparation": 6}
        axis |= {"tickSize": 4, "tickCount": 4 if is_log else {"expr": f"ceil({length} / {spacing})"}}
        scale: Spec = {"type": "log"} if is_log else {"zero": False}
        channels[name] = {
            "field": name,
            "type": "quantitative",
            "scale": {**scale, "domain": {"expr": f"shown.{name}"}, "nice": False},
            "axis": None if kind == "diagram" else axis,
        }
    return channels


def _draw_legend() -> Spec:
    legend: Spec = {"title": None, "orient": "top", "direction": "horizontal", "offset": 6, "padding": 0}
    legend |= {
        "symbolSize": 90,
        "symbolStrokeWidth": 2,
        "symbolOpacity": 1,
        "labelLimit": 170,
        "labelFontSize": 12,
    }
    legend |= {"columnPadding": 12, "rowPadding": 1, "gridAlign": "none"}
    legend["columns"] = {"expr": "max(1, floor(width / frame.key_width))"}
    # Vega-Lite makes a legend only for a scale, so this one has a scale that changes nothing.
    key = "(data('keys')[datum.index] || {})"
    legend["symbolType"] = {"expr": f"{key}.shape"}
    legend["symbolFillColor"], legend["symbolStrokeColor"] = (
        {"expr": _paint(n, key)} for n in ("fill", "edge")
    )
    scale = {"domain": {"expr": "pluck(data('keys'), 'name')"}, "range": [[1, 0]]}
    encoding = {"strokeDash": {"field": "name", "type": "nominal", "scale": scale, "legend": legend}}
    return _layer("keys", "rule", encoding, x=0, x2=0, y=0, y2=0)
