"""The folder layouts of the two papers' data: dense trajectories, and VehicleX features."""

import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from fsdash.errors import InputError
from fsdash.ingest.item_paths import folder_classes, split_parts, subjects
from fsdash.ingest.limits import check_shape
from fsdash.ingest.readers.numpy_files import load_array
from fsdash.ingest.table.precision import narrowed, same_type
from fsdash.ingest.table.table import Table
from fsdash.ingest.trajectory_columns import BLOCKS, COLUMNS
from fsdash.progress import Progress
from fsdash.wording import counted, listing

# After 10 values that describe the track, in the order of Wang and Schmid's tool.
_METADATA = 10
_WIDTH = _METADATA + len(COLUMNS)
_VEHICLE_ROLES = {"typeID": "label", "vehicleID": "group"}


def trajectory_files(files: list[Path]) -> list[Path]:
    """The files with 436 numbers a line, and the empty ones of their kind: clips in which nothing moved."""
    matching = {file for file in files if _starts_with_trajectory(file)}
    suffixes = {file.suffix for file in matching}
    if len(matching) < 2:
        return []
    return [
        file for file in files if file in matching or (file.suffix in suffixes and not file.stat().st_size)
    ]


def _starts_with_trajectory(file: Path) -> bool:
    with file.open("rb") as stream:
        line = stream.readline(1 << 16)
    return len(line.split()) == _WIDTH and re.fullmatch(rb"[\d\s.eE+\-naif]+", line) is not None


def read_trajectories(folder: Path, files: list[Path], progress: Progress) -> Table:
    empty = [file.name for file in files if not file.stat().st_size]
    files = [file for file in files if file.stat().st_size]
    with files[0].open("rb") as stream:
        check_shape(sum(file.stat().st_size for file in files) // len(stream.readline()), _WIDTH)
    clips = []
    for done, file in enumerate(files):
        progress.update(done / len(files), f"Reading clip {done + 1:,} of {len(files):,}")
        try:
            clips.append(np.loadtxt(file, dtype=np.float32, ndmin=2)[:, _METADATA:])
        except ValueError as error:
            raise InputError(
                f"{file.name!r} does not have {_WIDTH} numbers on every line. Extract that clip again."
            ) from error
    table = Table.of(np.concatenate(clips), COLUMNS)
    names = [file.relative_to(folder).with_name(file.name.partition(".")[0]).as_posix() for file in files]
    actions = folder_classes(names, "")
    rows = [len(clip) for clip in clips]
    described = {
        ("clip", "clip"): {name: name for name in names},
        ("action", "label"): actions,
        ("subject", "group"): subjects(actions),
        ("split", "split"): split_parts(names),
    }
    for (name, role), of_clip in described.items():
        values = np.array([of_clip.get(clip, "") for clip in names], dtype=object)
        if len(set(values)) > 1 and (values.all() or role == "label"):
            table.attach({name: np.repeat(values, rows)})
            table.declared[name] = (role, "from the names of the clips' files and folders")
    table.blocks, table.format = dict(zip(COLUMNS, BLOCKS, strict=True)), "dense trajectories"
    table.transposed = table.can_flip = False
    table.notes.append(f"The first {_METADATA} values of each line describe the track and are not features.")
    if empty:
        table.notes.append(f"Left out {counted(len(empty), 'clip')} with no trajectory: {listing(empty)}.")
    return table


def vector_files(files: list[Path]) -> list[Path]:
    vectors = [file for file in files if file.suffix == ".npy"]
    return vectors if len(vectors) > 10 or (len(vectors) > 1 and _xml_files(files)) else []


def _xml_files(files: list[Path]) -> list[Path]:
    return [file for file in files if file.suffix == ".xml"]


def read_vectors(folder: Path, files: list[Path], progress: Progress) -> Table:
    """One .npy file an image, labelled by an XML file or else by its folder."""
    vectors = vector_files(files)
    width = _vector(vectors[0]).size
    check_shape(len(vectors), width)
    numbers = np.zeros((len(vectors), width), dtype=np.float32)
    for row, file in enumerate(vectors):
        if row % 200 == 0:
            progress.update(row / len(vectors), f"Reading file {row + 1:,} of {len(vectors):,}")
        vector = _vector(file)
        if vector.size != width:
            raise InputError(
                f"{file.name!r} has {vector.size:,} values, but {vectors[0].name!r} has {width:,}. Every "
                "file must hold one vector of the same length."
            )
        numbers, numbers[row] = same_type(numbers, narrowed(vector))
    table = Table.of(numbers)
    paths = [file.relative_to(folder) for file in vectors]
    stems = [path.name.partition(".")[0] for path in paths]
    columns = {"image": [path.stem for path in paths]}
    table.declared["image"] = ("id", "the files' names")
    names = [path.as_posix() for path in paths]
    if len(parts := split_parts(names)) == len(names):
        columns["split"] = [parts[name] for name in names]
        table.declared["split"] = ("split", "the folders")
    if documents := _xml_files(files):
        items = _xml_items(max(documents, key=lambda file: "label" in file.name))
        found = [items.get(path.stem) or items.get(stem, {}) for path, stem in zip(paths, stems, strict=True)]
        for name in dict.fromkeys(name for item in found for name in item if name != "imageName"):
            columns[name] = [item.get(name, "") for item in found]
            table.declared[name] = (_VEHICLE_ROLES.get(name, "ignored"), "from the XML file")
    elif len(set((classes := folder_classes(names, "")).values())) > 1:
        columns["folder"] = [classes.get(name, "") for name in names]
        table.declared["folder"] = ("label", "the folders")
    table.attach({name: np.array(values, dtype=object) for name, values in columns.items()})
    table.format, table.transposed, table.can_flip = "one vector a file", False, False
    return table


def _vector(path: Path) -> np.ndarray:
    with path.open("rb") as file:
        array = load_array(file, path.stat().st_size)
    if array is None or array.dtype.kind not in "biuf":
        raise InputError(f"{path.name!r} does not hold plain numbers. Save it again as a float array.")
    return array.ravel()


def _xml_items(path: Path) -> dict[str, dict[str, str]]:
    # The parser refuses the gb2312 that these files declare, so it is given text and not bytes.
    root = ElementTree.fromstring(path.read_text(encoding="utf-8-sig", errors="backslashreplace"))
    named = (element.attrib for element in root.iter() if "imageName" in element.attrib)
    return {Path(item["imageName"]).stem: item for item in named}
