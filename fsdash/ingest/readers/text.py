"""Opens a file as text."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from fsdash.errors import InputError
from fsdash.ingest.options import LoadOptions

# What chardet may answer, and the codec for it. A table has too little prose to tell one legacy code page
# from another, so `LoadOptions.encoding` names the others.
_CODECS = {
    name: name for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
}
_CODECS["ascii"] = "utf-8"
_SAMPLE_BYTES = 1 << 20
_LONGEST_LINE = 1 << 26


def open_text(path: Path, options: LoadOptions) -> TextIO:
    import chardet

    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    found = chardet.detect(sample, max_bytes=_SAMPLE_BYTES, include_encodings=_CODECS, compat_names=False)[
        "encoding"
    ]
    if not (options.encoding or found):
        raise InputError(
            "The file is neither text nor in a format that fsdash reads. Save it as CSV, Excel or Parquet."
        )
    return path.open(encoding=options.encoding or _CODECS[str(found)], errors="replace")


def lines_of(stream: TextIO) -> Iterator[str]:
    while line := stream.readline(_LONGEST_LINE):
        if len(line) == _LONGEST_LINE:
            raise InputError(f"A line is longer than {_LONGEST_LINE:,} characters. Is this file a table?")
        yield line


def bytes_read(stream: TextIO) -> int:
    assert isinstance(stream, io.TextIOWrapper)
    return stream.buffer.tell()
