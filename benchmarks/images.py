"""Extraction from images beside the bare model. Takes a device (default: cpu) and a model's name or folder."""

import sys

import torch
from transformers import AutoModel

from benchmarks.measuring import public_file, row, seconds, table
from fsdash.extract.encoder import Encoder
from fsdash.extract.images import CPU_BATCH, GPU_BATCH, image_items
from fsdash.extract.settings import DEFAULT_MODEL, ImageSettings
from fsdash.extract.source import open_source
from fsdash.progress import Progress

BATCHES = 15


def main(device: str = "cpu", model: str = DEFAULT_MODEL) -> None:
    """Neither side counts loading the model."""
    size = CPU_BATCH if device == "cpu" else GPU_BATCH
    encoder, bare = (
        Encoder(model, device),
        AutoModel.from_pretrained(model, use_safetensors=True).to(device).eval(),
    )
    # The memory layout that extraction uses, so that the baseline is the model at its best.
    batch = torch.randn(size, 3, 224, 224).to(device, memory_format=torch.channels_last)
    with open_source(public_file("media/vehicle_images.zip"), frozenset({".png", ".jpg"})) as source:
        names = source.names[: BATCHES * size]
        with torch.inference_mode():
            theirs, ours = seconds(
                lambda: [bare(batch).pooler_output.cpu() for _ in range(BATCHES)],
                lambda: list(image_items(source, names, encoder, ImageSettings(), Progress())),
                turns=3,
            )
    table("Device", "The bare model, images a second", "fsdash", "Ratio")
    row(device, f"{len(names) / theirs:,.1f}", f"{len(names) / ours:,.1f}", theirs / ours)


if __name__ == "__main__":
    main(*sys.argv[1:])
