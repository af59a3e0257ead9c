"""Errors whose message is written for the user: each names the cause and the way out."""


class FsdashError(Exception):
    """Shown as one message, never as a traceback."""


class InputError(FsdashError, ValueError):
    """A file, an option or a setting cannot be used."""


class TrainingError(FsdashError):
    """The network diverged or did not fit in memory."""


class StorageError(FsdashError):
    """A study cannot be read or written."""


class Cancelled(Exception):
    """The user pressed Stop."""
