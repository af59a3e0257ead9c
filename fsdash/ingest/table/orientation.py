"""Recognises a table whose features are in its rows, and turns it."""

import dataclasses
import re
from collections.abc import Collection

import numpy as np

from fsdash.errors import InputError
from fsdash.ingest.names import hint
from fsdash.ingest.table.table import Table, check_size
from fsdash.ingest.table.tidy import SUMMARY
from fsdash.wording import counted, listing

_SAMPLE_NAME = re.compile(
    r"(GSM|SRR|ERR|SAMN)\d+.*|(TCGA|GTEX)[-.].*|[ACGT]{12,}.*|.*rep(licate)?[ _.-]?\d+|"
    r"(sample|patient|subject|cell|control|ctrl|case|tumou?r|normal|treated|wt|ko|s)[ _.-]?\d+.*",
    re.IGNORECASE,
)
_GENE_ANNOTATION = re.compile(r"start|end|stop|length|width|chr|chrom(osome)?|entrez.*", re.IGNORECASE)
DESCRIBES = re.compile(r"descr|name|symbol|title|taxon|annot|product|^genes?$", re.IGNORECASE)
_UNITS = re.compile(r"^\W*units?\W*$|^\W+$", re.IGNORECASE)
_COPY = re.compile(r" \(\d+\)$")


def features_in_rows(table: Table, label: str | None) -> bool:
    """Judged from the table alone. `label` is the label's name, where the user gave one."""
    if label in table.names or table.n_rows < 2 or table.width < 4:
        return False
    column = name_column(table)
    if column is None:
        return False
    names, samples = table.cells(column), sample_columns(table, column)
    headers = [table.names[place] for place in samples]
    if (label and not label.isdecimal() and label in names) or _header_holds_labels(table, column, headers):
        return True
    hints = [hint(name) for name in table.names]
    if "label" in hints or len(samples) < 4:
        return False
    if _has_row_of_labels(table, names, samples):
        return True
    if hints[column] == "subject" or "outcome" in hints or _share(_SAMPLE_NAME, names[:200]) > 0.8:
        return False
    # Features differ in level far more than samples do.
    down, across = _level_spread(table, samples, across=1), _level_spread(table, samples, across=0)
    ends_in_classes = hints[-1] is None and table.width - 1 != column and _ends_in_classes(table)
    like_samples = _share(_SAMPLE_NAME, headers[:200]) > 0.8
    if hints[column] == "features":
        return like_samples or down > 2 * across or not ends_in_classes
    if ends_in_classes or not np.isnan(table.values(column)).any():
        return False
    if like_samples:
        return down > (0.5 if table.n_rows > len(samples) else 3) * across
    numbered = sum(any(map(str.isdigit, name)) for name in headers) > len(headers) / 2
    is_matrix = len(samples) + 1 == table.width and (numbered or table.n_rows > 1000)
    return is_matrix and table.n_rows > 2 * len(samples) and down > 5 * across


def _has_row_of_labels(table: Table, names: np.ndarray, samples: np.ndarray) -> bool:
    """A row near either end that is named like a label, or holds a few words where the rest hold numbers."""
    words = np.bincount(table.words.non_numbers()[:, samples].indices, minlength=table.n_rows)
    for row in {*range(min(10, table.n_rows)), *range(max(0, table.n_rows - 10), table.n_rows)}:
        values = table.numbers[row, samples]
        if words[row] > 0.9 * len(samples) and np.median(words) == 0 and names[row]:
            levels = table.words.codes[[row]][:, samples].data
            if 2 <= len(set(table.words.texts[levels])) <= len(samples) / 3 and not _UNITS.search(names[row]):
                return True
        elif hint(names[row]) == "label" and len(np.unique(values)) <= len(samples) / 2:
            return True
    return False


def _ends_in_classes(table: Table) -> bool:
    levels = len(set(table.cells(table.width - 1)))
    return levels <= min(20, table.n_rows / 3) and not _COPY.search(table.names[table.width - 1])


def runs_across(table: Table, ids: Collection[str]) -> bool | None:
    """Whether these ids of samples are the header (True), a column (False) or neither."""
    wanted = {name.casefold() for name in ids}
    across = len(wanted & {name.casefold() for name in table.names}) if table.named else 0
    column = name_column(table)
    down = 0 if column is None else len(wanted & {name.casefold() for name in table.cells(column)})
    return None if max(across, down) < 3 or across == down else across > down


def _share(pattern: re.Pattern[str], names: Collection[str]) -> float:
    return sum(pattern.fullmatch(name) is not None for name in names) / len(names)


def _level_spread(table: Table, samples: np.ndarray, across: int) -> float:
    rows = np.linspace(0, table.n_rows - 1, min(table.n_rows, 500)).astype(int)
    levels = np.arcsinh(np.nan_to_num(table.numbers[np.ix_(rows, samples[:500])]))
    return float(levels.mean(axis=across).std())


