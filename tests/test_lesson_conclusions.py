"""Every step is played at every value of its controls. Wherever it says Done, its conclusion must be true.

Each check is worked out here, from the controls' values or from the model's bare answers.
"""

import re
from itertools import product

import numpy as np
import pytest
from scipy.special import expit

from boxscan.core.lessons.catalog import list_places
from boxscan.core.lessons.controls import Button, Choice, Slider

CORNERS = [(0, 0), (0, 1), (1, 0), (1, 1)]
HOURS = np.arange(1, 9)
TYPED = {
    "Function": ["y = sin(2x) + x/2", "y = abs(x)", "y = 3"],
    "Curve": ["y = x + 1", "y = 0.008x³", "x³ = 100y", "y/x³ = 0.01", "y = 0.02x^3", "81y = x³", "x = 0"],
}
# These have 9,261 settings each. Of those that can't pass, only a sample is played.
GATES = {"AND by hand": ([0, 0, 0, 1], 0), "OR by hand": ([0, 1, 1, 1], 0), "Fail at XOR": ([0, 1, 1, 0], 1)}
CONCLUSIONS = {}


def concludes(*titles):
    return lambda check: CONCLUSIONS.update(dict.fromkeys(titles, check))


def list_values(control):
    match control:
        case Slider():
            count = round((control.high - control.low) / control.step) + 1
            return [control.snap(control.low + notch * control.step) for notch in range(count)]
        case Choice():
            return control.options
        case Button():
            return range(control.most + 1)
    return TYPED[control.label]


def read_numbers(text):
    return [float(n.replace("−", "-").replace(",", "")) for n in re.findall(r"−?\d[\d,]*(?:\.\d+)?", text)]


def says(scene, number, rel=0.03):
    return pytest.approx(number, rel=rel, abs=1e-9) in read_numbers(scene.takeaway)


def find_misses(scene, samples=None):
    samples = samples or scene.project.samples
    return scene.project.model.outputs(samples.inputs)[:, 0] - samples.targets


def measure_mse(scene, samples=None):
    return np.mean(find_misses(scene, samples) ** 2)


def count_wrong(scene):
    return np.count_nonzero(np.abs(find_misses(scene)) >= 0.5)


def fire(a, b, bias=0.0):
    """In whole tenths, so that a sum of 0 is exact."""
    return [round(10 * a) * x + round(10 * b) * y + round(10 * bias) > 0 for x, y in CORNERS]


def center(scene):
    return (scene.project.samples.inputs - [144, 66]).T


@concludes("Slide the weight")
def _(scene, weight):
    assert weight == 3 and "y = 3x" in scene.takeaway


@concludes("Why square the misses?")
def _(scene, weight):
    assert weight > 4


@concludes("Try a range of weights")
def _(scene, start):
    assert start < 3 < start + 2 and says(scene, 9**10, rel=0)


@concludes("Follow the slope")
def _(scene, steps):
    miss = -2 * (1 - 0.025 * 22) ** steps
    assert 11 * miss**2 < 0.01 and says(scene, -44) and says(scene, 22 * miss)


@concludes("A rate that is too high")
def _(scene, rate):
    assert abs(1 - 22 * rate) > 1 and says(scene, 1 / 11)


@concludes("AND by hand")
def _(scene, a, b, bias):
    assert fire(a, b, bias) == [0, 0, 0, 1] and says(scene, a + b + bias)


@concludes("OR by hand")
def _(scene, *weights):
    assert fire(*weights) == [0, 1, 1, 1]


@concludes("Take away the bias")
def _(scene, *weights):
    assert sum(np.not_equal(fire(*weights), [0, 0, 0, 1])) == 1 and "1 row wrong" in scene.takeaway


@concludes("Fail at XOR")
def _(scene, *weights):
    assert sum(np.not_equal(fire(*weights), [0, 1, 1, 0])) == 1 and "1 row wrong" in scene.takeaway


@concludes("XOR with a penalty node")
def _(scene, penalty):
    lines = [line for line, _, name in next(iter(scene.figures.values())).lines if name == "boundary"]
    assert 0.75 + penalty <= 0 and says(scene, -penalty)
    assert {2: "second line", 3: "third line"}[len(lines)] in scene.takeaway


@concludes("XOR as two half-planes")
def _(scene, first, second):
    assert [a + b < first and a + b > -second for a, b in CORNERS] == [0, 1, 1, 0]


