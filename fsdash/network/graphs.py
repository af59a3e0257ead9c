"""CUDA graphs: launching a step's kernels one by one takes Python longer than they take to run."""

import threading
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from fsdash.progress import Progress

# By device: the stream that records, and the latest graph, whose scratch memory the next one shares.
# With a pool each, every finished graph's memory would stay reserved.
_streams: dict[torch.device, torch.cuda.Stream] = {}
_latest: dict[torch.device, torch.cuda.CUDAGraph] = {}
_recording = threading.Lock()  # torch allows one recording at a time


class StepGraph:
    """Records a step once, then replays it. The step must keep its results in tensors that outlive it."""

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._graph: torch.cuda.CUDAGraph | None = None

    def run(self, step: Callable[..., None], plan: Sequence[np.ndarray], progress: Progress) -> None:
        """Call `step` with row i of each table in `plan`, for each i. Wider types must come first."""
        # A step's arguments travel as one run of bytes, so that they cost one copy.
        packed = np.hstack([table.view(np.uint8) for table in plan])
        for arguments in torch.as_tensor(packed).to(self._device, non_blocking=True):
            progress.check()
            if self._graph is None:
                self._arguments = arguments.clone()
                runs = self._arguments.split([table[0].nbytes for table in plan])
                typed = [
                    run.view(torch.as_tensor(table).dtype) for run, table in zip(runs, plan, strict=True)
                ]
                self._graph = _run_and_record(step, typed, self._device)
            else:
                self._arguments.copy_(arguments)
                self._graph.replay()


def _run_and_record(
    step: Callable[..., None], arguments: list[Tensor], device: torch.device
) -> torch.cuda.CUDAGraph:
    """Not `torch.cuda.graph`, which waits for the device and empties its cache: pruning records each round."""
    graph, caller = torch.cuda.CUDAGraph(), torch.cuda.current_stream(device)
    with _recording:
        if device not in _streams:
            _streams[device] = torch.cuda.Stream(device)
        stream, pool = _streams[device], _latest[device].pool() if device in _latest else None
        stream.wait_stream(caller)
        with torch.cuda.stream(stream):
            step(*arguments)  # for real, which also sets up the libraries; recording runs nothing
            graph.capture_begin(pool, capture_error_mode="thread_local")
            try:
                step(*arguments)
            finally:
                graph.capture_end()
        caller.wait_stream(stream)
        _latest[device] = graph
    return graph


def release_memory() -> None:
    """Hand the GPU's cached memory back to other programs."""
    _latest.clear()
    torch.cuda.empty_cache()
