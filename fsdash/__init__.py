"""fsdash answers "which of my features do I need?"."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# Loaded on first use, so that `fsdash --help` and the server do not pay for torch or scikit-learn.
_PUBLIC = {
    "FeatureSelector": "fsdash.selector",
    "Study": "fsdash.study.study",
    "activation_contribution": "fsdash.methods.contribution",
    "load_dataset": "fsdash.ingest.load",
}
__all__ = ["FeatureSelector", "Study", "activation_contribution", "load_dataset"]


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'fsdash' has no attribute {name!r}")
    return getattr(import_module(_PUBLIC[name]), name)
