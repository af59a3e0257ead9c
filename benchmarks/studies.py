"""The studies that several benchmarks start from."""

import tempfile
from pathlib import Path

from benchmarks.measuring import public_file
from fsdash import Study, load_dataset
from fsdash.data.dataset import Dataset
from fsdash.data.split import SplitSettings, make_split
from fsdash.evaluation.folds import Experiment
from fsdash.evaluation.pipeline import FitConfig


def experiment_on(name: str, device: str = "cpu", **split: int) -> Experiment:
    dataset = load_dataset(public_file(f"benchmarks/{name}.npz"))
    return Experiment(
        dataset,
        make_split(dataset, SplitSettings(scheme="holdout", **split), 0),
        FitConfig("contribution", device=device),
    )


def compared(source: Path | Dataset | str, folder: Path, **settings: object) -> Study:
    """A new study, taken from loading to the comparison."""
    study = Study.create(source, tempfile.mkdtemp(dir=folder)).configure(**settings)
    study.compare()
    return study


def accuracy(study: Study, arm: str = "selected") -> float:
    return study.compare().arms[arm].measures["accuracy"].value
