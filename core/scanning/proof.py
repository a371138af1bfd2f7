"""Proving which parts of a view hold no boundary, on a quadtree that splits only where it must."""

from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..expressions.intervals import Enclosure
from ..models.predictor import Boundable, Predictor
from ..shared_types import Array, Progress, ignore_progress
from .boundary import measure_leads
from .islands import Island, find_islands
from .view import View, lay_grid

# Lengths are shares of the view.
_FIRST = 1 / 32
_FINE = 1 / 1024
_FINEST = 2.0**-26
_THIN = 1 / 1500
_MOST_WORK = 3_000_000  # cells times nodes
_BATCH = 16_000  # cells times nodes: small enough to stay in the processor's cache
_CORNERS = np.array([[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]])


@dataclass(frozen=True)
class Proof:
    """Outside the `undecided` cells, the share `proven` of the view, the winning class can't change.

    Cells are lines of (x0, y0, x1, y1) in table units. Most undecided cells are slivers, about a thousandth
    of the view wide, along the boundary itself. The rest are also in `unresolved`: the work ran out there.
    `cleared` holds the quadtree's cells that were proven whole, and `winners` the class of each, or -1 where
    the model has no value.
    """

    proven: float
    undecided: Array
    unresolved: Array
    cleared: Array
    winners: Array
    islands: tuple[Island, ...]

    def is_proven(self, positions: Array) -> Array:
        """For (x, y) pairs within the view, whether each lies outside every undecided cell."""
        return _locate(positions, self.undecided) < 0

    def find_winners(self, positions: Array) -> Array:
        """The class proven for each (x, y) pair by a cleared cell, or -1 if there is none."""
        winners: Array = np.append(self.winners, -1)[_locate(positions, self.cleared)]
        return winners


def _locate(positions: Array, cells: Array) -> Array:
    found = np.full(len(positions), -1)
    x0, y0, x1, y1 = np.ascontiguousarray(cells.T)
    for index, (x, y) in enumerate(positions.tolist() if len(cells) else ()):
        is_inside = (x0 <= x) & (x <= x1) & (y0 <= y) & (y <= y1)
        found[index] = is_inside.argmax() if is_inside.any() else -1
    return found


def find_obstacle(model: Predictor, view: View) -> str | None:
    """Why there can be no proof, if so."""
    if not model.classes:
        return "A numeric target has no boundary, so there is nothing to prove."
    if not isinstance(model, Boundable):
        return "This model gives answers but no bounds on them, so nothing can be proven of it."
    if any(model.encoder[axis].is_category for axis in view.axes):
        return "To prove that the plot misses nothing, put numbers on both axes."
    return None


