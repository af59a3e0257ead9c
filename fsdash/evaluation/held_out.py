"""Predictions at the chosen k for rows that neither the ranking nor the model saw. No test part is read."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from fsdash.data.dataset import Dataset
from fsdash.data.split import eval_rows_of
from fsdash.evaluation.comparison import repeats_of, tested
from fsdash.evaluation.folds import Experiment
from fsdash.evaluation.pipeline import FoldPipeline
from fsdash.progress import Progress
from fsdash.targets.calibration import Calibration, calibrate
from fsdash.validation import are_indices, are_numbers

_PARTS = 5


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The validation rows, or each fold's own rows once a repeat."""

    rows: np.ndarray
    repeat: np.ndarray
    outputs: np.ndarray
    balanced: bool  # whether the models weighted the classes equally

    def calibration(self, dataset: Dataset, where: np.ndarray | slice = slice(None)) -> Calibration:
        return calibrate(
            dataset.y[self.rows[where]], self.outputs[where], self.balanced, self.repeat.max() + 1
        )

    def probabilities(self, dataset: Dataset) -> np.ndarray:
        """For classes. Each fifth of the rows is calibrated on the others, so that these can judge the calibration."""
        groups = self.rows if dataset.split_groups is None else dataset.split_groups[self.rows]
        part, result = np.unique(groups, return_inverse=True)[1] % _PARTS, np.empty(self.outputs.shape)
        for each in np.unique(part):
            others = part != each if part.any() else slice(None)
            result[part == each] = self.calibration(dataset, others).probabilities(self.outputs[part == each])
        return result

    def fits(self, dataset: Dataset) -> bool:
        count = max(1, len(self.rows))
        indexed = are_indices(self.rows, dataset.n_rows) and are_indices(self.repeat, count)
        return (
            indexed
            and are_numbers(self.repeat, count)
            and are_numbers(self.outputs, count, dataset.target.n_outputs)
        )


def held_out(experiment: Experiment, k: int, progress: Progress) -> HeldOut:
    folds, config = experiment.split.validation_folds, experiment.config
    outputs = experiment.all(
        [(fold, partial(outputs_at, k)) for fold in folds], progress, "Predicting held-out rows"
    )
    target, y, settings = experiment.dataset.target, experiment.main.y, config.model_settings
    balanced = settings.balances(target, y) if hasattr(settings, "balances") else target.is_imbalanced(y)
    return HeldOut(eval_rows_of(folds), repeats_of(folds), np.vstack(outputs), balanced)


def outputs_at(k: int, pipeline: FoldPipeline, progress: Progress) -> np.ndarray:
    features = pipeline.evidence(progress.quiet()).cut(k).features
    return tested(pipeline, pipeline.inputs_of(features), progress).outputs
