"""The CLS files of GenePattern and GSEA: one label for each sample of a GCT file, in its order."""

import re
from pathlib import Path

from fsdash.errors import InputError
from fsdash.ingest.options import LoadOptions
from fsdash.ingest.readers.frames import TableBuilder
from fsdash.ingest.readers.text import open_text
from fsdash.ingest.table.table import Table
from fsdash.ingest.table.text_cells import Level

_START = re.compile(r"(\d+\s+\d+\s+1|#numeric)\n#", re.IGNORECASE)


def is_cls(lines: list[str]) -> bool:
    return _START.match("\n".join(lines[:2])) is not None


def read_cls(path: Path, options: LoadOptions) -> Table:
    with open_text(path, options) as stream:
        sizes, names, *rest = (line.strip() for line in stream if line.strip())
    if sizes.startswith("#"):  # numbers, in one or more named profiles
        profiles = [profile.partition("\n") for profile in "\n".join([names, *rest]).split("#")[1:]]
        builder = TableBuilder([name.strip() for name, _, _ in profiles], options)
        builder.add_cells(list(zip(*(values.split() for _, _, values in profiles), strict=True)))
        return builder.table()
    classes, cells = names[1:].split(), " ".join(rest).split()
    found = list(dict.fromkeys(cells))
    if len(cells) != int(sizes.split()[0]) or len(found) > len(classes):
        raise InputError(
            f"The CLS file declares {sizes.split()[0]} samples and names {len(classes):,} classes, but has "
            f"{len(cells):,} labels of {len(found):,} kinds. Mend its first two lines."
        )
    # A label is a class's name or its number from 0. Any others take the names in order of appearance.
    orders = (classes, [str(number) for number in range(len(classes))], found)
    order = next(order for order in orders if set(found) <= set(order))
    builder = TableBuilder(["class"], options)
    builder.add_cells([[Level(classes[order.index(cell)])] for cell in cells])
    return builder.table()
