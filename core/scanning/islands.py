"""Pieces of boundary that the scan's grid misses, traced inside the cells that the proof left undecided."""

from dataclasses import dataclass

import numpy as np

from ..models.predictor import Predictor
from ..shared_types import Array
from .boundary import measure_leads, trace_boundary
from .references import resample
from .tracing import Effort, sample_grid, trace
from .view import View

_NEAR = 0.003  # of the view: this close to a line of the scan, a piece counts as drawn
_SPECK = 0.008  # of the view: a loop this small needs a mark even if the grid happened to hit it
_BLOCKS = 64
_TILE_TICKS = 65
_MOST_TILES = 200
_MOST_ARITHMETIC = 30_000_000  # nodes times points, over all tiles


@dataclass(frozen=True)
class Island:
    """`center` is an (x, y) pair in table units. For a long, thin piece it lies on the piece."""

    center: tuple[float, float]
    lines: tuple[Array, ...]


def find_islands(model: Predictor, view: View, cells: Array, nodes: int) -> tuple[Island, ...]:
    """Search those of `cells` (x0, y0, x1, y1, as shares) that no line of the scan accounts for."""
    from scipy.spatial import KDTree

    if not len(cells):
        return ()
    lines = [line for line in trace_boundary(model, view) if not _is_speck(view.to_shares(line))]
    drawn = KDTree(resample(lines, view, _NEAR / 2), balanced_tree=False)
    middles, reaches = (cells[:, :2] + cells[:, 2:]) / 2, np.hypot(*(cells[:, 2:] - cells[:, :2]).T) / 2
    gaps = drawn.query(middles, distance_upper_bound=_NEAR + reaches.max())[0]
    if not len(cells := cells[gaps > _NEAR + reaches]):
        return ()
    tiles, groups = _lay_tiles(cells, min(_MOST_TILES, max(4, _MOST_ARITHMETIC // (nodes * _TILE_TICKS**2))))
    pieces: dict[int, list[Array]] = {}
    for tile, line in _trace_tiles(model, view, tiles):
        if drawn.query(line)[0].max() > _NEAR:
            pieces.setdefault(groups[tile], []).append(view.to_positions(line))
    return tuple(Island(_find_center(lines, view), tuple(lines)) for lines in pieces.values())


def _is_speck(line: Array) -> bool:
    return bool(np.ptp(line, axis=0).max() < _SPECK and np.abs(line[0] - line[-1]).max() < 1e-9)


def _lay_tiles(cells: Array, most: int) -> tuple[Array, list[int]]:
    """Boxes that cover `cells`, and the group of neighboring cells that each serves. Small groups first."""
    from scipy.ndimage import label

    blocks = ((cells[:, :2] + cells[:, 2:]) * (_BLOCKS / 2)).astype(int).clip(0, _BLOCKS - 1)
    is_used = np.zeros((_BLOCKS, _BLOCKS), bool)
    is_used[*blocks.T] = True
    labels = label(is_used, np.ones((3, 3)))[0]
    sizes, owners, keys = np.bincount(labels.ravel()), labels[*blocks.T], blocks @ [_BLOCKS, 1]
    tiles: list[Array] = []
    groups: list[int] = []
    for group in (1 + np.argsort(sizes[1:], kind="stable"))[:most].tolist():
        own, own_keys = cells[owners == group], keys[owners == group]
        is_compact = (own[:, 2:].max(axis=0) - own[:, :2].min(axis=0)).max() <= 1 / _BLOCKS
        for part in [own] if is_compact else [own[own_keys == key] for key in np.unique(own_keys)[:most]]:
            low, high = part[:, :2].min(axis=0), part[:, 2:].max(axis=0)
            margin = (high - low) * (0.25 if is_compact else 0.02)
            tiles.append(np.append(low - margin, high + margin).clip(0, 1))
            groups.append(group)
    return np.array(tiles[:most]), groups


def _trace_tiles(model: Predictor, view: View, tiles: Array) -> list[tuple[int, Array]]:
    """Each line's tile and shares. The tiles are stacked, with gaps, and traced in one pass."""

    def to_shares(places: Array) -> Array:
        tile = (places[:, 1] // 2).astype(int).clip(0, len(tiles) - 1)
        within = places - np.outer(tile, [0, 2])
        shares: Array = tiles[tile, :2] + within * (tiles[tile, 2:] - tiles[tile, :2])
        return np.where(within[:, 1:] > 1, np.nan, shares)

    def field(places: Array) -> Array:
        shares = to_shares(places)
        return np.where(np.isnan(shares[:, :1]), np.nan, measure_leads(model, view, shares))

    across = np.linspace(0, 1, _TILE_TICKS)
    up = (2 * np.arange(len(tiles))[:, None] + np.append(across, 1.5)).ravel()
    grid = sample_grid(field, across, up)
    zeros = [(output, 0.0) for output in range(grid.shape[2])]
    outlines = trace(field, across, up, grid, zeros, effort=Effort(1e-3, zooms=0))
    found = [(int(line[0, 1] // 2), to_shares(line)) for lines in outlines for line in lines]
    return [(tile, line[~np.isnan(line[:, 0])]) for tile, line in found]


def _find_center(lines: list[Array], view: View) -> tuple[float, float]:
    shares = view.to_shares(np.concatenate(lines))
    middle = (shares.min(axis=0) + shares.max(axis=0)) / 2
    if np.ptp(shares, axis=0).max() > 1 / _BLOCKS:
        middle = shares[np.square(shares - middle).sum(axis=1).argmin()]
    x, y = view.to_positions(middle).tolist()
    return x, y
