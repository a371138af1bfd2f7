"""The Altair chart that draws any `Figure`, for the dashboard and for a notebook.

Field names are fixed, and people's text is never part of an expression.
"""

import hashlib
from collections.abc import Mapping
from functools import cache
from typing import Any

import altair as alt
import numpy as np

from .figure import BAR_STRIPS, ChartKind, Figure, Style
from .gestures import SELECTION, list_signals
from .palette import INK, PAPER

_INK = "(luminance(background) > 0.4 ? '#1d2330' : '#eceef3')"
_TICK_LABEL = (
    "abs(datum.value) >= 1e6 || (datum.value && abs(datum.value) < 1e-4) "
    "? format(datum.value, '.9~e') : format(datum.value, '.12~g')"
)
# Pixels. Fixed room for the tick labels keeps the plot from shifting as they change.
_LABEL_ROOM = {"x": 18, "y": 46}
_TICK_SPACING = {"x": 90, "y": 55}
_TITLE_GAP = 4
BAR_ROOM = 60


@cache
def build_spec(kind: ChartKind, *, is_interactive: bool) -> dict[str, Any]:
    """The dashboard's chart, whose data arrives by name, so a redraw doesn't rebuild it. It is shared."""
    zoomed = "zoom && zoom.epoch === frame.epoch ? zoom : " if is_interactive else ""
    chart = _Builder(kind, is_interactive=is_interactive).build()
    spec: dict[str, Any] = (
        chart.add_params(
            alt.param("frame", expr="data('frame')[0]"),
            alt.param("shown", expr=zoomed + "{x: [frame.x0, frame.x1], y: [frame.y0, frame.y1]}"),
        )
        .properties(padding={"left": 2, "right": 12, "top": 4, "bottom": 2})
        .properties(usermeta={"embedOptions": {"renderer": "svg"}})
        .to_dict()
    )
    spec["config"] = {"view": {"stroke": None}}
    if is_interactive:
        # Vega takes signals that listen to events, but the Vega-Lite schema has no place for them.
        spec["params"] += list_signals()
    return spec


def to_chart(figure: Figure, width: int = 560, height: int = 380) -> alt.LayerChart:
    """A chart that holds its own data, and can be layered, put beside others and saved."""
    builder = _Builder(figure.kind, figure, size=(width, height))
    chart: alt.LayerChart = builder.build().add_params(builder.ticks).properties(width=width, height=height)
    if figure.notes:
        chart = chart.properties(
            title=alt.Title(figure.notes, fontSize=11, fontWeight="normal", orient="bottom")
        )
    return chart


