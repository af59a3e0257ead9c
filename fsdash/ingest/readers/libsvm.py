"""LIBSVM: a label, then index:value pairs."""

import io
from pathlib import Path

import numpy as np
from scipy import sparse

from fsdash.data.matrix import csr
from fsdash.errors import InputError
from fsdash.ingest.limits import check_sparse
from fsdash.ingest.options import LoadOptions
from fsdash.ingest.readers.text import bytes_read, open_text
from fsdash.ingest.table.precision import narrowed, widened
from fsdash.ingest.table.table import Table
from fsdash.progress import Progress

_CHARACTERS_A_CHUNK = 1 << 23


def read_libsvm(path: Path, options: LoadOptions, progress: Progress) -> Table:
    matrix, labels, queries = _read_lines(path, options, progress)
    if any(len(label) > 1 for label in labels):
        raise InputError("Some rows have several labels. Save the file with one label a row.")
    # Columns are named by the index as written, so that two files agree even if only one has an index 0.
    first, width = 0 if (matrix.indices == 0).any() else 1, matrix.shape[1]
    matrix.indices -= first
    names = [f"feature {index}" for index in range(first, width)]
    table = Table.of(csr(matrix.data, matrix.indices, matrix.indptr, width - first), names)
    table.attach({"label": np.array([label[0] if label else np.nan for label in labels])})
    table.declared["label"] = ("label", "the first value of each line")
    if len(queries) == table.n_rows:
        table.attach({"qid": np.array(queries)})
        table.declared["qid"] = ("group", "the file's query ids")
    table.transposed, table.can_flip, table.omits_zeros = False, False, True
    return table


def _read_lines(
    path: Path, options: LoadOptions, progress: Progress
) -> tuple[sparse.csr_array, list[tuple[float, ...]], list[int]]:
    """A chunk at a time, since the parser takes 16 bytes a value and cannot be stopped."""
    from sklearn.datasets import load_svmlight_file

    chunks, labels, queries = [], [], []
    size, width, stored = path.stat().st_size, 0, 0
    with open_text(path, options) as stream:
        while text := stream.read(_CHARACTERS_A_CHUNK) + stream.readline():
            chunk, own_labels, own_queries = load_svmlight_file(
                io.BytesIO(text.encode()), zero_based=True, multilabel=True, query_id=True
            )
            labels += own_labels
            queries += own_queries.tolist()
            width, stored, share = max(width, chunk.shape[1]), stored + chunk.nnz, bytes_read(stream) / size
            check_sparse(int(len(labels) / share), width, int(stored / share), held=stored)
            chunks.append((narrowed(chunk.data), chunk.indices.astype(np.int32), chunk.indptr))
            progress.update(share)
    is_wide = any(values.dtype == np.float64 for values, _, _ in chunks)
    parts = [csr(widened(values) if is_wide else values, at, starts, width) for values, at, starts in chunks]
    return sparse.vstack(parts, format="csr"), labels, queries
