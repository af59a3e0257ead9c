"""The choice among a file's tables: a workbook's sheets, a container's matrices or a folder's files."""

from fsdash.errors import InputError
from fsdash.ingest.options import LoadOptions
from fsdash.wording import suggestion


def chosen_sheet(options: LoadOptions, names: list[str]) -> str | None:
    if options.sheet is None or options.sheet in names:
        return options.sheet
    wanted = options.sheet.strip().casefold()
    for place, name in enumerate(names, start=1):
        if wanted in (name.strip().casefold(), str(place)):
            return name
    raise InputError(f"There is no sheet {options.sheet!r}. {suggestion(options.sheet, names)}")
