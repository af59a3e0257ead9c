"""Finds a time column with its event column, and reads which values mean that the event happened."""

import re
from collections.abc import Collection

import numpy as np

from fsdash.errors import InputError
from fsdash.ingest.columns.classes import class_key, label_cells, unified
from fsdash.ingest.names import name_words
from fsdash.ingest.table.cells import is_missing_among_numbers, number
from fsdash.ingest.table.table import Table
from fsdash.wording import listing, suggestion

_END_POINT = r"(?:os|pfs|dfs|rfs|dss|efs|dmfs|pfi|dfi|ttp|tte|(?:overall )?surv(?:ival)?)"
_EVENT_WORD = (
    r"(?:events?|death|dead|died|deceased|mortality|relapsed?|recur(?:rence|red)?|progress(?:ion|ed)"
    r"|fail(?:ure|ed))"
)
_UNIT = r"(?:time|days?|weeks?|months?|years?|yrs|mos?|duration)"
_FOLLOW_UP = r"(?:follow(?: ?up|ed)|fu)"
_OF_WHAT = rf"(?:{_END_POINT}|{_FOLLOW_UP}|{_EVENT_WORD}|\w+ free survival)"
_TIME = re.compile(
    rf"(?:(?:{_OF_WHAT}|obs|observed) ?{_UNIT}|{_UNIT} (?:to |of |until )?(?:last )?{_OF_WHAT}"
    rf"|{_END_POINT}|{_FOLLOW_UP}|[a-z]{{0,2}}time|lenfol|aval|t|{_UNIT}s?)(?: (?:in )?{_UNIT})?"
)
_EVENT = re.compile(
    rf"(?:(?:{_OF_WHAT}|vital|is|ha[sd]) ?)?"
    rf"(?:{_EVENT_WORD}|f?stat(?:us)?|cens|censor(?:ed|ing|ship)?|cnsr|alive|observed)"
    rf"(?: (?:{_END_POINT}|observed|occurred|indicator|flag|status|type))?|{_END_POINT}|\w+ event|delta|e"
)
# time_to_discharge beside discharged, t.tdm beside e.tdm, and dtime beside death or dstatus.
_NAMES_ITS_EVENT = re.compile(rf"(?:{_UNIT} (?:to|until)|t) (\w{{2,4}}).*|([a-z]{{1,2}})time")
_COMMON_NAME = re.compile(r"[te]|status|delta|duration|(?:day|week|month|year)s?")
_SAYS_NO_EVENT = re.compile(r"censor(?:ed|ing|ship)|cnsr|alive|survived", re.IGNORECASE)
_WHICH_END_POINT = re.compile(r"\b(?:[a-z]{1,2}fs|dss|[pd]fi|ttp|relapse|recur|progress)")
_CENSORED = re.compile(r"alive|living|censor|surviv|lost|\bno[tn]?\b|free\b|^(?:n|f|false|0|0 ?:.*)$")
_HAPPENED = re.compile(
    r"dea[dt]|died|deceased|expired|event|relaps|recur|progress|fail|^(?:y|yes|t|true|1|1 ?:.*)$"
)
_VITAL = re.compile(r"alive|living|censored")


def survival_pairs(table: Table, taken: Collection[int] = (), label: int | None = None) -> dict[int, int]:
    """Each column of times to an event, with its event column. Overall survival comes first.

    Beside another `label`, columns with names as common as "months" and "status" are features.
    """
    near = (c for c in table.near_the_edges() if c not in taken and not table.only_counts(c))
    words = {c: name_words(table.names[c]) for c in near}
    times = [c for c in words if _TIME.fullmatch(words[c]) or _NAMES_ITS_EVENT.fullmatch(words[c])]
    times = [time for time in times if _holds_durations(table, time)]
    events = event_columns(table, words) if times else []
    found = []
    for time in times:
        event, is_plain = _event_of(table, time, words, events, len(times) == len(events) == 1)
        if event is not None and (is_plain or label in (None, time, event)):
            found.append((_end_point(f"{words[time]} {words[event]}"), -len(words[time]), time, event))
    return {time: event for *_, time, event in sorted(found)}


def _event_of(
    table: Table, time: int, words: dict[int, str], events: list[int], alone: bool
) -> tuple[int | None, bool]:
    """The time's event column, and whether the two names leave no doubt that they mean survival."""
    name = words[time]
    if match := _NAMES_ITS_EVENT.fullmatch(name):
        for column in words:
            stem = re.sub(r"^(?:e|is|ha[sd]) ", "", words[column])
            # A letter or two are no evidence by themselves.
            possible = match[1] or column in events or "stat" in stem
            if possible and stem.startswith(match[1] or match[2]) and _happenings(table, column) is not None:
                return column, column in events
    if not _TIME.fullmatch(name):
        return None, False
    for event in events if name not in ("day", "week", "month", "year") else ():  # those may be dates
        ends = {_end_point(name), _end_point(words[event])}
        vague = (words[event] == "e" and name != "t") or (name, words[event]) == ("duration", "status")
        if event != time and not vague and (len(ends) == 1 or alone):
            return event, not (_COMMON_NAME.fullmatch(name) and _COMMON_NAME.fullmatch(words[event]))
    return next((column for column in words if _stops_the_clock(table, time, column)), None), False


def _happenings(table: Table, column: int) -> np.ndarray | None:
    """Where a column of yes and no, or of 1 and 0, says yes."""
    if len(set(table.cells(column, slice(50)))) > 3:
        return None
    codes, levels = event_levels(table, column)
    said = [_happened(class_key(level)) for level in levels]
    return np.array([*said, False])[codes] if set(said) == {True, False} else None


def _stops_the_clock(table: Table, time: int, column: int) -> bool:
    """As in a study of fixed length: the rows without the event have the longest time, and the rest less."""
    if (happened := _happenings(table, column)) is None:
        return False
    values = table.values(time)
    at_the_end = values == np.nanmax(values)
    return bool(at_the_end[~happened].mean() > 0.9 and at_the_end[happened].mean() < 0.2)


def event_columns(table: Table, columns: Collection[int]) -> list[int]:
    """Those that are named like an event and coded like one, or that hold words such as alive and dead."""
    has_words = table.words.word_counts() > 0
    found = {}
    for column in columns:
        words = name_words(table.names[column])
        if (named := _EVENT.fullmatch(words)) or has_words[column]:
            keys = {class_key(cell) for cell in set(label_cells(table, column)) - {""}}
            clues = [
                bool(named),
                keys <= {"0", "1", "2", "3"} or None not in map(_happened, keys),
                any(map(_VITAL.search, keys)),
            ]
            if 0 < len(keys) <= 4 and sum(clues) > 1:
                found[column] = (bool(_COMMON_NAME.fullmatch(words)) or not named, "event" not in words)
    return sorted(found, key=lambda column: found[column])


def event_levels(table: Table, column: int) -> tuple[np.ndarray, list[str]]:
    cells = label_cells(table, column)
    blank = [cell for cell in set(cells) if is_missing_among_numbers(cell) and cell.lower() != "none"]
    return unified(np.where(np.isin(cells, blank), "", cells), class_key)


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
            f"The event {name!r} holds {listing(levels)}. Give those that mean that the event happened as the "
            "event values option, or write it as 1, and 0 for a censored row."
        )
    answers = all(
        number(key) >= 0 or key in ("yes", "no", "y", "n", "true", "false", "t", "f") for key in keys
    )
    inverted = answers and _SAYS_NO_EVENT.search(name) is not None
    return [level for key, level in keys.items() if said[key] != inverted]
