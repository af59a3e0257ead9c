"""Measurements beside baselines. The servers that they start do not compile UMAP in the background."""

import os

os.environ.setdefault("FSDASH_COMPILE_AHEAD", "0")
