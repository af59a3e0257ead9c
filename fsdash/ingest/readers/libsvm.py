"""LIBSVM: a label, then index:value pairs."""

import io
from pathlib import Path

import numpy as np

from fsdash.errors import InputError
from fsdash.ingest.limits import check_memory, check_shape
from fsdash.ingest.options import LoadOptions
from fsdash.ingest.readers.arrays import dense
from fsdash.ingest.readers.text import open_text
from fsdash.ingest.table.table import Table
from fsdash.progress import Progress


def read_libsvm(path: Path, options: LoadOptions, progress: Progress) -> Table:
    from sklearn.datasets import load_svmlight_file

    check_memory(3 * path.stat().st_size, "The file is large")
    with open_text(path, options) as stream:
        content = io.BytesIO(stream.read().encode())
    progress.update(0.2)
    # Columns are named by the index as written, so that two files agree even if only one has an index 0.
    matrix, labels, queries = load_svmlight_file(content, zero_based=True, multilabel=True, query_id=True)
    if any(len(label) > 1 for label in labels):
        raise InputError("Some rows have several labels. Save the file with one label a row.")
    check_shape(*matrix.shape)
    first = 0 if (matrix.indices == 0).any() else 1
    names = [f"feature {index}" for index in range(first, matrix.shape[1])]
    table = Table.of(dense(matrix[:, first:]), names)
    table.attach({"label": np.array([label[0] if label else np.nan for label in labels])})
    table.declared["label"] = ("label", "the first value of each line")
    if len(queries) == table.n_rows:
        table.attach({"qid": queries})
        table.declared["qid"] = ("group", "the file's query ids")
    table.transposed, table.can_flip, table.omits_zeros = False, False, True
    return table
