"""Cuts a pass over a matrix into pieces, so that its temporary arrays stay small."""


def block_length(cells_each: int, most_cells: int) -> int:
    return max(1, most_cells // max(1, cells_each))


def spans(count: int, cells_each: int, most_cells: int = 1 << 20) -> list[slice]:
    """Runs of rows, or of columns, that together cover `count` of them."""
    step = block_length(cells_each, most_cells)
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]
