"""The tasks on which fitting is timed. Every solver gets the same design and standardized rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from boxscan.core.examples import Recipe, load_example
from boxscan.core.models.designs import build_network
from boxscan.core.models.network import Network
from boxscan.core.tables.samples import Samples


@dataclass(frozen=True)
class Task:
    """`goal` is an MSE. Numeric targets are standardized, so it is also a share of their variance."""

    title: str
    design: str
    goal: float
    make: Callable[[], Samples]

    def prepare(self) -> tuple[Network, Samples]:
        raw = self.make()
        targets = raw.targets if raw.classes else _standardize(raw.targets)
        samples = Samples.of(_standardize(raw.inputs), targets, raw.classes)
        names = [f"x{index}" for index in range(samples.inputs.shape[1])]
        return build_network(self.design, names, samples.classes), samples


def _standardize(values):
    return (values - values.mean(axis=0)) / values.std(axis=0)


def _example(name, recipe=None):
    return lambda: load_example(name, recipe).samples


def make_two_spirals() -> Samples:
    """Wieland's 194 points, as in Lang and Witbrock (1988)."""
    index = np.arange(97)
    angle, radius = index * np.pi / 16, 6.5 * (104 - index) / 104
    arm = np.column_stack([radius * np.sin(angle), radius * np.cos(angle)])
    return Samples.of(np.vstack([arm, -arm]), np.repeat([1, 0], 97), 2)


def _make_surface():
    x, y = np.random.default_rng(1).uniform(-2, 2, (2, 400))
    return Samples.of(np.column_stack([x, y]), np.sin(2 * x) * np.cos(y) + 0.3 * x * y)


def _make_pinwheel():
    random = np.random.default_rng(2)
    arm, radius = np.arange(1_000) % 8, random.uniform(0.3, 2, 1_000)
    angle = 2 * np.pi * (arm + random.uniform(-0.35, 0.35, 1_000)) / 8 + radius
    return Samples.of(np.column_stack([radius * np.cos(angle), radius * np.sin(angle)]), arm, 8)


def _make_ten_inputs():
    points = np.random.default_rng(3).normal(size=(2_000, 10))
    score = points[:, 0] * points[:, 1] + np.sin(2 * points[:, 2]) + 0.3 * points[:, 3:].sum(axis=1)
    return Samples.of(points, score > 0, 2)


def _make_rings():
    random = np.random.default_rng(4)
    points = random.uniform(-3, 3, (100_000, 2))
    return Samples.of(points, np.sin(2 * np.hypot(*points.T)) + random.normal(0, 0.2, len(points)) > 0, 2)


def _make_eight_inputs():
    points = np.random.default_rng(5).uniform(-1, 1, (2_000, 8))
    a, b, c, d, e, f, g, h = points.T
    return Samples.of(points, np.sin(3 * a * b) + np.cos(2 * c + d) * e + np.exp(f * g) + h**2)


def _make_damped_wave():
    a, b, c = (points := np.random.default_rng(6).uniform(0, 3, (600, 3))).T
    return Samples.of(points, np.exp(-a / 2) * np.cos(2 * b) + np.log1p(a * c))


def _make_cells():
    random = np.random.default_rng(7)
    points, centers = random.uniform(-1, 1, (1_500, 3)), random.uniform(-1, 1, (12, 3))
    return Samples.of(points, np.abs(points[:, None] - centers).sum(axis=2).argmin(axis=1), 12)


def _make_ball():
    points = np.random.default_rng(8).normal(size=(3_000, 10))
    return Samples.of(points, np.square(points) @ np.linspace(0.1, 1, 10) > 5, 2)


def _make_checkerboard():
    random = np.random.default_rng(9)
    points = random.uniform(0, 3, (100_000, 2))
    return Samples.of(points, (np.floor(points).sum(axis=1) % 2 == 1) ^ (random.random(100_000) < 0.03), 2)


def _make_twelve_inputs():
    points = np.random.default_rng(10).normal(size=(3_000, 12))
    return Samples.of(
        points, np.sin(points[:, :6] + points[:, 6:]).sum(axis=1) > points[:, 0] * points[:, 7], 2
    )


TASKS = {
    "line": Task("10 rows", "sigmoid", 5e-7, _example("line")),
    "cubic": Task("16 rows", "cubic", 5e-7, _example("cubic")),
    "sigmoid": Task("16 rows", "sigmoid", 5e-7, _example("cubic")),
    "xor": Task("XOR", "2:tanh", 5e-7, _example("xor")),
    "spiral": Task("500-row spiral", "8,8:tanh", 2e-3, _example("spirals")),
    "two-spirals": Task("194-row two spirals", "16,16:tanh", 1e-3, make_two_spirals),
    # The generator's moons have radius 3, so this is a noise of 0.2 on moons of radius 1.
    "moons": Task("10,000 moons", "8,8:tanh", 0.0225, _example("moons", Recipe(10_000, 0.6))),
    "numeric": Task("400 rows, numeric target", "16:tanh", 1e-3, _make_surface),
    "classes": Task("1,000 rows, 8 classes", "16:tanh", 1e-3, _make_pinwheel),
    "inputs": Task("2,000 rows, 10 inputs", "16:tanh", 5e-3, _make_ten_inputs),
    "rows": Task("100,000 noisy rings", "8,8:tanh", 0.04, _make_rings),
    "parameters": Task("2,000 rows, 2,041 parameters", "40,40:tanh", 5e-3, _make_eight_inputs),
    # Tune on other tables than those from here on.
    "wave": Task("Untuned: 600 rows, numeric target", "12:tanh", 2e-3, _make_damped_wave),
    "cells": Task("Untuned: 1,500 rows, 12 classes", "24:tanh", 2e-3, _make_cells),
    "ball": Task("Untuned: 3,000 rows, 10 inputs", "24:tanh", 1e-2, _make_ball),
    "board": Task("Untuned: 100,000 rows", "12,12:tanh", 0.045, _make_checkerboard),
    "twelve": Task("Untuned: 3,000 rows, 2,015 parameters", "38,38:tanh", 5e-3, _make_twelve_inputs),
}
