"""Heat maps, as small PNG images: a browser draws one far faster than thousands of rectangles."""

import base64
import io
from functools import cache

import numpy as np
from PIL import Image as Pillow
from PIL import ImageColor

from ..models.activations import sigmoid
from ..models.predictor import Predictor
from ..scanning.view import View
from ..shared_types import Array
from .figure import Image
from .palette import NEGATIVE, POSITIVE, class_color

_PIXELS = 352
_STEPS, _SHADES = 40, 12
_NODE_SHADES, _CLASS_SHADES, _NODE_OPACITY = 41, 10, 180
_MIDDLE = "#b9bcc2"
_NO_VALUE = 255
SIGNED = (NEGATIVE, "#e9e9ec", POSITIVE)
RISING = ("#3b1f78", "#2a78b0", "#22b08a", "#f4e02a")


@cache
def _blend(stops: tuple[str, ...], count: int) -> bytes:
    colors, ticks = (
        np.array([ImageColor.getrgb(stop) for stop in stops]),
        np.linspace(0, len(stops) - 1, count),
    )
    channels = [np.interp(ticks, range(len(stops)), channel) for channel in colors.T]
    return np.column_stack(channels).round().astype(np.uint8).tobytes()


def _enlarge(grid: Array, pixels: int) -> Array:
    """Grid points lie on the view's edges, so the outer half of the outer cells is cut off."""
    up, across = grid.shape
    picture = Pillow.fromarray(grid.clip(-1e30, 1e30).astype(np.float32))
    box = (0.5, 0.5 * (up > 1), across - 0.5, max(1, up - 0.5))
    return np.asarray(picture.resize((pixels, pixels if up > 1 else 1), Pillow.Resampling.BILINEAR, box))


def _encode(shades: Array, palette: bytes, opacities: bytes | None = None) -> str:
    """`shades` holds palette indices from the lower left, and NaN, drawn white, where there is no value."""
    picture = Pillow.fromarray(np.where(np.isnan(shades), _NO_VALUE, shades).astype(np.uint8)[::-1])
    picture.putpalette(palette.ljust(768, b"\xff"))
    file = io.BytesIO()
    picture.save(file, "PNG", compress_level=1, transparency=opacities)
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


def paint_shares(shares: Array, stops: tuple[str, ...] = RISING) -> str:
    """A data URL of values from 0 to 1, shape (up, across)."""
    return _encode(shares.clip(0, 1) * (_STEPS - 1) + 0.5, _blend(stops, _STEPS))


def paint_values(
    grid: Array,
    view: View,
    low: float,
    high: float,
    stops: tuple[str, ...] = RISING,
    pixels: int = _PIXELS // 2,
) -> Image:
    with np.errstate(all="ignore"):
        shares = _enlarge((grid - low) / ((high - low) or 1.0), pixels)
    return Image(paint_shares(shares, stops), *view.x, *view.y)


def paint_model(model: Predictor, logits: Array, view: View, pixels: int = _PIXELS) -> Image:
    """Each class's color, as strong as the model is sure. `logits` has shape (up, across, outputs).

    The log-odds are enlarged before they become chances, which keeps a razor-thin band sharp.
    """
    outputs = logits.shape[2]
    if model.has_step_output:
        # A step is never in doubt, so its two sides get flat colors. At a sum of exactly 0 it is off.
        logits = logits.clip(-1e9, 1e9) * 1e18 - 10
    if outputs == 1:
        url = paint_shares(sigmoid(_enlarge(logits[:, :, 0], pixels)), (NEGATIVE, _MIDDLE, POSITIVE))
        return Image(url, *view.x, *view.y)
    enlarged = (_enlarge(logits[:, :, output], pixels) for output in range(outputs))
    best = next(enlarged)
    winner = np.zeros(best.shape, np.uint8)
    for output, values in enumerate(enlarged, start=1):
        winner[values > best] = output
        best = np.maximum(best, values)
    shades = winner * _SHADES + np.floor(sigmoid(best) * (_SHADES - 0.01))
    palette = b"".join(_blend((_MIDDLE, class_color(output)), _SHADES) for output in range(outputs))
    return Image(_encode(shades, palette), *view.x, *view.y)


def list_rising_colors(shares: Array) -> list[str]:
    """The color that `paint_values` gives to each of these shares of its range."""
    colors = np.frombuffer(_blend(RISING, _STEPS), np.uint8).reshape(-1, 3)
    return [
        f"#{color.tobytes().hex()}" for color in colors[(shares.clip(0, 1) * (_STEPS - 1) + 0.5).astype(int)]
    ]


def paint_nodes(maps: Array, outputs: int, classes: int) -> str:
    """One picture of square `maps`, each below the one before. It is clear where a node is silent.

    The last are `outputs`, from 0 to 1, in the plot's own colors. The others run from -1 to 1.
    """
    shares, inner = np.nan_to_num(maps), len(maps) - outputs
    shades = (shares.clip(-1, 1) + 1) * (_NODE_SHADES // 2) + 0.5
    ends = shares[inner:].clip(0, 1)
    if classes > 2:
        steps = np.arange(outputs)[:, None, None] * _CLASS_SHADES + ends * (_CLASS_SHADES - 1)
        shades[inner:] = _NODE_SHADES + steps + 0.5
    else:
        shades[inner:] = (0 if classes else _NODE_SHADES) + ends * (_NODE_SHADES - 1) + 0.5
    return _encode(shades[::-1].reshape(-1, maps.shape[2]), *_list_node_colors(classes))


@cache
def _list_node_colors(classes: int) -> tuple[bytes, bytes]:
    """A palette and its opacities: negative to positive, then the outputs' own colors."""
    half = _NODE_SHADES // 2
    palette = _blend((NEGATIVE,), half) + _blend((POSITIVE,), half + 1)
    opacities = [np.abs(np.linspace(-1, 1, _NODE_SHADES))]
    if classes > 2:
        palette += b"".join(_blend((class_color(output),), _CLASS_SHADES) for output in range(classes))
        opacities += [np.linspace(0, 1, _CLASS_SHADES)] * classes
    else:
        palette += _blend(RISING, _NODE_SHADES)
        opacities.append(np.ones(_NODE_SHADES))
    return palette, (_NODE_OPACITY * np.concatenate(opacities)).astype(np.uint8).tobytes()
