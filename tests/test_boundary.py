"""The boundary is where the predicted class changes: all of it, once, and nothing else."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy.spatial import KDTree

from boxscan.core.models.designs import build_model
from boxscan.core.models.predictor import Predictor
from boxscan.core.scanning.boundary import trace_boundary
from boxscan.core.scanning.contours import scan
from boxscan.core.scanning.proof import prove
from boxscan.core.scanning.references import resample
from boxscan.core.scanning.view import View, lay_grid

VIEW = View((-5.0, 5.0), (-5.0, 5.0))
RING = np.array([[np.cos(turn), np.sin(turn)] for turn in (np.arange(16) + 0.5) * np.pi / 8])


@dataclass(frozen=True, eq=False)
class Voters(Predictor):
    """Stepped like a forest: a few nearest-neighbor rules vote, with ties, and no votes is minus infinity."""

    seed: int
    voters: int
    digest = b""

    def scores(self, points):
        random, votes = np.random.default_rng(self.seed), np.zeros((len(points), self.classes))
        for _ in range(self.voters):
            nearest = KDTree(random.uniform(-5, 5, (self.classes + 2, 2))).query(points)[1]
            votes[np.arange(len(points)), nearest % self.classes] += 1
        with np.errstate(divide="ignore"):
            logits = np.log(votes)
        return logits if self.classes > 2 else logits[:, 1:] - logits[:, :1]


def draw_model(kind, classes, seed):
    if isinstance(kind, int):
        return Voters(("x", "y"), classes, seed, kind)
    model = build_model(kind, "xy", classes)
    return model.with_parameters(np.random.default_rng(seed).normal(0, 0.5, len(model.parameters)))


def assert_is_the_boundary(model, view, lines):
    # A model of unknown cost gets fewer halvings, which place a jump to a tenth of a pixel.
    reach = 2e-4 if isinstance(model, Voters) else 2e-5
    vertices = view.to_shares(np.concatenate(lines))
    around = np.array([model.predict(view.to_points(vertices + reach * nudge)) for nudge in RING])
    assert (around != around[0]).any(axis=0).all()
    ticks = np.linspace(0.003, 0.997, 90)
    shares = lay_grid(ticks, ticks).reshape(90, 90, 2)
    classes = model.predict(view.to_points(shares.reshape(-1, 2))).reshape(90, 90)
    changes = (shares[1:] + shares[:-1])[classes[1:] != classes[:-1]] / 2
    assert np.quantile(KDTree(resample(lines, view)).query(changes)[0], 0.99) < 0.006


@pytest.mark.parametrize("kind", ["line", "6:tanh", "6:relu", 1, 2])
@pytest.mark.parametrize(("classes", "seed"), [(2, 2), (3, 1), (6, 3)])
def test_every_drawn_point_is_a_change_of_class_and_every_change_is_drawn(kind, classes, seed):
    model = draw_model(kind, classes, seed)
    assert_is_the_boundary(model, VIEW, scan(model, VIEW).boundary)


def test_a_model_of_unknown_cost_is_asked_in_few_batches(monkeypatch):
    batches, scores = [], Voters.scores
    monkeypatch.setattr(
        Voters, "scores", lambda own, points: batches.append(len(points)) or scores(own, points)
    )
    assert scan(Voters(("x", "y"), 4, 0, 9), VIEW).boundary
    assert len(batches) <= 30 and sum(batches) < 150_000


def build_pie(classes):
    """Equal slices around (0.3, 0.2), with logits so small that no class reaches a half near there."""
    turns = np.arange(classes) * 2 * np.pi / classes + 0.1
    slopes = 0.3 * np.column_stack([np.cos(turns), np.sin(turns)])
    return build_model("line", "xy", classes).with_parameters(np.c_[-slopes @ [0.3, 0.2], slopes].ravel())


def measure_length(lines):
    return sum(np.hypot(*np.diff(line, axis=0).T).sum() for line in lines)


def test_each_border_between_two_classes_is_drawn_once():
    rays = np.arange(6) * np.pi / 3 + 0.1 + np.pi / 6
    lengths = 5 / np.maximum(np.abs(np.cos(rays)), np.abs(np.sin(rays)))
    view = View((-4.7, 5.3), (-4.8, 5.2))
    assert measure_length(scan(build_pie(6), view).boundary) == pytest.approx(lengths.sum(), rel=0.01)
    assert measure_length(trace_boundary(build_pie(6), view, (1, 2))) == pytest.approx(
        lengths[[0, 2]].sum(), rel=0.01
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_proof_never_clears_a_point_of_the_drawn_boundary(seed):
    model, random = draw_model("6:tanh", 6, seed), np.random.default_rng(seed)
    points = np.concatenate(scan(model, VIEW).boundary)
    x, y = points[random.integers(len(points))]
    view = View((x - 0.01, x + 0.02), (y - 0.02, y + 0.01))
    lines, proof = scan(model, view).boundary, prove(model, view)
    assert_is_the_boundary(model, view, lines)
    assert proof.proven < 1 and not proof.is_proven(np.concatenate(lines)).any()
