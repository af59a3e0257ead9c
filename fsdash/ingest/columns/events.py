"""Finds a time column with its event column, and reads which values mean that the event happened."""

import re
from collections.abc import Collection

import numpy as np

from fsdash.errors import InputError
from fsdash.ingest.columns.classes import class_key, label_cells
from fsdash.ingest.names import name_words
from fsdash.ingest.table.cells import number
from fsdash.ingest.table.table import Table
from fsdash.wording import listing, suggestion

# A data set says why it sets the event column aside, and new rows are coded by the list that follows.

_END_POINT = r"(?:os|pfs|dfs|rfs|dss|efs|dmfs|pfi|dfi|ttp|tte|(?:overall )?surv(?:ival)?)"
_EVENT_WORD = (
    r"(?:events?|death|dead|died|deceased|mortality|relapsed?|recurr(?:ence|ed)|progress(?:ion|ed)|failure)"
)
_UNIT = r"(?:time|days?|weeks?|months?|years?|yrs|mos?|duration)"
_FOLLOW_UP = r"(?:follow ?up|fu)"
_TIME = re.compile(
    rf"(?:(?:{_END_POINT}|{_FOLLOW_UP}|{_EVENT_WORD}|\w+ free survival|obs|observed) ?{_UNIT}"
    rf"|{_UNIT} (?:to |of |until )?(?:last )?(?:{_END_POINT}|{_FOLLOW_UP}|{_EVENT_WORD})"
    rf"|{_END_POINT}|{_FOLLOW_UP}|[st]?time|duration|lenfol|aval|t)(?: (?:in )?{_UNIT})?|{_UNIT}s"
    r"|days|weeks|months"
)
_EVENT = re.compile(
    rf"(?:(?:{_END_POINT}|{_FOLLOW_UP}|{_EVENT_WORD}|\w+ free survival|vital|is|has) ?)?"
    rf"(?:{_EVENT_WORD}|status|stat|cens|censor(?:ed|ing|ship)?|cnsr|alive|observed)"
    rf"(?: (?:{_END_POINT}|observed|occurred|indicator|flag|status))?|{_END_POINT}|fstat|e"
)
_SAYS_NO_EVENT = re.compile(r"censor(?:ed|ing|ship)|cnsr|alive|survived", re.IGNORECASE)
_WHICH_END_POINT = re.compile(r"\b(?:[a-z]{1,2}fs|dss|[pd]fi|ttp|relapse|recurrence|progression)")
_CENSORED = re.compile(r"alive|living|censor|surviv|lost|\bno[tn]?\b|free\b|^(?:n|f|false|0|0 ?:.*)$")
_HAPPENED = re.compile(
    r"dea[dt]|died|deceased|expired|event|relaps|recur|progress|fail|^(?:y|yes|t|true|1|1 ?:.*)$"
)
_VITAL = re.compile(r"alive|living|censored")
_NEAR_THE_EDGE = 100


def survival_pairs(table: Table, taken: Collection[int] = ()) -> dict[int, int]:
    """Each column of times to an event, with its event column. Overall survival comes first."""
    near = [c for c in range(len(table.names)) if not _NEAR_THE_EDGE <= c < table.width - _NEAR_THE_EDGE]
    words = {column: name_words(table.names[column]) for column in near if column not in taken}
    times = [c for c in words if _TIME.fullmatch(words[c]) and _holds_durations(table, c)]
    events = event_columns(table, words) if times else []
    pairs: dict[int, int] = {}
    for time in sorted(times, key=lambda column: (_end_point(words[column]), -len(words[column]))):
        for event in events:
            names = words[time], words[event]
            # Alone, these names are too common to mean survival.
            vague = (names[0] == "t") != (names[1] == "e") or names == ("duration", "status")
            if event != time and not vague and _end_point(names[0]) == _end_point(names[1]):
                pairs.setdefault(time, event)
    if not pairs and len(times) == len(events) == 1 and _end_point(words[times[0]] + " " + words[events[0]]):
        return {times[0]: events[0]} if times != events else {}
    return pairs


def event_columns(table: Table, columns: Collection[int]) -> list[int]:
    """Those that are named like an event and coded like one, or that hold words such as alive and dead."""
    has_words = np.diff(table.words.non_numbers().indptr) > 0
    found = {}
    for column in columns:
        words = name_words(table.names[column])
        if (named := _EVENT.fullmatch(words)) or has_words[column]:
            keys = {class_key(cell) for cell in set(label_cells(table, column)) - {""}}
            coded = 0 < len(keys) <= 4 and (keys <= {"0", "1", "2"} or None not in map(_happened, keys))
            if coded and (named or any(map(_VITAL.search, keys))):
                found[column] = (words in ("status", "e") or not named, "event" not in words)
    return sorted(found, key=lambda column: found[column])


def _end_point(words: str) -> str:
    return match[0] if (match := _WHICH_END_POINT.search(words)) else ""


def _holds_durations(table: Table, column: int) -> bool:
    """Unlike a clock's readings, they are not huge and do not advance in equal steps."""
    values = table.values(column)
    values = values[~np.isnan(values)]
    if len(values) < table.n_rows / 2 or len(np.unique(values)) < 4:
        return False
    steps = np.diff(values)
    ticks = np.median(steps) > 0 and np.isclose(steps, np.median(steps), rtol=0.01).mean() > 0.9
    return bool(np.median(values) < 10**6 and not ticks)


def _happened(key: str) -> bool | None:
    return False if _CENSORED.search(key) else True if _HAPPENED.search(key) else None


def event_values(name: str, levels: list[str], chosen: list[str]) -> list[str]:
    """The levels of the column `name` that mean that the event happened."""
    keys = {class_key(level): level for level in levels}
    if unknown := [value for value in chosen if class_key(value) not in keys]:
        raise InputError(f"The event {name!r} has no value {unknown[0]!r}. {suggestion(unknown[0], levels)}")
    if chosen:
        return [keys[class_key(value)] for value in chosen]
    if len(levels) > 10:
        raise InputError(
            f"The event {name!r} has {len(levels):,} different values. Choose a column that says whether the "
            "event happened, such as 0 and 1."
        )
    said = {key: _happened(key) for key in keys}
    if set(keys) == {"1", "2"}:  # as R's survival package has it
        said = {"1": False, "2": True}
    if None in said.values():
        raise InputError(
            f"The event {name!r} holds {listing(levels)}. Say which of them mean that the event happened "
            "(the option event_values), or write it as 1, and 0 for a censored row."
        )
    answers = all(
        number(key) >= 0 or key in ("yes", "no", "y", "n", "true", "false", "t", "f") for key in keys
    )
    inverted = answers and _SAYS_NO_EVENT.search(name) is not None
    return [level for key, level in keys.items() if said[key] != inverted]
