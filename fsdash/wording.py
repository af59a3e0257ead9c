"""Counts and lists of names, as messages say them."""

import difflib
from collections.abc import Sequence


def listing(items: Sequence[str], most: int = 5) -> str:
    """Some of the items, quoted, for a message."""
    shown = ", ".join(repr(str(item)[:60]) for item in items[:most])
    return shown + (f" and {len(items) - most:,} more" if len(items) > most else "")


def suggestion(name: str, names: Sequence[str]) -> str:
    close = difflib.get_close_matches(name, names[:2000], n=3)
    return f"Did you mean {listing(close)}?" if close else f"Choose among {listing(names, 12)}."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith(("s", "tch")) else "s")


def spread(counts: Sequence[int]) -> str:
    return f"{min(counts):,}" + (f" to {max(counts):,}" if max(counts) > min(counts) else "")
