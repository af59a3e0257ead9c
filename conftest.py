"""The servers that tests start do not compile UMAP in the background."""

import os

os.environ.setdefault("FSDASH_COMPILE_AHEAD", "0")
