"""Gives each item its class, and its subject and part where known, from its path or a label file."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import pandas as pd

from fsdash.errors import InputError
from fsdash.extract.source import plain_name
from fsdash.ingest.item_paths import folder_classes, split_parts, subjects
from fsdash.ingest.joins.label_file import read_labels
from fsdash.ingest.names import hint
from fsdash.ingest.options import LoadOptions
from fsdash.progress import Progress


@dataclass(frozen=True)
class Labels:
    """Each maps an item's name to text. `groups` and `parts` cover every item with a class, or are empty."""

    classes: dict[str, str]
    groups: dict[str, str]
    parts: dict[str, str]
    unlabelled: dict[str, str]  # item -> reason


def label_items(names: list[str], label_file: Path | None, source_name: str, with_subjects: bool) -> Labels:
    groups: dict[str, str]
    if label_file is None:
        classes, groups = folder_classes(names, source_name), {}
        reason = "it is not inside a class folder"
    else:
        classes, groups = _from_file(names, label_file)
        reason = "the label file does not give it exactly one class"
    if with_subjects and not groups:
        groups = subjects(classes)
    parts = split_parts(list(classes))
    return Labels(
        classes,
        groups,
        {name: parts.get(name, "train") for name in classes} if parts else {},
        {name: reason for name in names if name not in classes},
    )


def _from_file(names: list[str], path: Path) -> tuple[dict[str, str], dict[str, str]]:
    spellings = _spellings(names)

    def item_named(text: str) -> str | None:
        return spellings.get(plain_name(text))

    table = _read(path, header=None)
    # Among words alone a header cannot be told from a row, except that a row names a file.
    if any(map(item_named, table.columns)):
        table = _read(path, header=0)
    items = {column: table[column].map(item_named) for column in table}
    key = max(items, key=lambda column: (items[column].nunique(), hint(column) == "id"))
    if not items[key].nunique():
        raise InputError(f"No column of {path.name} names the files. Add one with names like {names[0]!r}.")
    label, group = _label_and_group([column for column in table if column != key], path)

    def by_item(column: str) -> dict[str, str]:
        pairs = pd.DataFrame({"item": items[key], "value": table[column]})
        pairs = pairs[pairs["value"] != ""].dropna().drop_duplicates().drop_duplicates("item", keep=False)
        return dict(sorted(zip(pairs["item"], pairs["value"], strict=True)))

    if not (classes := by_item(label)):
        raise InputError(f"{path.name} gives no file exactly one class. Keep one row a file.")
    known = {} if group is None else by_item(group)
    return classes, {name: known.get(name, name) for name in classes} if known else {}


def _label_and_group(columns: list[str], path: Path) -> tuple[str, str | None]:
    # Alone, a column of subjects is the class: the task is to tell people apart.
    group = next((name for name in columns if hint(name) == "subject" and len(columns) > 1), None)
    others = [name for name in columns if name != group]
    for hints in ({"label"}, {"outcome"}, set(map(hint, others))):
        if len(candidates := [name for name in others if hint(name) in hints]) == 1:
            return candidates[0], group
    raise InputError(f"It is not clear which column of {path.name} holds the class. Name it 'label'.")


def _read(path: Path, header: int | None) -> pd.DataFrame:
    table = read_labels(LoadOptions(labels=str(path)), Progress(), header)
    return pd.DataFrame({name: table.cells(column) for column, name in enumerate(table.names)})


def _spellings(names: list[str]) -> dict[str, str]:
    """Every tail of a path, with or without its ending, that names exactly one item."""
    owners = defaultdict(set)
    for name in names:
        path = PurePosixPath(name)
        for start in range(len(path.parts)):
            tail = "/".join(path.parts[start:])
            owners[tail].add(name)
            owners[tail.removesuffix(path.suffix)].add(name)
    return {tail: min(items) for tail, items in owners.items() if len(items) == 1} | {n: n for n in names}