@concludes("Three ways to count error")
def _(scene, bias):
    here, middle = (np.mean((expit(HOURS + own) - (HOURS > 4)) ** 2) for own in (bias, -4.5))
    assert -5 < bias <= -4 and says(scene, here, rel=0.06) and middle <= here


@concludes("A step has no slope")
def _(scene, activation, has_run):
    bias = read_numbers(scene.takeaway)[-1]
    assert (activation, has_run) == ("sigmoid", 1) and -5 < bias < -4 and not count_wrong(scene)


@concludes("Steepness and slope")
def _(scene, steepness):
    outputs = expit(steepness * (HOURS - 4.5))
    assert np.mean((outputs - (HOURS > 4)) ** 2) < 0.01 and steepness * outputs[0] < 1e-3


@concludes("tanh is a sigmoid too")
def _(scene, height, shift, steepness):
    assert height * expit(steepness * HOURS / 4) + shift == pytest.approx(np.tanh(HOURS / 4))


@concludes("Piece by piece")
def _(scene, text, nodes):
    assert measure_mse(scene) < 0.01 * (scene.project.samples.targets.var() or 1) and says(scene, nodes)


def count_slopes(scene):
    """Stretches of constant slope, from the model's answers on a fine grid."""
    slopes = np.diff(scene.project.model.predict(np.linspace(-5, 5, 20_001)[:, None])) * 2_000
    steady = slopes[1:][np.abs(np.diff(slopes)) < 1e-8]
    return 1 + np.count_nonzero(np.abs(np.diff(steady)) > 1e-6)


@concludes("A deep ReLU network")
def _(scene, steps):
    assert measure_mse(scene) < 0.01 * scene.project.samples.targets.var()
    assert says(scene, count_slopes(scene), rel=0.1)


@concludes("Width against depth")
def _(scene, nodes):
    assert measure_mse(scene) < 1e-12 and count_slopes(scene) == 16 > nodes + 1 and says(scene, 16)


def measure_noise(samples):
    x = samples.inputs[:, 0]
    return np.mean((samples.targets - np.sin(x) - x / 3) ** 2)


@concludes("Overfit on purpose")
def _(scene, nodes):
    training, held = scene.project.split
    assert measure_mse(scene, training) < measure_noise(training) / 10
    assert measure_mse(scene, held) > 1.5 * measure_noise(held) and says(scene, measure_mse(scene, held))


@concludes("Choose the size")
def _(scene, nodes):
    held = scene.project.split[1]
    line = next(line for line, _, name in scene.figures["Error against size"].lines if name == "held out")
    ratio = measure_mse(scene, held) / line[:, 1].min()
    assert ratio < 1.16 and ("lowest of any" in scene.takeaway) == (ratio < 1.0001)
    assert says(scene, measure_mse(scene, held), rel=0.06) and says(scene, measure_noise(held), rel=0.06)


@concludes(
    "Six rows and a black box", "The cubic design", "Optimize, and read the formula", "Let auto finish"
)
def _(scene, value):
    assert measure_mse(scene) < 5e-7 and value in (1, "cubic")


@concludes("Scan from one side", "Scan from both sides")
def _(scene, pounds):
    """Every row of the class loses its certainty within so many pounds."""
    samples, is_female = scene.project.samples, "F rows stopped" in scene.readings
    for point in samples.inputs[samples.targets == is_female]:
        path = point + np.outer(np.linspace(0, pounds if is_female else -pounds, 50), [1, 0])
        assert np.abs(scene.project.model.outputs(path) - is_female).max() >= 0.01


@concludes("Add four rows")
def _(scene, added):
    assert added == 4 and measure_mse(scene) < 5e-7 and read_numbers(scene.takeaway)[0] >= 1


@concludes("Name the line")
def _(scene, slope, intercept):
    x = np.linspace(-10, 10, 21)
    for side in (0, 1):
        points = np.column_stack([144 + x, 66 + slope * x + intercept + side - 0.5])
        assert (scene.project.model.predict(points) == side).all()
    assert (slope, intercept) == (1, 1) and "y = x + 1" in scene.takeaway


