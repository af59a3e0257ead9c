"""From a model's logits to probabilities that mean what they say, learnt from rows that it did not see."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax, softmax

_MOST_ROWS = 20_000
_LEAST, _MOST = -5.0, 1.5  # the logarithm of the factor


class Calibration(NamedTuple):
    factor: float  # of the logits: one over the temperature
    offset: np.ndarray  # for each class; it undoes the equal weights that imbalanced classes train with

    def probabilities(self, outputs: np.ndarray) -> np.ndarray:
        return softmax(self.factor * outputs + self.offset, axis=1)


def calibrate(y: np.ndarray, outputs: np.ndarray, balanced: bool, repeats: int = 1) -> Calibration:
    from scipy.optimize import brentq, minimize_scalar

    n_classes, step = outputs.shape[1], -(-len(y) // _MOST_ROWS)
    counts = np.bincount(y, minlength=n_classes) / repeats
    offset = np.log((counts + 0.5) / (counts + 0.5).mean()) * balanced
    y, outputs, own = y[::step], outputs[::step], np.eye(n_classes, dtype=bool)[y[::step]]
    # A class that the model never saw has a logit so low that it alone would set the factor.
    logits = np.maximum(outputs - outputs.max(axis=1, keepdims=True), -20)
    # As in Platt's scaling, a few rows without an error do not amount to certainty. The doubt goes to the runner-up.
    doubt, runner_up = 1 / (counts.sum() / 2 + 2), np.where(own, -np.inf, outputs).argmax(axis=1)
    wanted = (1 - doubt) * own + doubt * np.eye(n_classes)[runner_up]

    def loss(log_factor: float) -> float:
        return -float((wanted * log_softmax(np.exp(log_factor) * logits + offset, axis=1)).sum())

    best = minimize_scalar(loss, bounds=(_LEAST, _MOST), method="bounded")
    # One standard error towards caution: on few rows the best factor is itself overconfident.
    allowed = best.fun + repeats / 2
    cautious = brentq(lambda each: loss(each) - allowed, _LEAST, best.x) if loss(_LEAST) > allowed else _LEAST
    return Calibration(float(np.exp(cautious)), offset)
