"""Parquet and Feather, and folders that hold one table as several Parquet files."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

import pandas as pd

from fsdash.data.chunks import block_length
from fsdash.errors import InputError
from fsdash.ingest.limits import check_shape
from fsdash.ingest.options import LoadOptions
from fsdash.ingest.readers.frames import CELLS_A_CHUNK, read_chunks
from fsdash.ingest.table.table import Table
from fsdash.progress import Progress

# As Spark, Dask, Arrow, DuckDB, Polars and Hugging Face name their parts. A split's name may come first.
_PART = re.compile(
    r"(?:(.+?)[-_.])??(?:(?:part|chunk|shard)[-_.]?\d.*|\d+-of-\d+.*)|[\da-f_-]*\d[\da-f_-]*\..*|data_\d+\..*",
    re.IGNORECASE,
)
_NO_KEY = "__HIVE_DEFAULT_PARTITION__"


def parquet_tables(folder: Path, files: list[Path]) -> dict[str, list[Path]]:
    """The tables that are written in parts: each one's name, and its files in order."""
    tables: dict[str, list[Path]] = {}
    for file in sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), str(file))):
        *folders, name = file.relative_to(folder).parts
        outer = [each for each in folders if "=" not in each]
        match = _PART.fullmatch(name)
        is_part = match or outer != folders or file.parent.suffix == ".parquet"
        if is_part and _is_parquet(file):
            split = [match[1]] if match and match[1] else []
            tables.setdefault("/".join(outer + split) or folder.name, []).append(file)
    return tables


def _is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def read_parquet(path: Path, options: LoadOptions, progress: Progress) -> Table:
    return read_parts(path.parent, [path], options, progress)


def read_parts(folder: Path, parts: list[Path], options: LoadOptions, progress: Progress) -> Table:
    from pyarrow import parquet

    sizes = [parquet.read_metadata(part) for part in parts]
    rows, columns = sum(size.num_rows for size in sizes), sizes[0].num_columns
    check_shape(rows, columns)

    def chunks() -> Iterator[pd.DataFrame]:
        first = None
        for part in parts:
            for chunk in _chunks_of(part, _batch_rows(columns)):
                for key, _, value in (name.partition("=") for name in part.parent.relative_to(folder).parts):
                    if value and unquote(key) not in chunk:
                        chunk[unquote(key)] = None if value == _NO_KEY else unquote(value)
                first = chunk.columns if first is None else first
                if set(chunk.columns) != set(first):
                    raise InputError(
                        f"{part.name!r} has other columns than {parts[0].name!r}, so they are not parts of "
                        "one table. Open one of the files."
                    )
                yield chunk if chunk.columns.equals(first) else chunk[first]

    table = read_chunks(chunks(), rows, options, progress)
    table.format = "Parquet"
    if len(parts) > 1:
        table.notes.append(f"Read {len(parts):,} Parquet files as one table.")
    return table


def _chunks_of(path: Path, rows: int) -> Iterator[pd.DataFrame]:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        # An index of evenly spaced numbers is only described, and a batch would lose it.
        index = next(iter((file.schema_arrow.pandas_metadata or {}).get("index_columns", [])), None)
        done = 0
        for batch in file.iter_batches(batch_size=rows):
            chunk = batch.to_pandas()
            if isinstance(index, dict) and index["name"]:
                whole = pd.RangeIndex(index["start"], index["stop"], index["step"], name=index["name"])
                if len(whole) == file.metadata.num_rows:
                    chunk.index = whole[done : done + len(chunk)]
            done += len(chunk)
            yield chunk.rename_axis(None) if chunk.index.name == "__null_dask_index__" else chunk


def read_feather(path: Path, options: LoadOptions, progress: Progress) -> Table:
    from pyarrow import dataset

    file = dataset.dataset(path, format="feather")
    rows, columns = file.count_rows(), len(file.schema)
    check_shape(rows, columns)
    batches = file.to_batches(batch_size=_batch_rows(columns), batch_readahead=1)
    return read_chunks((batch.to_pandas() for batch in batches), rows, options, progress)


def _batch_rows(columns: int) -> int:
    return max(1000, block_length(columns, CELLS_A_CHUNK))
