"""The files that belong to a Matrix Market file, known by their names. Light to import."""

import re
from pathlib import Path

_KINDS = {
    "features": {"features", "genes", "peaks", "terms", "vocab", "vocabulary", "words"},
    "samples": {"barcodes", "cells", "docs", "documents", "samples"},
    "labels": {"labels"},
}
_ENDING = re.compile(r"(\.(mtx|tsv|csv|txt))?(\.(gz|bz2|xz))?$")


def is_named_as_market(path: Path) -> bool:
    return ".mtx" in _ending(path)


def companions(matrix: Path) -> dict[str, Path]:
    """One file of each kind that there is: GSM1_barcodes.tsv.gz goes with GSM1_matrix.mtx, and GSM2's does not."""
    found = {}
    files = [file for file in matrix.parent.iterdir() if file.is_file() and not is_named_as_market(file)]
    # The closest name comes last, and so stays.
    for file in sorted(files, key=lambda file: (len(_words(file)), file.name)):
        *start, last = _words(file)
        for kind, names in _KINDS.items():
            if last in names and file != matrix and start == _words(matrix)[: len(start)]:
                found[kind] = file
    return found


def _ending(path: Path) -> str:
    return next(_ENDING.finditer(path.name.lower()))[0]


def _words(path: Path) -> list[str]:
    stem = path.name.lower().removesuffix(_ending(path))
    return re.split(r"[\W_]", re.sub(r"[\W_]?(names?|ids?)$", "s", stem))
