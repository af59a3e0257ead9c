"""The final model: trained on the selection, with all that is needed to prepare new rows for it."""

from dataclasses import dataclass, field, replace

import numpy as np

from fsdash.data.chunks import spans
from fsdash.data.dataset import Dataset
from fsdash.data.matrix import Matrix
from fsdash.data.preparation import Preparation
from fsdash.evaluation.held_out import HeldOut
from fsdash.evaluation.pipeline import FoldPipeline
from fsdash.models.table import Fitted
from fsdash.progress import Progress
from fsdash.selection.selection import Selection
from fsdash.validation import are_indices, are_numbers


@dataclass(frozen=True, eq=False)
class Predictor:
    features: list[int]  # best first
    preparation: Preparation  # whose `source` counts along `features`
    model: Fitted
    reference: dict[str, np.ndarray] = field(
        default_factory=dict
    )  # what the target keeps of the training rows

    def outputs(self, X: Matrix) -> np.ndarray:
        """From the predictor's features, as a data set holds them."""
        return np.vstack(
            [self.model.outputs(self.preparation.transform(X[rows])) for rows in spans(*X.shape)]
        )

    def fits(self, dataset: Dataset) -> bool:
        if not are_indices(self.features, dataset.n_features) or len(set(self.features)) < len(self.features):
            return False
        levels = [
            len(dataset.categories.get(dataset.feature_names[feature], ())) for feature in self.features
        ]
        inputs = len(self.preparation.source)
        target = dataset.target
        if not (self.preparation.suits(levels) and self.model.has_shape(inputs, target.n_outputs)):
            return False
        outputs = np.zeros((dataset.n_rows, target.n_outputs))
        return (
            set(self.reference) - {"class_offset"} == set(target.reference(dataset.y, outputs))
            and all(are_numbers(each, each.size) for each in self.reference.values())
            and bool(target.predictions(outputs[:1], self.reference, None))
        )


def train_predictor(
    pipeline: FoldPipeline, selection: Selection, held: HeldOut | None, progress: Progress
) -> Predictor:
    features, inputs = selection.features, pipeline.inputs_of(selection.features)
    model, preparation = pipeline.train(inputs, progress), pipeline.preparation.only(np.sort(features))
    place = np.argsort(features)[np.searchsorted(np.sort(features), preparation.source)]
    reference = pipeline.dataset.target.reference(pipeline.y, model.outputs(inputs(pipeline.fold.train)))
    if pipeline.stays_sparse(features):
        model = replace(model, arrays=dict(model.adjusted(preparation.at_zero)))
    if held and pipeline.dataset.class_names:
        factor, reference["class_offset"] = held.calibration(pipeline.dataset)
        model = replace(model, arrays=dict(model.adjusted(np.zeros(len(place)), factor)))
    return Predictor(features.tolist(), replace(preparation, source=place), model, reference)