@concludes("Six more rows")
def _(scene, added):
    assert added == 6 and says(scene, count_wrong(scene), rel=0)
    (x, y), is_female = center(scene), scene.project.samples.targets == 1
    for turn in np.linspace(0, 2 * np.pi, 2_000):
        along = x * np.cos(turn) + y * np.sin(turn)
        assert along[is_female].min() <= along[~is_female].max()


@concludes("Check a formula directly")
def _(scene, text):
    assert text in ("y = 0.008x³", "x³ = 100y", "y/x³ = 0.01")


@concludes("The step search stalls")
def _(scene, has_run):
    assert scene.project.outcome.stop == "stalled" and says(scene, measure_mse(scene))
    assert f"{np.count_nonzero(np.abs(find_misses(scene)) > 0.01)} rows can't" in scene.takeaway


@concludes("Set the weights by hand")
def _(scene, inner, outer):
    assert -outer * inner**3 == pytest.approx(0.008) and not count_wrong(scene)


@concludes("Follow Alice through")
def _(scene, layers):
    x, y = float(scene.readings["Pounds"]) - 144, float(scene.readings["Inches"]) - 66
    assert layers == 4 and says(scene, y - 0.008 * x**3) and says(scene, 1 - expit(y - 0.008 * x**3))


@concludes("A row inside the band")
def _(scene, name):
    x, y = center(scene)
    errors = np.abs(expit(y - 0.008 * x**3) - scene.project.samples.targets)
    assert name == scene.project.name_rows([errors.argmax()])[0]
    assert says(scene, errors.max()) and says(scene, 100 * errors.max() ** 2 / (errors**2).sum())


@concludes("Can sigmoids do it after all?")
def _(scene, optimizer, zoom):
    assert measure_mse(scene) < 5e-7
    ticks = np.linspace(0, 1, 200)
    points = scene.figures["Cubic design"].view.to_points(np.array(list(product(ticks, ticks))))
    x, y = (points - [144, 66]).T
    for k in (81, 110, 144):
        assert np.mean(scene.project.model.predict(points) != (k * y > x**3)) > 0.02


@concludes("Which cubic?")
def _(scene, k):
    (x, y), sides = center(scene), 2 * scene.project.samples.targets - 1
    fitting = [own for own in range(300) if (sides * (own * y - x**3) > 0).all()]
    assert k == fitting[0] and f"between {fitting[0] - 1} and {fitting[-1] + 1}" in scene.takeaway


@concludes("Tighter isn't truer")
def _(scene, factor):
    x, y = center(scene)
    assert np.mean((expit(factor * (y - 0.008 * x**3)) - scene.project.samples.targets) ** 2) < 5e-7
    assert "moved by 0.0%" in scene.takeaway


@concludes("Exponents as weights")
def _(scene, *exponents):
    assert exponents == (2, 2)


@concludes("Descent creeps")
def _(scene, strides):
    numbers = read_numbers(scene.formula)
    assert 0.3 < measure_mse(scene) < 1.5 and says(scene, 2_500 * strides, rel=0)
    assert min(numbers[::2]) > 1.1 and max(numbers[1::2]) < 1.95


@concludes("Kepler's law")
def _(scene, has_run):
    distance, period = scene.project.coordinates.T
    assert says(scene, np.polyfit(np.log(distance), np.log(period), 1)[0], rel=0.002)


@concludes("Beyond the rows")
def _(scene, name):
    period, by_sum, by_network = (read_numbers(text)[0] for text in scene.readings.values())
    assert by_network < period * 2 / 3 and says(scene, 100 - 100 * by_network / period)
    assert by_sum == pytest.approx(period, rel=0.01)


def is_hopeless(truth, allowed, a, b, bias):
    """Whether a gate gets too many rows wrong, whichever way a sum of 0 is rounded."""
    sums = [round(10 * (a * x + b * y + bias)) for x, y in CORNERS]
    return sum(total < 0 if fires else total > 0 for total, fires in zip(sums, truth, strict=True)) > allowed


@pytest.mark.parametrize("place", list_places(), ids=lambda p: f"{p.lesson.name}-{p.number}")
def test_a_conclusion_holds_at_every_value_that_passes(place):
    step, passed = place.step, 0
    for index, values in enumerate(product(*map(list_values, step.controls))):
        if step.title in GATES and index % 25 and is_hopeless(*GATES[step.title], *values):
            continue
        scene = step.build(*values)
        if scene.is_done:
            passed += 1
            CONCLUSIONS[step.title](scene, *values)
    assert passed
