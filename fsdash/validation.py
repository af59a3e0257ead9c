"""The one validator: of settings, of stored results and of imported ones."""

from functools import cache
from typing import Any, TypeVar

import numpy as np

Kind = TypeVar("Kind")


def validated(kind: type[Kind], value: Any) -> Kind:
    """`value` as this type, with dictionaries made into its dataclasses. Raises `ValueError`."""
    from pydantic import ValidationError

    try:
        return _adapter(kind).validate_python([value])[0]  # type: ignore[arg-type]
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        raise ValueError(f"{'.'.join(map(str, first['loc'][1:]))[:80]}: {first['msg']}") from None


@cache
def _adapter(kind: Any) -> Any:
    from pydantic import ConfigDict, TypeAdapter

    # With a limit on length, text is also encoded, which refuses the half characters that JSON can hold.
    rules = ConfigDict(
        arbitrary_types_allowed=True, extra="forbid", allow_inf_nan=False, str_max_length=2**30
    )
    return TypeAdapter(tuple[kind], config=rules)  # a dataclass takes rules only from a type around it


def require(condition: Any, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def are_numbers(values: Any, *shape: int) -> bool:
    array = np.asarray(values)
    return array.shape == shape and array.dtype.kind in "iuf" and bool(np.isfinite(array).all())


def are_indices(values: Any, end: int, start: int = 0) -> bool:
    array = np.asarray(values)
    return array.ndim == 1 and (
        not array.size or (array.dtype.kind == "i" and start <= array.min() and array.max() < end)
    )
