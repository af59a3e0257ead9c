"""The parts of ids and file names that several rows share: 309 of 309_1, and g01 of v_Run_g01_c02.avi."""

import re
from collections.abc import Callable

import numpy as np

Part = Callable[[str], str]

_BEFORE_LAST_PART = re.compile(r"(.+)[-_./: ][^-_./: ]+")
FILE_ENDING = re.compile(r"(?:\.[A-Za-z]\w{0,3}){1,2}$")
_WORD = re.compile(r"[^\W\d_]+\d*|\d+")
_SUBJECT = re.compile(
    r"(?<![a-z])(?:sub|subj|subject|patient|participant|person|actor|donor|mouse|speaker)[-_ ]?\d+",
    re.IGNORECASE,
)
_MOST_WORDS = 4


def before_last_separator(name: str) -> str:
    return match[1] if (match := _BEFORE_LAST_PART.fullmatch(name)) else name


def named_subject(name: str) -> str:
    return match[0] if (match := _SUBJECT.search(name)) else ""


def _folder(name: str) -> str:
    return name.replace("\\", "/").rpartition("/")[0]


def _words(start: int | None, stop: int | None) -> Part:
    def part(name: str) -> str:
        words = list(_WORD.finditer(FILE_ENDING.sub("", name)))[start:stop]
        return name[words[0].start() : words[-1].end()] if words else ""

    return part


def shared_parts(names: np.ndarray) -> list[Part]:
    """The ways to cut these names that are worth a test. `names` are sorted."""
    some = names[:: max(1, len(names) // 200)]
    count = int(np.median([len(_WORD.findall(FILE_ENDING.sub("", name))) for name in some]))
    steps = range(1, min(count, _MOST_WORDS + 1))
    cuts = [cut for n in steps for cut in ((None, -n), (None, n), (n, None), (n, n + 1), (-n - 1, -n))]
    found: dict[tuple[str, ...], Part] = {}
    for part in (before_last_separator, _folder, *(_words(*cut) for cut in cuts)):
        found.setdefault(tuple(map(part, some)), part)
    # Sorted names that share a beginning are neighbours. Any other part must recur among a thousand names.
    trials = names[:1000], names[:: max(1, len(names) // 1000)]
    return [part for part in found.values() if any(len(set(map(part, t))) < 0.98 * len(t) for t in trials)]
