"""Where a network runs, and in what precision."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

import torch

from fsdash.data.matrix import Matrix, is_sparse
from fsdash.errors import InputError, TrainingError
from fsdash.network.sparse import SparseRows

# A smaller network gains little from a second thread, and stalls whenever the browser takes that core.
_LEAST_THREADED_WEIGHTS = 400_000
# Below these, converting costs more than it saves: weights a member, and weights times rows a step.
_LEAST_CPU_BFLOAT16_WEIGHTS, _LEAST_GPU_BFLOAT16_PRODUCTS = 25_000, 10**8
_MOST_CONVERTED = 1 << 25  # cells; more are converted batch by batch, to spare the memory of a copy
_LACK_OF_MEMORY = ("out of memory", "allocate memory", "not enough memory", "ALLOC_FAILED")


def resolve_device(name: str = "auto") -> str:
    """A torch device name that works on this machine."""
    if name == "cpu":  # trying a card takes some of its memory
        return name
    present = {"cuda": _cuda_works(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        return next(kind for kind, found in present.items() if found)
    kind, _, index = name.partition(":")
    if present.get(kind) and (not index or (index.isdigit() and int(index) < torch.cuda.device_count())):
        return name
    choices = ", ".join(kind for kind, found in present.items() if found)
    raise InputError(f"The device {name!r} is not available here. Choose auto or one of: {choices}.")


def _cuda_works() -> bool:
    """A card that is too old for the build is listed as available, and fails at its first kernel."""
    try:
        return torch.cuda.is_available() and bool(torch.ones(1, device="cuda").sum())
    except RuntimeError:
        return False


def describe_device(device: str) -> str:
    if device.startswith("cuda"):
        return f"GPU ({torch.cuda.get_device_name(device)})"
    return "GPU (Apple MPS)" if device == "mps" else "CPU"


def prefers_bfloat16(device: torch.device, weights: int, members: int, batch: int) -> bool:
    """Only in hardware: emulated bfloat16 is slower than float32."""
    if device.type == "cuda":
        large = weights * batch >= _LEAST_GPU_BFLOAT16_PRODUCTS
        return large and torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
    present = device.type == "cpu" and bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
    return present and weights >= _LEAST_CPU_BFLOAT16_WEIGHTS * members


def resident(X: Matrix, device: torch.device, dtype: torch.dtype) -> torch.Tensor:
    """The data on the device if it fits with room to spare; otherwise left to be streamed batch by batch."""
    if is_sparse(X):
        return cast(torch.Tensor, SparseRows(X))
    data = torch.as_tensor(X)
    if data.numel() <= _MOST_CONVERTED:
        data = data.to(dtype)
    if device.type == "cuda" and data.nbytes > _free_bytes(device) // 2:
        return data
    return data.to(device)


def _free_bytes(device: torch.device) -> int:
    """A CUDA device's free bytes, with those that torch keeps for reuse."""
    cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + cached


@contextmanager
def explaining_memory() -> Iterator[None]:
    """Only one of the ways in which torch runs out of memory has a type of its own."""
    try:
        yield
    except RuntimeError as error:
        if not any(words in str(error) for words in _LACK_OF_MEMORY):
            raise
        raise TrainingError(
            "The network does not fit in the device's free memory. Lower its width or batch, close other "
            "programs, or choose another device."
        ) from error


@contextmanager
def computing(weights: int) -> Iterator[None]:
    """Suit the threads to the network, and flush denormals, which slow a CPU tenfold once weights near zero."""
    threads = torch.get_num_threads()
    torch.set_num_threads(threads if weights >= _LEAST_THREADED_WEIGHTS else 1)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)