def _header_holds_labels(table: Table, column: int, headers: list[str]) -> bool:
    repeats = sum(_COPY.search(name) is not None for name in headers)
    return hint(table.names[column]) in ("label", "outcome") and repeats > len(headers) / 2


def name_column(table: Table) -> int | None:
    """The column that names each row: of a gene's description and its accession, the accession."""
    if table.is_sparse:
        return None
    best, words = None, table.words.word_counts()
    for column in [*range(min(table.width, 5)), table.width - 1]:
        if column >= 5 and best is not None:
            break
        is_id = column == 0 and hint(table.names[0]) in ("index", "id", "features", "subject")
        if is_id or words[column] > 0.6 * table.n_rows:
            cells = table.cells(column)
            rank = (len(set(cells)), not any(" " in cell for cell in cells[:200]), -column)
            if rank[0] > 0.7 * table.n_rows and (best is None or rank > best):
                best = rank
    return None if best is None else -best[2]


def sample_columns(table: Table, names_at: int | None) -> np.ndarray:
    """The columns that are samples once the table is turned, and not descriptions of its features."""
    if table.is_sparse:
        return np.arange(table.width)
    others = np.arange(table.width) != names_at
    numeric = table.words.word_counts()[: table.width] < 0.9 * table.n_rows
    numeric &= ~np.isnan(table.numbers).all(axis=0)
    for column, name in enumerate(table.names[: min(table.width, 8)]):
        if _GENE_ANNOTATION.fullmatch(name) or hint(name) in ("features", "index"):
            numeric[column] = others[column] = False
    return np.flatnonzero(others & numeric if (others & numeric).sum() > 1 else others)


def flip(table: Table, column: int | None = None, samples: np.ndarray | None = None) -> Table:
    """`column` names the features and `samples` hold their values. Both are worked out unless given."""
    column = name_column(table) if column is None else column
    samples = sample_columns(table, column) if samples is None else samples
    if not len(samples):
        raise InputError("The table has no column of values to turn into a row. Do not flip it.")
    _drop_total(table, column, samples)
    check_size(table.numbers, len(samples), table.n_rows, table.numbers.dtype.itemsize)
    words = table.words.recoded(table.words.codes[:, samples].T)
    turned = Table.of(table.numbers.T[samples], None if column is None else list(table.cells(column)), words)
    turned = dataclasses.replace(
        turned,
        format=table.format,
        encoding=table.encoding,
        transposed=True,
        free_form=table.free_form,
        sheets=table.sheets,
        sheet=table.sheet,
        notes=table.notes,
    )
    headers = [table.names[place] for place in samples]
    if column is not None and _header_holds_labels(table, column, headers):
        name = turned.attach({table.names[column]: np.array([_COPY.sub("", name) for name in headers])})[0]
        turned.declared[name] = ("label", "the file's first row")
    elif table.named:
        turned.declared[turned.attach({"sample": np.array(headers)})[0]] = ("id", "the file's header")
    turned.notes.append(
        f"Features are in the file's rows: it was turned into {counted(turned.n_rows, 'sample')} with "
        f"{counted(turned.width, 'column')}."
    )
    left_out = np.setdiff1d(np.arange(len(table.names)), [*samples, -1 if column is None else column])
    if described := _describing(table, left_out):
        texts = (
            "; ".join(dict.fromkeys(filter(None, row)))
            for row in zip(*map(table.cells, described), strict=True)
        )
        turned.describe(dict(zip(turned.names[: turned.width], texts, strict=True)))
    if len(left_out):
        kinds = list(dict.fromkeys(_COPY.sub("", table.names[place]) for place in left_out))
        turned.notes.append(
            f"Left out {counted(len(left_out), 'column')} without a sample: {listing(kinds)}."
        )
    return turned


def _drop_total(table: Table, column: int | None, samples: np.ndarray) -> None:
    """A feature may be called "total", so the last row goes only if it is the sum of the others."""
    name = "" if column is None else table.cells(column, slice(-1, None))[0]
    if SUMMARY.fullmatch(name) and table.n_rows > 2:
        sums = np.nansum(table.numbers[:-1, samples], axis=0, dtype=np.float64)
        if np.allclose(table.numbers[-1, samples], sums, rtol=1e-3):
            table.keep_rows(np.arange(table.n_rows) < table.n_rows - 1)
            table.notes.append(f"Skipped the last row, {name!r}, which is the sum of the others.")


def _describing(table: Table, columns: np.ndarray) -> list[int]:
    """Of the columns beside the samples, up to two that say what each feature is."""
    words = table.words.word_counts()
    wordy = [column for column in columns.tolist() if words[column]]
    named = [column for column in wordy if DESCRIBES.search(table.names[column])]
    varied = (column for column in wordy[:3] if len(set(table.cells(column))) > table.n_rows / 2)
    return (
        named[:2] or [column for column in varied if not _GENE_ANNOTATION.fullmatch(table.names[column])][:1]
    )
