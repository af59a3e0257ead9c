"""Tasks on a Dask cluster."""

import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from fsdash.errors import InputError
from fsdash.parallel.threads import Result, TaskFunction, run_on_one_core
from fsdash.progress import Progress

_client: ContextVar[Any] = ContextVar("dask_client", default=None)
_POLL_SECONDS = 0.02
_ASK_SECONDS = 0.5  # each running task asks the scheduler this often whether it is still wanted


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """Send tasks to the Dask scheduler at `address`; None keeps them local."""
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('A scheduler needs Dask. In the fsdash folder, run: pip install ".[dask]"') from None
    try:
        client = Client(address, timeout=5, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}. Check the address.") from error
    token = _client.set(client)
    try:
        yield
    finally:
        _client.reset(token)
        client.close()


def is_connected() -> bool:
    return _client.get() is not None


def run(
    function: TaskFunction[Result], shared: Any, items: Sequence[Any], progress: Progress
) -> Iterator[tuple[int, Result]]:
    from distributed import Event

    client, abandoned = _client.get(), f"fsdash-abandoned-{secrets.token_hex(8)}"
    # As a task's result rather than scattered data, the scheduler can restore it when a worker dies.
    sent = client.submit(_Sealed.open, _Sealed(shared), pure=False)
    pending = {
        index: client.submit(_remote, function, sent, _Sealed(item), abandoned, pure=False)
        for index, item in enumerate(items)
    }
    try:
        while pending:
            progress.check()
            for index in [index for index, future in pending.items() if future.done()]:
                yield index, pending.pop(index).result()
            time.sleep(_POLL_SECONDS)
    finally:
        client.cancel([sent, *pending.values()])
        if pending:  # cancelling does not reach a task that has begun
            Event(abandoned, client).set()


class _Sealed:
    """Keeps Dask from searching inside a value, and rebuilding it."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def open(self) -> Any:
        return self.value


def _remote(function: TaskFunction[Result], shared: Any, item: _Sealed, abandoned: str) -> Result:
    from distributed import Event

    asked = time.monotonic()

    def stopped() -> bool:
        nonlocal asked
        if time.monotonic() - asked < _ASK_SECONDS:
            return False
        asked = time.monotonic()
        return Event(abandoned).is_set()

    return run_on_one_core(function, shared, item.open(), Progress(stopped=stopped))
