"""Images to rows: threads read the next batch while the model works on this one."""

from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import torch

from fsdash.errors import InputError
from fsdash.extract.encoder import Encoder
from fsdash.extract.item import Item, Items, Skipped
from fsdash.extract.photos import open_photo, thumbnail_jpeg
from fsdash.extract.settings import ImageSettings
from fsdash.extract.source import MediaFiles
from fsdash.progress import Progress

MAX_THREADS = 8
# A CPU gains nothing from larger batches, and Stop would wait longer.
CPU_BATCH, GPU_BATCH = 8, 64


def image_items(
    source: MediaFiles, names: list[str], encoder: Encoder, settings: ImageSettings, progress: Progress
) -> Items:
    size = settings.batch_size or (CPU_BATCH if encoder.device.type == "cpu" else GPU_BATCH)

    def read(name: str) -> tuple[np.ndarray, bytes]:
        with source.file(name) as path:
            image = open_photo(path, encoder.side)
        return encoder.prepare(image), thumbnail_jpeg(image)

    def begin(start: int) -> dict[str, Future[tuple[np.ndarray, bytes]]]:
        return {name: pool.submit(read, name) for name in names[start : start + size]}

    pool = ThreadPoolExecutor(min(torch.get_num_threads(), MAX_THREADS))
    try:
        following = begin(0)
        for start in range(0, len(names), size):
            progress.update(start / len(names), f"Image {start + 1:,} of {len(names):,}")
            batch, following = following, begin(start + size)
            ready = {}
            for name, future in batch.items():
                progress.check()
                try:
                    ready[name] = future.result()
                except InputError as error:
                    yield Skipped(name, str(error))
            if ready:
                rows = encoder.features([pixels for pixels, _ in ready.values()])
                for (name, (_, picture)), row in zip(ready.items(), rows, strict=True):
                    yield Item(name, row[None], picture)
    finally:
        pool.shutdown(cancel_futures=True)
