"""Small networks that read scikit-learn's digits.

They are trained as its `MLPClassifier` would train them, step for step. At these sizes most of its
time goes into checking arguments and keeping a loss that nobody reads.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from rlutils.adam import Adam

TRAINING_IMAGES, EPOCHS, BATCH, CLASSES = 600, 12, 100, 10
EPSILON = 1e-8  # Adam's
# Pixels read, hidden units, learning rate and weight penalty, each on a logarithmic scale.
LOWEST_SETTINGS, HIGHEST_SETTINGS = np.array([4, 2, 1e-3, 1e-4]), np.array([64, 64, 1, 10])


class Hyperparameters(NamedTuple):
    pixels: int
    units: int
    learning_rate: float
    penalty: float


class Trained(NamedTuple):
    size: int
    validation_error: float
    test_error: float


def settings_of(design: np.ndarray) -> Hyperparameters:
    pixels, units, *rest = LOWEST_SETTINGS * (HIGHEST_SETTINGS / LOWEST_SETTINGS) ** design
    return Hyperparameters(round(pixels), round(units), *map(float, rest))


@cache
def digits() -> list[tuple[np.ndarray, np.ndarray]]:
    """Training, validation and test images with their labels. The most varied pixels come first."""
    images, labels = load_digits(return_X_y=True)
    training, others = train_test_split(
        np.arange(len(labels)), train_size=TRAINING_IMAGES, stratify=labels, random_state=0
    )
    held_out = train_test_split(others, test_size=0.5, stratify=labels[others], random_state=0)
    order = np.argsort(-images[training].var(axis=0), kind="stable")
    images = (images - images[training].mean(axis=0))[:, order] / 8
    return [(images[rows], labels[rows]) for rows in (training, *held_out)]


@cache
def _columns(pixels: int) -> list[np.ndarray]:
    """Each set as (pixels + 1, images). Its last row is ones, which carry the biases."""
    return [np.vstack([x.T[:pixels], np.ones(len(x))]).astype(np.float32) for x, _ in digits()]


def _layers(flat: np.ndarray, settings: Hyperparameters) -> tuple[np.ndarray, np.ndarray]:
    """Views (inputs + 1, outputs) of both layers. The last row of each is its biases."""
    first, second = np.split(flat, [(settings.pixels + 1) * settings.units])
    return first.reshape(-1, settings.units), second.reshape(-1, CLASSES)


def fit(settings: Hyperparameters, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Adam on the cross-entropy, with one hidden layer of rectified units."""
    pixels, units, learning_rate, penalty = settings
    rng, shapes = np.random.RandomState(seed), [(pixels, units), (units, CLASSES)]
    starts = [np.sqrt(6 / (m + n)) * rng.uniform(-1, 1, (m + 1) * n) for m, n in shapes]
    flat = np.concatenate(starts, dtype=np.float32)
    gradient, decay = np.zeros((2, len(flat)), dtype=np.float32)
    first, second = _layers(flat, settings)
    first_gradient, second_gradient = _layers(gradient, settings)
    for layer in _layers(decay, settings):
        layer[:-1] = penalty
    targets = np.eye(CLASSES, dtype=np.float32)[:, digits()[0][1]]
    inputs, wanted = (
        np.hsplit(x, TRAINING_IMAGES // BATCH) for x in (_columns(pixels)[0], targets)
    )
    batches = [(x.copy(), y.copy()) for x, y in zip(inputs, wanted, strict=True)]
    hidden = np.ones((units + 1, BATCH), dtype=np.float32)
    # The gradient is a sum over the batch, not a mean. That cancels in Adam, except beside ε.
    adam = Adam(flat, epsilon=BATCH * EPSILON, epsilon_first=True)
    for images, labels in batches * EPOCHS:
        active = np.maximum(first.T @ images, 0, out=hidden[:-1])
        logits = second.T @ hidden
        odds = np.exp(logits - logits.max(axis=0))
        errors = odds / odds.sum(axis=0) - labels
        np.dot(hidden, errors.T, out=second_gradient)
        np.dot(images, (second[:-1] @ errors * (active > 0)).T, out=first_gradient)
        gradient += decay * flat
        adam.step(gradient, learning_rate)
    return first, second


@cache
def train(settings: Hyperparameters, seed: int) -> Trained:
    first, second = fit(settings, seed)

    def error(images: np.ndarray, labels: np.ndarray) -> float:
        logits = np.maximum(images.T @ first, 0) @ second[:-1] + second[-1]
        return float(np.mean(logits.argmax(axis=1) != labels))

    held_out = zip(_columns(settings.pixels)[1:], digits()[1:], strict=True)
    return Trained(first.size + second.size, *(error(x, labels) for x, (_, labels) in held_out))
