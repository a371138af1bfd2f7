"""Ways to count a model's error on rows, all in table units."""

import numpy as np

from ..models.predictor import Predictor
from ..shared_types import Array
from ..tables.samples import Samples
from .losses import choose_loss, encode_targets
from .settings import LossName


def measure_differences(model: Predictor, samples: Samples) -> Array:
    """Target minus output, shape (rows, outputs)."""
    differences: Array = encode_targets(samples.targets, samples.classes).T - model.outputs(samples.inputs)
    return differences


def measure_errors(model: Predictor, samples: Samples) -> Array:
    """Each row's |target - output|. With many classes, the output is that of the row's own class."""
    errors: Array = np.abs(measure_differences(model, samples)).max(axis=1)
    return errors


def measure_mse(model: Predictor, samples: Samples) -> float:
    """NaN with no rows."""
    with np.errstate(over="ignore"):
        return float(np.square(measure_differences(model, samples)).mean()) if len(samples) else np.nan


def find_wrong(model: Predictor, samples: Samples) -> Array:
    """A mask of the misclassified rows."""
    wrong: Array = model.predict(samples.inputs) != samples.targets
    return wrong


def measure_loss(model: Predictor, samples: Samples, name: LossName) -> float:
    """The mean of a training loss over the rows."""
    if name == "mse":
        return measure_mse(model, samples)
    wanted = encode_targets(samples.targets, samples.classes)
    loss = choose_loss(name, samples.classes)(wanted, np.ones(len(samples)), samples.classes)
    with np.errstate(all="ignore"):
        return loss.measure(model.scores(samples.inputs).T + model.cutoff) / len(samples)


def count_confusion(actual: Array, predicted: Array, classes: int) -> Array:
    """Row counts, with the actual class down and the predicted class across."""
    answered = predicted >= 0
    pairs = actual[answered] * classes + predicted[answered]
    return np.bincount(pairs, minlength=classes**2).reshape(classes, classes)


def measure_recall_and_precision(confusion: Array) -> tuple[Array, Array]:
    """For each class, the share of its rows that are found, and of its predictions that are right.

    NaN for a class with no rows, or that is never predicted.
    """
    with np.errstate(invalid="ignore"):
        return confusion.diagonal() / confusion.sum(axis=1), confusion.diagonal() / confusion.sum(axis=0)


def measure_auc(negatives: Array, positives: Array) -> float:
    """The chance that a positive row scores above a negative one, with ties as half. NaN without both."""
    if not len(negatives) or not len(positives):
        return np.nan
    ordered = np.sort(negatives)
    below = ordered.searchsorted(positives, "left") + ordered.searchsorted(positives, "right")
    return float(below.mean() / (2 * len(negatives)))
