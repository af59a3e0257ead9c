"""Where a network runs, and in what precision."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from fsdash.errors import InputError, TrainingError

# A smaller network gains little from a second thread, and stalls whenever the browser takes that core.
_LEAST_THREADED_WEIGHTS = 400_000


def resolve_device(name: str = "auto") -> str:
    """A torch device name that works on this machine."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        return next(kind for kind, found in present.items() if found)
    kind, _, index = name.partition(":")
    if present.get(kind) and (not index or (index.isdigit() and int(index) < torch.cuda.device_count())):
        return name
    choices = ", ".join(kind for kind, found in present.items() if found)
    raise InputError(f"The device {name!r} is not available here. Choose auto or one of: {choices}.")


def describe_device(device: str) -> str:
    if device.startswith("cuda"):
        return f"GPU ({torch.cuda.get_device_name(device)})"
    return "GPU (Apple MPS)" if device == "mps" else "CPU"


def has_bfloat16(device: torch.device) -> bool:
    """Only in hardware: emulated bfloat16 is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
    return device.type == "cpu" and bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def resident(data: torch.Tensor, device: torch.device) -> torch.Tensor:
    """The data on the device if it fits with room to spare; otherwise left to be streamed batch by batch."""
    if device.type == "cuda" and data.nbytes > torch.cuda.mem_get_info(device)[0] // 2:
        return data
    return data.to(device)


@contextmanager
def computing(weights: int = _LEAST_THREADED_WEIGHTS) -> Iterator[None]:
    """Flush denormals, which slow a CPU tenfold once weights near zero, and explain a lack of memory."""
    threads = torch.get_num_threads()
    torch.set_num_threads(threads if weights >= _LEAST_THREADED_WEIGHTS else 1)
    torch.set_flush_denormal(True)
    try:
        yield
    except RuntimeError as error:
        if not isinstance(error, torch.OutOfMemoryError) and "memory" not in str(error):
            raise
        raise TrainingError(
            "The network does not fit in the device's memory. Lower its width or batch, or use the CPU."
        ) from error
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)
