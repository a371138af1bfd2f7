"""A slice through a sum of decision trees, worked out from their splits without asking at any point.

In a slice each leaf is a rectangle. Adding its value at four corners, and then summing along both axes,
paints all the rectangles in one pass.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..shared_types import Array

MOST_TILES = 1_024
"""Along one axis. With more splits than that in view, each moves to the nearest of so many even steps."""
_DIGITS = 11  # kept of a sum, as a share of the largest, so that a tied vote stays tied


class Trees(NamedTuple):
    """All nodes in a row. One goes `left` if `feature` is at most `threshold`. A leaf has left -1."""

    left: Array
    right: Array
    feature: Array
    threshold: Array
    values: Array
    roots: Array

    @classmethod
    def join(cls, trees: Sequence[tuple[Array, Array, Array, Array, Array]]) -> "Trees":
        """From the first five fields of each tree."""
        left, right, *others = map(np.concatenate, zip(*trees, strict=True))
        sizes = [len(tree[0]) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        starts = np.repeat(roots, sizes)
        feature, threshold, values = others
        return cls(np.where(left < 0, -1, left + starts), right + starts, feature, threshold, values, roots)

    def paint(self, corner: Array, slopes: Array) -> tuple[Array, Array, Array]:
        """The edges of the tiles across and up the unit square, and their sums, as `Tiles` has them.

        The features are `corner + position @ slopes`, and each may change along only one axis.
        """
        leaves, boxes = self._find_leaves(corner, slopes)
        (across, columns), (up, rows) = (_list_edges(boxes[:, axis]) for axis in range(2))
        places = (rows[:, :, None] * len(across) + columns[:, None, :]).ravel()
        sums = np.empty((self.values.shape[1], len(up) - 1, len(across) - 1))
        for output, values in enumerate(self.values[leaves].T):
            marks = np.bincount(places, np.outer(values, [1, -1, -1, 1]).ravel(), len(up) * len(across))
            sums[output] = marks.reshape(len(up), -1)[:-1, :-1].cumsum(axis=1).cumsum(axis=0)
        unit = 10 ** np.ceil(np.log10(np.abs(sums).max() or 1.0))
        return across, up, np.moveaxis(np.round(sums / unit, _DIGITS) * unit, 0, -1)

    def _find_leaves(self, corner: Array, slopes: Array) -> tuple[Array, Array]:
        """The leaves that the square reaches, and their boxes: shape (leaves, axis, low or high)."""
        axes, gains = np.abs(slopes).argmax(axis=0), slopes.sum(axis=0)
        nodes, boxes = self.roots, np.tile([0.0, 1.0], (len(self.roots), 2, 1))
        found = []
        while len(nodes):
            is_leaf = self.left[nodes] < 0
            found.append((nodes[is_leaf], boxes[is_leaf]))
            nodes, boxes = nodes[~is_leaf], boxes[~is_leaf]
            feature, each = self.feature[nodes], np.arange(len(nodes))
            room, gain, axis = self.threshold[nodes] - corner[feature], gains[feature], axes[feature]
            # A feature that doesn't change sends the whole box one way, as a cut far outside it would.
            cuts = np.divide(room, gain, out=np.where(room >= 0, np.inf, -np.inf), where=gain != 0)
            below, above = boxes.copy(), boxes
            below[each, axis, 1] = np.minimum(boxes[each, axis, 1], cuts)
            above[each, axis, 0] = np.maximum(boxes[each, axis, 0], cuts)
            children = np.array([self.left[nodes], self.right[nodes]])
            nodes, boxes = (
                np.where(gain < 0, children[::-1], children).ravel(),
                np.concatenate([below, above]),
            )
            is_reached = (boxes[:, :, 0] < boxes[:, :, 1]).all(axis=1)
            nodes, boxes = nodes[is_reached], boxes[is_reached]
        leaves, ends = map(np.concatenate, zip(*found, strict=True))
        return leaves, ends


def _list_edges(spans: Array) -> tuple[Array, Array]:
    """The distinct ends of `spans`, and the index of each end among them."""
    edges = np.unique(spans)
    if len(edges) > MOST_TILES + 1:
        return np.linspace(0, 1, MOST_TILES + 1), np.round(spans * MOST_TILES).astype(int)
    return edges, edges.searchsorted(spans)
