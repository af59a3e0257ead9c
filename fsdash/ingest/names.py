"""What a column's name suggests. A hint is acted on only where the column's content agrees."""

import re
from collections.abc import Iterable

ROW_NAMES = "row names"


def _any_of(words: str) -> str:
    return "(?:" + "|".join(words.split()) + ")"


_ID = _any_of("id ids identifier uuid guid barcode accession")
_NUMBERED = rf"(?: ?{_ID}| (?:no|nr|num|number|code|name|key|idx|index))"
_SUBJECT = _any_of(
    "subject subj patient participant person individual donor mouse rat animal speaker user customer "
    "client student volunteer actor writer household family"
)
_ITEM = _any_of(
    "sample row record case serial specimen obs observation instance image file account order ticket s sl sr"
)
_LABEL = _any_of("label labels class classes target targets outcome diagnosis diagnose klasse classe clase")
# The first pattern that matches the name's words gives its hint.
_HINTS = {
    "index": r"|unnamed \d+(?: \d+)?|(?:row ?)?(?:index|idx)|level 0|index level \d+|row ?names?|no|nr",
    "subject": rf"(?:.* )?{_SUBJECT}{_NUMBERED}|{_SUBJECT}|subjects|patients|group ?ids?"
    r"|usubjid|subjid|ptid|pid|mrn",
    "clip": rf"(?:clip|video|recording)(?:s|{_NUMBERED})?",
    "label": rf"{_LABEL}(?: (?:id|name|label))?|y|gnd|survived|churn",
    "features": r"id ref|(?:gene|probe|probe ?set|protein|feature|transcript|mi ?rna|otu|metabolite|ensembl)"
    r"s?(?: ?(?:id|ids|name|names|symbol|accession number))*|(?:hugo|hgnc) symbol",
    "id": rf"(?:.* )?{_ID}|id .*|(?:.* )?{_ITEM}{_NUMBERED}|sample|samples|row|name|file ?name|path",
    "split": r"split|fold|k ?fold|cv fold|partition|subset|set|is (?:train|test)(?:ing)?",
    "time": r"(?:.* )?(?:time ?stamp|date ?time|date)|time|times",
    "outcome": rf".* (?:{_LABEL}|classification)|{_LABEL} .*|species|status|condition|group"
    r"|phenotype|disease(?: state)?|activity|category|response|result|(?:cell ?|sub)?type|digit|cancer",
}
_HINT = re.compile("|".join(f"(?P<{hint}>{pattern})" for hint, pattern in _HINTS.items()))
_QUANTITY = re.compile(
    r"\b(?:age|dose|score|grade|level|count|total|size|weight|height|temp(?:erature)?|price"
    r"|(?:year|month|week|day|hour|minute)s?|time)\b"
)
_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W_]+")
# Most columns of a wide table end in a number, and few such names say anything.
_MAY_HINT = re.compile(r"\D$|^(?:unnamed|level|class|label|target)", re.IGNORECASE)


def hint(name: str) -> str | None:
    """One of the keys of `_HINTS`: "patientID" is a "subject", and "patient_age" is nothing."""
    if not _MAY_HINT.search(name):
        return None
    text = name_words(name.replace("#", " no"))
    match = _HINT.fullmatch(text) if text or name == "#" else None
    return match.lastgroup if match else None


def names_a_quantity(name: str) -> bool:
    return _QUANTITY.search(name_words(name)) is not None


def name_words(name: str) -> str:
    """As patterns match it: "OS_timeDays" is "os time days"."""
    return " ".join(_WORD.findall(name)).lower()


def numbered(position: int) -> str:
    return f"column {position + 1}"


def distinct(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """A repeated name becomes "name (2)", and an empty one its column's number."""
    names = [name or numbered(position) for position, name in enumerate(names)]
    seen = set(taken)
    written, copies, result = seen | set(names), dict.fromkeys(seen, 1), []
    if len(written) == len(seen) + len(names):
        return names
    for name in names:
        unique = name
        while unique in seen or (unique != name and unique in written):
            copies[name] = copies.get(name, 1) + 1
            unique = f"{name} ({copies[name]})"
        seen.add(unique)
        result.append(unique)
    return result
