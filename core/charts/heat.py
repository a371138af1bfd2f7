"""Heat maps, as small PNG images: a browser draws one far faster than thousands of rectangles."""

import base64
import io
from functools import cache

import numpy as np
from PIL import Image as Pillow
from PIL import ImageColor

from ..models.activations import sigmoid
from ..scanning.view import View
from ..shared_types import Array
from .figure import Image
from .palette import NEGATIVE, POSITIVE, class_color

_PIXELS = 352
_SHADES = 12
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


def _encode(shades: Array, palette: bytes) -> str:
    """`shades` holds palette indices from the lower left, and NaN, drawn white, where there is no value."""
    picture = Pillow.fromarray(np.where(np.isnan(shades), _NO_VALUE, shades).astype(np.uint8)[::-1])
    picture.putpalette(palette.ljust(768, b"\xff"))
    file = io.BytesIO()
    picture.save(file, "PNG", compress_level=1)
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


def paint_shares(shares: Array, stops: tuple[str, ...] = RISING) -> str:
    """A data URL of values from 0 to 1, shape (up, across)."""
    return _encode(shares.clip(0, 1) * 39 + 0.5, _blend(stops, 40))


def paint_values(grid: Array, view: View, low: float, high: float, stops: tuple[str, ...] = RISING) -> Image:
    with np.errstate(all="ignore"):
        shares = _enlarge((grid - low) / ((high - low) or 1.0), _PIXELS // 2)
    return Image(paint_shares(shares, stops), *view.x, *view.y)


def paint_classes(logits: Array, view: View) -> Image:
    """Each class's color, as strong as the model is sure. `logits` has shape (up, across, outputs).

    The log-odds are enlarged before they become chances, which keeps a razor-thin band sharp.
    """
    outputs = logits.shape[2]
    if outputs == 1:
        url = paint_shares(sigmoid(_enlarge(logits[:, :, 0], _PIXELS)), (NEGATIVE, _MIDDLE, POSITIVE))
        return Image(url, *view.x, *view.y)
    enlarged = (_enlarge(logits[:, :, output], _PIXELS) for output in range(outputs))
    best = next(enlarged)
    winner = np.zeros(best.shape, np.uint8)
    for output, values in enumerate(enlarged, start=1):
        winner[values > best] = output
        best = np.maximum(best, values)
    shades = winner * _SHADES + np.floor(sigmoid(best) * (_SHADES - 0.01))
    palette = b"".join(_blend((_MIDDLE, class_color(output)), _SHADES) for output in range(outputs))
    return Image(_encode(shades, palette), *view.x, *view.y)
