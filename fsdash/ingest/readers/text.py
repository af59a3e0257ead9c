"""Opens a file as text."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from fsdash.errors import InputError
from fsdash.ingest.limits import check_memory
from fsdash.ingest.options import CHECK, LoadOptions

# A table has too little prose to tell one legacy code page from another, so the option names the others.
_LEGACY = "cp1252"
_RECOGNISED = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", _LEGACY)
_LONGEST_LINE = 1 << 26
NAME_THE_ENCODING = "set the encoding option to one such as cp1250, cp1251, gbk or shift_jis"


def recognise_encoding(path: Path) -> tuple[str, list[str]]:
    """The encoding, and a note where it is a guess."""
    import chardet

    check_memory(path.stat().st_size, "The file is large")
    content = path.read_bytes()
    encoding = chardet.detect(
        content,
        max_bytes=len(content) + 1,
        include_encodings=_RECOGNISED,
        compat_names=False,
        no_match_encoding=None,
    )["encoding"]
    if encoding is None:
        raise InputError(
            "The file is neither text in a known encoding nor in a format that fsdash reads. If it is text, "
            f"{NAME_THE_ENCODING}. Otherwise save it as CSV, Excel or Parquet."
        )
    if encoding != _LEGACY or not (accent := re.search(rb"[\x80-\xff]", content)):
        return encoding, []
    around = content[max(0, accent.start() - 20) : accent.end() + 20].decode(encoding)
    word = next(word for word in re.split(r'[ \t\r\n,;|"]', around) if not word.isascii())
    return encoding, [
        f"{CHECK}the file is not Unicode, and was read as Western European ({_LEGACY}), which is a guess. "
        f"If {word!r} looks wrong, {NAME_THE_ENCODING}."
    ]


def open_text(path: Path, options: LoadOptions) -> TextIO:
    """`options.encoding` is settled by now. A byte that it does not have is an error."""
    stream = path.open(encoding=options.encoding)
    if stream.read(1) != "\ufeff":  # a byte order mark, which "utf-8" leaves in
        stream.seek(0)
    return stream


def lines_of(stream: TextIO) -> Iterator[str]:
    while line := stream.readline(_LONGEST_LINE):
        if len(line) == _LONGEST_LINE:
            raise InputError(f"A line is longer than {_LONGEST_LINE:,} characters. Is this file a table?")
        yield line


def bytes_read(stream: TextIO) -> int:
    assert isinstance(stream, io.TextIOWrapper)
    return stream.buffer.tell()
