"""Carries a job's state out, and Stop in."""

from collections.abc import Callable
from typing import Any

from fsdash.errors import Cancelled

# Receives the fraction done, a message (None keeps the last one) and JSON-ready live values by name.
Listener = Callable[[float, str | None, dict[str, Any]], None]


class Progress:
    """`Progress()` reports to nobody and never stops."""

    def __init__(self, listener: Listener | None = None, stopped: Callable[[], bool] | None = None) -> None:
        self._listener = listener
        self._stopped = stopped

    def check(self) -> None:
        """Raise `Cancelled` after Stop. Cheap enough for an inner loop."""
        if self._stopped is not None and self._stopped():
            raise Cancelled

    def update(self, fraction: float, message: str | None = None, **live: Any) -> None:
        self.check()
        if self._listener is not None:
            self._listener(min(max(fraction, 0.0), 1.0), message, live)

    def part(self, start: float, end: float) -> "Progress":
        """A progress whose 0 to 1 fills this one's `start` to `end`."""

        def forward(fraction: float, message: str | None, live: dict[str, Any]) -> None:
            self.update(start + fraction * (end - start), message, **live)

        return Progress(forward, self._stopped)

    def quiet(self) -> "Progress":
        """A progress that obeys Stop and reports nothing."""
        return Progress(None, self._stopped)