class _Builder:
    """Without a `figure`, the layers read named data, and the view and titles come from its `frame`."""

    def __init__(
        self,
        kind: ChartKind,
        figure: Figure | None = None,
        size: tuple[int | str, int | str] = ("width", "height"),
        *,
        is_interactive: bool = False,
    ) -> None:
        self.kind, self.figure, self.is_interactive = kind, figure, is_interactive
        self.tables = figure.to_tables({}, {0: figure.backdrop} if figure.backdrop else {}) if figure else {}
        self.cursor = "frame.editable ? 'crosshair' : 'grab'" if is_interactive else "'default'"
        self.size = dict(zip("xy", size, strict=True))
        self.clip = kind != "diagram"
        labels = {
            k: v[0] for k, v in self.tables.get("frame", {}).items() if k.endswith(("_ticks", "_labels"))
        }
        self.ticks = alt.param(
            f"ticks_{hashlib.sha256(repr(labels).encode()).hexdigest()[:12]}", value=labels
        )

    def build(self) -> alt.LayerChart:
        layers = [*self._draw_backdrop(), self._draw_lines()]
        if self.kind == "diagram":
            stamps = self._mark("stamps", "image", width="datum.size", height="datum.size")
            layers.append(stamps.encode(**self._place(), url="url:N"))
        elif self.figure is None:
            layers += self._draw_titles()
        if self.is_interactive:
            # Room for two lines of legend, so that a new key doesn't move the plot under the pointer.
            layers += [self._draw_ring(), self._mark("frame", "rect", opacity=0, x=0, x2=1, y=-33, y2=0)]
        layers += [self._draw_dots(), self._draw_labels()]
        if self.figure is None or self.figure.bar:
            layers += self._draw_color_bar()
        if self.figure is None or self.figure.keys:
            layers.append(self._draw_legend())
        # The legend's scale is this chart's own, whatever is layered on it or put beside it.
        chart: alt.LayerChart = alt.layer(*layers).resolve_scale(strokeDash="independent")
        return chart

    def _data(self, table: str, *, is_named: bool = False) -> Any:
        if self.figure is None:
            return alt.NamedData(name=table)
        rows = _to_records(self.tables[table])
        name = f"{table}_{hashlib.sha256(repr(rows).encode()).hexdigest()[:12]}"
        return alt.InlineData(values=rows, name=name) if is_named else alt.InlineData(values=rows)

    def _mark(self, data: Any, mark: Any, **properties: object) -> alt.Chart:
        """A mark on a table of the figure. Properties given as text are Vega expressions."""
        settings: dict[str, Any] = {"aria": False, "tooltip": None, "invalid": None}
        settings |= {key: alt.ExprRef(v) if isinstance(v, str) else v for key, v in properties.items()}
        return alt.Chart(
            self._data(data) if isinstance(data, str) else data, mark=alt.MarkDef(mark, **settings)
        )

    def _place(self, x: str = "x", y: str = "y") -> dict[str, Any]:
        return {
            "x": alt.X(f"{x}:Q", scale=self._scale("x"), axis=self._axis("x")),
            "y": alt.Y(f"{y}:Q", scale=self._scale("y"), axis=self._axis("y")),
        }

    def _scale(self, name: str) -> alt.Scale:
        domain = list(getattr(self.figure.view, name)) if self.figure else alt.ExprRef(f"shown.{name}")
        if self.kind == "log" and name == "y":
            return alt.Scale(domain=domain, nice=False, type="log")
        return alt.Scale(domain=domain, nice=False, zero=False)

    def _axis(self, name: str) -> alt.Axis | None:
        if self.kind == "diagram":
            return None
        is_log = self.kind == "log" and name == "y"
        source = self.ticks.name if self.figure else "frame"
        has_own, places = f"{source}.{name}_ticks", f"split({source}.{name}_ticks, ' ')"
        own_label = f"split({source}.{name}_labels, '\\t')[indexof({places}, datum.value)]"
        count = "4" if is_log else f"ceil({self.size[name]} / {_TICK_SPACING[name]})"
        is_upright = has_own if name == "y" else "false"
        return alt.Axis(
            values=alt.ExprRef(f"{has_own} ? {places} : null"),
            labelAngle=alt.ExprRef(f"{is_upright} ? 270 : 0"),
            labelAlign=alt.ExprRef(f"{is_upright} ? 'center' : 'right'") if name == "y" else "center",
            labelBaseline=alt.ExprRef(f"{is_upright} ? 'bottom' : 'middle'") if name == "y" else "top",
            labelLimit=130,
            title=getattr(self.figure, f"{name}_title") if self.figure else None,
            titlePadding=_TITLE_GAP,
            minExtent=_LABEL_ROOM[name],
            maxExtent=_LABEL_ROOM[name],
            grid=False,
            domain=True,
            ticks=True,
            labelExpr=f"{has_own} ? {own_label} : {_TICK_LABEL}",
            labelPadding=3,
            labelOverlap=True,
            labelSeparation=6,
            tickSize=4,
            tickCount=alt.ExprRef(f"{has_own} ? 100 : {count}"),
        )

    def _draw_titles(self) -> list[alt.Chart]:
        """An axis title can't be an expression, so titles that come with the data are text marks."""
        look = {"fill": _INK, "opacity": 0.7, "fontSize": 13}
        below, beside = (_LABEL_ROOM[name] + _TITLE_GAP for name in "xy")
        across = {"x": "width / 2", "y": f"height + {below}", "baseline": "'top'", "limit": "width"}
        up = {"x": -beside, "y": "height / 2", "baseline": "'bottom'", "limit": "height", "angle": 270}
        return [
            self._mark("frame", "text", text="datum.x_title", **across, **look),
            self._mark("frame", "text", text="datum.y_title", **up, **look),
        ]

    def _draw_backdrop(self) -> list[alt.Chart]:
        images = self._mark("images", "image", clip=True, aspect=False).encode(
            **self._place("x0", "y0"), x2="x1", y2="y1", url="url:N", key="number:Q"
        )
        # Heat maps are opaque, so that an old one can wait under the new. A veil suits them to the theme.
        veil = self._mark("frame", "rect", fill="background", opacity=0.66, cursor=self.cursor)
        if self.is_interactive:
            # The signals fill this selection themselves, so it listens to an event that never comes.
            never = "pointerdown[false]"
            veil = veil.add_params(
                alt.selection_point(SELECTION, fields=["log"], on=never, clear=False, toggle=False)
            )
        return [images, veil] if self.figure is None or self.figure.backdrop else []

    def _draw_lines(self) -> alt.Chart:
        lines = self._mark(
            "points",
            "line",
            clip=self.clip,
            order=False,
            stroke=_paint("color"),
            fill=_paint("fill"),
            strokeWidth="datum.width",
            strokeDash="datum.dash ? [datum.dash, 1 + 0.7 * datum.dash] : [1, 0]",
            strokeJoin="'round'",
            opacity="datum.opacity",
            tooltip="datum.fill === 'transparent' ? datum.tip : ''",
            cursor=self.cursor,
        )
        styles = alt.LookupData(self._data("styles"), "line", [*Style._fields, "tip"])
        return lines.encode(**self._place(), detail="line:N").transform_lookup("line", from_=styles)

    def _draw_ring(self) -> alt.Chart:
        """It shows where a row is going, from the press until the server has answered."""
        at = {
            "x": "scale('x', hand[0])",
            "y": "scale('y', hand[1])",
            "size": "hand[2] > frame.seen ? 170 : 0",
        }
        return self._mark("frame", "point", clip=True, filled=False, stroke=_INK, opacity=0.8, **at)

    def _draw_dots(self) -> alt.Chart:
        is_movable = "frame.editable && datum.row >= 0" if self.is_interactive else "false"
        return self._mark(
            "dots",
            "point",
            clip=self.clip,
            fill=_paint("fill"),
            stroke=_paint("edge"),
            strokeWidth="datum.fill === 'transparent' ? 1.6 : 0.8",
            shape="datum.shape",
            size="datum.size",
            opacity="datum.opacity",
            tooltip="datum.tip",
            cursor=f"{is_movable} ? 'move' : 'default'",
        ).encode(**self._place())

    def _draw_labels(self) -> alt.Chart:
        text = {name: f"datum.{name}" for name in ("text", "align", "dx", "dy")}
        labels = self._mark(
            "labels", "text", clip=self.clip, fill=_paint("color"), fontSize=12, limit=150, **text
        )
        return labels.encode(**self._place())

    def _draw_color_bar(self) -> list[alt.Chart]:
        """To the right of the plot, in a fixed width, so that the plot doesn't shift as its labels change."""
        x, y = "width + 8", f"(height - 16) * (1 - datum.strip / {BAR_STRIPS}) + 16"
        room = self._mark("bar", "rect", opacity=0, x=x, x2=f"width + {BAR_ROOM}", y=0, y2=1)
        top = f"{y} - (height - 16) / {BAR_STRIPS} - 0.5"
        strips = self._mark("bar", "rect", fill="datum.color", x=x, x2=f"{x} + 10", y=top, y2=y)
        look = {"fill": _INK, "opacity": 0.7, "fontSize": 11, "text": "datum.text", "align": "'left'"}
        is_title = f"datum.strip === {BAR_STRIPS}"
        at = {
            "x": f"{x} + ({is_title} ? 0 : 13)",
            "y": f"{y} - 8",
            "limit": f"{BAR_ROOM} - ({is_title} ? 8 : 21)",
        }
        return [room, strips, self._mark("bar", "text", **at, **look)]

    def _draw_legend(self) -> alt.Chart:
        """Vega-Lite makes a legend only for a scale, so this one has a scale that changes nothing."""
        keys = self._data("keys", is_named=True)
        key = f"(data('{keys.name}')[datum.index] || {{}})"
        key_width = self.tables["frame"]["key_width"][0] if self.figure else "frame.key_width"
        legend = alt.Legend(
            title=None,
            orient="top",
            direction="horizontal",
            offset=6,
            padding=0,
            columns=alt.ExprRef(f"max(1, floor({self.size['x']} / {key_width}))"),
            columnPadding=12,
            rowPadding=1,
            gridAlign="none",
            labelLimit=170,
            labelFontSize=12,
            symbolSize=90,
            symbolStrokeWidth=2,
            symbolOpacity=1,
            symbolType=alt.ExprRef(f"{key}.shape"),
            symbolFillColor=alt.ExprRef(_paint("fill", key)),
            symbolStrokeColor=alt.ExprRef(_paint("edge", key)),
        )
        scale = alt.Scale(domain=alt.ExprRef(f"pluck(data('{keys.name}'), 'name')"), range=[[1, 0]])
        rule = self._mark(keys, "rule", x=0, x2=0, y=0, y2=0)
        return rule.encode(strokeDash=alt.StrokeDash("name:N", scale=scale, legend=legend))


def _paint(name: str, datum: str = "datum") -> str:
    color = f"{datum}.{name}"
    return f"{color} === '{INK}' ? {_INK} : {color} === '{PAPER}' ? background : {color}"


def _to_records(columns: Mapping[str, Any]) -> list[dict[str, Any]]:
    listed = (np.asarray(values).tolist() for values in columns.values())
    return [dict(zip(columns, row, strict=True)) for row in zip(*listed, strict=True)]