def prove(model: Predictor, view: View, progress: Progress = ignore_progress) -> Proof:
    """Prove what can be within a fixed amount of work. A model that offers no bounds is refused."""
    if obstacle := find_obstacle(model, view):
        raise InputError(obstacle)
    assert isinstance(model, Boundable)
    none, nodes = np.empty((0, 4)), model.bounding_cost
    ticks = np.arange(_FIRST / 2, 1, _FIRST)
    middles, size, allowed = lay_grid(ticks, ticks), _FIRST, _MOST_WORK // nodes
    cleared, winners, slivers, spent = [none], [np.empty(0, int)], [none], 0
    while True:
        remaining = []
        for batch in np.array_split(middles, 1 + len(middles) * min(nodes, 64) // (2 * _BATCH)):
            progress(0.9 * min(1.0, spent / allowed), "Proving the scan")
            spent += len(batch)
            with np.errstate(all="ignore"):
                winner, rivals, lead = _judge(
                    model.enclose_scores(enclose_cells(model, view, batch, size / 2))
                )
                tilt = np.maximum(np.abs(lead.across), np.abs(lead.up))
                is_thin = (rivals == 1) & (lead.error * size < min(_THIN, size / 4) * tilt)
            cleared.append(_to_cells(batch[rivals == 0], size))
            winners.append(winner[rivals == 0])
            slivers.append(_cut_slivers(batch[is_thin], size, *(part[is_thin] for part in lead[:4])))
            remaining.append(batch[(rivals > 0) & ~is_thin])
        middles = np.concatenate(remaining)
        if size <= _FINE and len(middles):
            # A step's jump never thins into a strip. A small cell that is seen to hold boundary is done.
            is_crossed = _find_crossed(model, view, middles, size)
            slivers.append(_to_cells(middles[is_crossed], size))
            middles = middles[~is_crossed]
        if not len(middles) or size <= _FINEST or spent + 4 * len(middles) > allowed:
            break
        size /= 2
        middles = (middles[:, None] + _CORNERS * (size / 2)).reshape(-1, 2)
    unresolved = _to_cells(middles, size)
    undecided = np.concatenate([*slivers, unresolved])
    area = float((undecided[:, 2] - undecided[:, 0]).dot(undecided[:, 3] - undecided[:, 1]))
    progress(0.9, "Looking for islands")
    islands = find_islands(model, view, undecided, nodes)
    corner, extent = np.tile(view.corner, 2), np.tile(view.size, 2)
    undecided, unresolved, whole = (
        corner + cells * extent for cells in (undecided, unresolved, np.concatenate(cleared))
    )
    return Proof(max(0.0, 1.0 - area), undecided, unresolved, whole, np.concatenate(winners), islands)


def enclose_cells(model: Predictor, view: View, middles: Array, half: float) -> dict[str, Enclosure]:
    """Each input over the cells that reach `half` from their `middles`, in shares of the view."""
    points, (width, height) = view.to_points(middles), half * view.size
    inputs = {}
    for index, name in enumerate(model.inputs):
        across, up = width * (index == view.axes[0]), height * (index == view.axes[1])
        # A cell's place is only as exact as the view's own coordinates.
        blur = 4 * np.spacing(np.abs(view.x if across else view.y if up else view.anchor[index]).max())
        inputs[name] = Enclosure(points[:, index], across, up, blur).rounded_outward()
    return inputs


def _to_cells(middles: Array, size: float) -> Array:
    return np.hstack([middles - size / 2, middles + size / 2])


def _judge(scores: Enclosure) -> tuple[Array, Array, Enclosure]:
    """For each cell: the class at its middle, how many others might beat it, and its lead over one."""
    if len(scores.middle) == 1:
        lead = Enclosure(*(part[0] for part in scores[:4]))
        winner, rivals = 1 * (lead.middle > 0), 1 * ~(np.abs(lead.middle) > lead.radius)
    else:
        winner, cells = scores.middle.argmax(axis=0), np.arange(scores.middle.shape[1])
        middle, across, up = (part[winner, cells] - part for part in scores[:3])
        leads = Enclosure(middle, across, up, scores.error[winner, cells] + scores.error)
        is_rival = ~(leads.middle > leads.radius)
        is_rival[winner, cells] = False
        rivals, rival = is_rival.sum(axis=0), is_rival.argmax(axis=0)
        lead = Enclosure(*(part[rival, cells] for part in leads[:4]))
    return np.where(scores.is_void, -1, winner), np.where(scores.is_void, 0, rivals), lead


def _cut_slivers(middles: Array, size: float, *lead: Array) -> Array:
    """Cover, with a chain of small boxes, the strip of each cell in which its lead may be 0."""
    middle, across, up, error = (part[:, None] for part in lead)
    is_upright = np.abs(across) > np.abs(up)
    along, over = np.where(is_upright, up, across), np.where(is_upright, across, up)
    stops = np.linspace(-1, 1, 1 + max(1, round(size / _FINE)))
    heights, slack = -(middle + along * stops) / over, error / np.abs(over) + 1e-9
    low = np.maximum(np.minimum(heights[:, :-1], heights[:, 1:]) - slack, -1)
    high = np.minimum(np.maximum(heights[:, :-1], heights[:, 1:]) + slack, 1)
    cell, stop = np.nonzero(low <= high)
    boxes = np.column_stack([stops[stop], low[cell, stop], stops[stop + 1], high[cell, stop]])
    boxes = np.where(is_upright[cell], boxes[:, [1, 0, 3, 2]], boxes)
    slivers: Array = np.tile(middles[cell], 2) + boxes * (size / 2)
    return slivers


def _find_crossed(model: Predictor, view: View, middles: Array, size: float) -> Array:
    """A mask of the cells whose corners don't all have the same class."""
    corners = (middles + _CORNERS[:, None] * (size / 2)).reshape(-1, 2)
    is_ahead = (measure_leads(model, view, corners) > 0).reshape(4, len(middles), -1)
    is_crossed: Array = np.any(is_ahead != is_ahead[0], axis=(0, 2))
    return is_crossed
