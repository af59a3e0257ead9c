"""What items' paths reveal: their class, the part of a ready-made split, and who is in a clip."""

import re
from collections import defaultdict
from pathlib import PurePosixPath

from fsdash.ingest.columns.predefined_split import looks_like_split

# KTH's person01_boxing_d1, and UCF101's v_Archery_g01_c01, whose group is one filming.
NUMBERED_SUBJECT = re.compile(r"(?<![a-z])(?:person|subject|actor)[_-]?\d+|(?<=_)g\d+(?=_c\d+$)")
# With no class folders: KTH's names, and Weizmann's daria_walk or lena_walk2.
CLASS_IN_NAME = re.compile(r"person\d+_([A-Za-z]+)(?:_.*)?|[a-z]+_([a-z]+)\d?")


def folder_classes(names: list[str], fallback: str) -> dict[str, str]:
    """The class is the outermost folder that differs among items. Items above that level get none."""
    folders = _folders(names)
    if (split := _split_level(folders)) is not None:
        folders = {name: path[:split] + path[split + 1 :] for name, path in folders.items()}
    for level in range(max(map(len, folders.values()))):
        classes = {name: path[level] for name, path in folders.items() if len(path) > level}
        if len(set(classes.values())) > 1:
            return classes
    if all(matches := [CLASS_IN_NAME.fullmatch(PurePosixPath(name).stem) for name in names]):
        return {name: match[1] or match[2] for name, match in zip(names, matches, strict=True) if match}
    shared = min(folders.values(), key=len)
    return dict.fromkeys(names, shared[-1] if shared else fallback)


def split_parts(names: list[str]) -> dict[str, str]:
    """Item -> its folder, such as train or test. Empty unless such folders divide the items."""
    folders = _folders(names)
    if (level := _split_level(folders)) is None:
        return {}
    return {name: path[level].lower() for name, path in folders.items() if len(path) > level}


def _folders(names: list[str]) -> dict[str, tuple[str, ...]]:
    return {name: PurePosixPath(name).parts[:-1] for name in names}


def _split_level(folders: dict[str, tuple[str, ...]]) -> int | None:
    """Every folder at the level must name a part: beside bus/ and car/, train/ is a class."""
    for level in range(max(map(len, folders.values()))):
        if looks_like_split({path[level] for path in folders.values() if len(path) > level}):
            return level
    return None


def subjects(classes: dict[str, str]) -> dict[str, str]:
    """Clip -> subject, or empty unless the names reveal several. A clip that names none stands alone."""
    stems = {name: PurePosixPath(name).stem.lower() for name in classes}
    found = {name: match[0] for name, stem in stems.items() if (match := NUMBERED_SUBJECT.search(stem))}
    if len(set(found.values())) < 2:
        found = _named_subjects(stems, classes)
    return {name: found.get(name, name) for name in classes} if len(set(found.values())) > 1 else {}


def _named_subjects(stems: dict[str, str], classes: dict[str, str]) -> dict[str, str]:
    """In daria_walk or walk_daria, the word that is not the class, if such words recur across classes."""
    found, seen_in = {}, defaultdict(set)
    for name, stem in stems.items():
        words = _words(stem.removeprefix(classes[name].lower() + "_"))
        # IMG_0001 and the like are counters, not people.
        if words and not words[0].isdigit() and sum(not word.isdigit() for word in _words(stem)) > 1:
            found[name] = words[0]
            seen_in[words[0]].add(classes[name])
    recurring = sum(len(seen_in[subject]) > 1 for subject in found.values())
    return found if recurring > len(stems) / 2 else {}


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text)
