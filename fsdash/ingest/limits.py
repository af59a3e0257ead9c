"""How much is read at most. Sizes are checked from what a file declares, before anything is allocated."""

from fsdash.errors import InputError
from fsdash.memory import free_memory

MAX_BYTES = 16 * 10**9
MAX_UNPACKED_BYTES = 32 * 10**9
MAX_ROWS = 20_000_000
MAX_COLUMNS = 2_000_000
MAX_CELLS = 4 * 10**9
MAX_STORED = 10**9  # values of a sparse matrix
# A sparse matrix is made dense up to this many cells, or where more than this share of them is filled.
MOST_DENSIFIED_CELLS = 2**25
_DENSE_SHARE = 1 / 3
# A stream does not declare its unpacked size, so one that swells past both of these is refused early.
MAX_PACKING_RATIO = 400
ALWAYS_UNPACKED_BYTES = 256 * 10**6

# Loading holds the matrix, mostly float32, twice: as it was read, and with only the rows and columns in use.
BYTES_A_CELL = 8
_BYTES_A_STORED_VALUE = 24  # with its index, and converted from the file's layout
_BYTES_A_COLUMN = 600  # its name, role and figures


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        found, limit = _apart(size, MAX_BYTES)
        raise InputError(f"The file has {found}, over the limit of {limit}. Save a sample of its rows.")


def check_unpacked(size: int, packed: int) -> None:
    if size > min(MAX_UNPACKED_BYTES, max(ALWAYS_UNPACKED_BYTES, MAX_PACKING_RATIO * packed)):
        raise InputError(
            f"The archive unpacks to {_gigabytes(size)} or more, from {packed:,} bytes. The limit is "
            f"{_gigabytes(MAX_UNPACKED_BYTES)}, and {MAX_PACKING_RATIO} times the packed size. "
            "If it really holds a table, unpack it yourself and open that."
        )


def check_shape(rows: int, columns: int, bytes_a_cell: int = BYTES_A_CELL) -> None:
    _check_table(rows, columns, (rows * columns, MAX_CELLS, "cells"), rows * columns * bytes_a_cell)


def stays_sparse(rows: int, columns: int, stored: int) -> bool:
    return rows * columns > MOST_DENSIFIED_CELLS and stored <= _DENSE_SHARE * rows * columns


def check_sparse(rows: int, columns: int, stored: int, held: int = 0) -> None:
    """`held` of the stored values are in memory already."""
    needed = stored * _BYTES_A_STORED_VALUE - held * BYTES_A_CELL
    _check_table(rows, columns, (stored, MAX_STORED, "stored values"), needed)


def _check_table(rows: int, columns: int, values: tuple[int, int, str], needed: int) -> None:
    shape = f"The table has about {rows:,} rows and {columns:,} columns"
    way_out = "Save a sample of its rows, or fewer columns."
    for size, limit, what in (rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns"), values:
        if size > limit:
            raise InputError(f"{shape}, over the limit of {limit:,} {what}. {way_out}")
    check_memory(needed + columns * _BYTES_A_COLUMN, shape)


def check_memory(needed: int, what: str) -> None:
    if needed > 10**7 and needed > (free := free_memory()):
        wanted, left = _apart(needed, free)
        raise InputError(
            f"{what}, which needs {wanted} of memory, and {left} is free. "
            "Close other programs, or save a sample of its rows."
        )


def _apart(size: int, limit: int) -> tuple[str, str]:
    """Two sizes in words that show which is larger."""
    rounded = _gigabytes(size), _gigabytes(limit)
    return rounded if rounded[0] != rounded[1] else (f"{size:,} bytes", f"{limit:,} bytes")


def _gigabytes(size: float) -> str:
    return f"{size / 10**9:,.1f} GB"
