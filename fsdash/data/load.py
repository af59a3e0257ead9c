"""A source and its options in, a data set out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.io import loadmat

from fsdash.data.dataset import TEST, TRAIN, Dataset
from fsdash.data.options import LoadOptions
from fsdash.data.samples import PREFIX, sample_arrays
from fsdash.errors import InputError
from fsdash.progress import Progress


@dataclass(frozen=True)
class Reading:
    dataset: Dataset | None
    problem: str | None
    summary: dict[str, Any]


def read_source(source: str | Path, options: LoadOptions, progress: Progress) -> Reading:
    text = str(source)
    progress.update(0, "Reading")
    if text.startswith(PREFIX):
        arrays = sample_arrays(text)
    elif not Path(text).is_file():
        raise InputError(f"There is no file {text!r}. Check the path.")
    elif text.endswith((".npz", ".mat")):
        arrays = dict(np.load(text)) if text.endswith(".npz") else loadmat(text)
    else:
        frame = pd.read_csv(text)
        y = frame.pop(options.label or frame.columns[-1])
        frame = frame.select_dtypes("number")
        arrays = {"X": frame.to_numpy(), "y": y.to_numpy(), "feature_names": frame.columns}
    X = np.asarray(arrays["X"], dtype=np.float32)
    label = next(key for key in ("y", "Y", "digit", "diagnosis", "class") if key in arrays)
    classes, y = np.unique(np.ravel(arrays[label]), return_inverse=True)
    names = [str(name) for name in arrays.get("feature_names", range(1, X.shape[1] + 1))]
    names = [f"{name} ({i})" if name in names[:i] else name for i, name in enumerate(names)]
    used = np.flatnonzero(np.nanmax(X, axis=0) > np.nanmin(X, axis=0))
    digits = text == PREFIX + "digits"
    dataset = Dataset(
        X[:, used],
        y,
        [names[i] for i in used],
        [str(name) for name in classes],
        name=Path(text.removeprefix(PREFIX)).stem,
        label=label,
        group="groups" if "groups" in arrays else None,
        groups=arrays["groups"].astype(str) if "groups" in arrays else None,
        parts=np.where(arrays["split"] == "test", TEST, TRAIN) if "split" in arrays else None,
        image_shape=[8, 8] if digits else None,
        pixels=used if digits else None,
    )
    return Reading(dataset, None, {})


def load_dataset(source: str | Path, **options: Any) -> Dataset:
    reading = read_source(source, LoadOptions.from_dict(options), Progress())
    if reading.dataset is None:
        raise InputError(reading.problem)
    return reading.dataset
