"""Tests, and the servers that they start, spend no time on compiling UMAP or on fighting over cores."""

import os

os.environ.setdefault("FSDASH_COMPILE_AHEAD", "0")
os.environ.setdefault("NUMBA_DISABLE_JIT", "1")
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")
