"""The scan of a model that is flat on rectangles, as trees are. Its lines are exact staircases."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import contourpy
import numpy as np

from ..shared_types import Array
from .view import View


@dataclass(frozen=True)
class Tiles:
    """`across` and `up` are the tiles' edges, as shares of the view. `scores` is (up, across, outputs)."""

    across: Array
    up: Array
    scores: Array

    def look_up(self, shares: Array) -> Array:
        columns, rows = (
            edges[1:-1].searchsorted(shares[:, at]) for at, edges in enumerate((self.across, self.up))
        )
        scores: Array = self.scores[rows, columns]
        return scores

    def trace_winners(self) -> list[list[Array]]:
        """The outline of each class's region. Of two classes, only the second's."""
        if (count := self.scores.shape[2]) == 1:
            return [self.outline(self.scores > 0)]
        winners = self.scores.argmax(axis=2)
        return [self.outline(winners == index) for index in range(count)]

    def outline(self, mask: Array) -> list[Array]:
        """The lines around the tiles in `mask`, as shares of the view."""
        # With its border repeated, the mask's lines run on to the edge of the view.
        padded = np.pad(mask.reshape(self.scores.shape[:2]), 1, "edge").astype(float)
        lines = contourpy.contour_generator(z=padded, line_type="Separate", corner_mask=False).lines(0.5)
        return [self._turn_corners(np.asarray(line)) for line in lines]

    def _turn_corners(self, line: Array) -> Array:
        """`line` joins the middles of tiles' sides. Between each two of those lies a corner of tiles."""
        corners = np.floor((line[1:] + line[:-1]) / 2).astype(int)
        corners = np.vstack([corners, corners[:1]]) if (line[0] == line[-1]).all() else corners
        is_kept = np.ones(len(corners), bool)
        is_kept[1:-1] = (corners[2:] != corners[:-2]).all(axis=1)
        return np.column_stack([self.across[corners[is_kept, 0]], self.up[corners[is_kept, 1]]])


@runtime_checkable
class Tiled(Protocol):
    """A predictor that may know where its own steps are."""

    def tile(self, view: View) -> Tiles | None:
        """None if it isn't flat on rectangles in this view."""
