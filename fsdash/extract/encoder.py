"""A pretrained image model with its own preprocessing, loaded without pickles or remote code."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import snapshot_download
from PIL import Image
from transformers import AutoConfig, AutoImageProcessor, AutoModel, ViTImageProcessorPil
from transformers.utils import logging

from fsdash.errors import InputError
from fsdash.extract.settings import DEFAULT_MODEL

# Parts that a checkpoint may lack without harm: unused at inference, or replaced in `_pooled`.
OPTIONAL_WEIGHTS = ("pooler", "mask_token", "num_batches_tracked")


class Encoder:
    def __init__(self, model: str, device: str) -> None:
        self.device = torch.device(device)
        # Dropping a classifier's head is intended, and missing weights are checked below.
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            self._load(_model_folder(model))
            self._leave_scaling_to_device()
            probe = self.prepare(Image.new("RGB", (224, 224)))
            self.width = self.features([probe]).shape[1]
        except Exception as error:  # transformers and the hub raise many types for an unsuitable model
            cause = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
            raise InputError(
                f"The model {model!r} cannot be used: {cause}. Give the hub name or the folder of an image "
                f"model with safetensors weights, such as {DEFAULT_MODEL}; its first use needs the network."
            ) from error
        # The side of the model's input, or None if it takes images at their own size.
        self.side = max(probe.shape[1:]) if getattr(self._processor, "do_resize", False) else None

    def _load(self, folder: Path) -> None:
        safe: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}
        config = AutoConfig.from_pretrained(folder, **safe)
        _require_safetensors(folder, config)
        if hasattr(config, "mask_ratio"):  # a masked autoencoder hides patches at random, even at inference
            config.mask_ratio = 0.0
        if config.model_type.startswith("dinov3"):  # its own needs torchvision, and has the same settings
            self._processor = ViTImageProcessorPil.from_pretrained(folder, local_files_only=True)
        else:
            self._processor = AutoImageProcessor.from_pretrained(folder, backend="pil", **safe)
        network, loading = AutoModel.from_pretrained(
            folder, config=config, use_safetensors=True, dtype=torch.float32, output_loading_info=True, **safe
        )
        missing = loading["missing_keys"]
        if untrained := [key for key in missing if not any(part in key for part in OPTIONAL_WEIGHTS)]:
            raise InputError(f"its checkpoint lacks weights such as {min(untrained)}")
        self._pooler_is_trained = not any("pooler" in key for key in missing)
        # Image-and-text models such as CLIP hold their image half under this name.
        self._network = getattr(network, "vision_model", network).to(self.device).eval()

    def _leave_scaling_to_device(self) -> None:
        """Scaling is half of the preprocessing, holds Python's lock, and makes a batch four times as large to send.

        Each processor spells it differently, so each channel's line is read off a trial image.
        """
        trial = Image.fromarray(np.random.default_rng(0).integers(256, size=(200, 240, 3), dtype=np.uint8))
        for options in ({"do_rescale": False, "do_normalize": False}, {}):
            self._options: dict[str, Any] = options
            given, wanted = self.prepare(trial), self._processor(trial)["pixel_values"][0]
            lines = [
                np.polyfit(x.ravel().astype(float), y.ravel(), 1) for x, y in zip(given, wanted, strict=True)
            ]
            slope, offset = np.array(lines, dtype=np.float32).T[:, :, None, None]
            if np.allclose(given * slope + offset, wanted, atol=1e-4):  # not so where padding follows scaling
                break
        self._slope, self._offset = (torch.tensor(part, device=self.device) for part in (slope, offset))

    def prepare(self, image: Image.Image) -> np.ndarray:
        """Channels x height x width, sized and cropped as the model's preprocessing settings ask."""
        return self._processor(image, **self._options)["pixel_values"][0]

    @torch.inference_mode()
    def features(self, prepared: list[np.ndarray]) -> np.ndarray:
        # Models that keep an image's proportions give arrays that cannot share a batch.
        if len({pixels.shape for pixels in prepared}) > 1:
            return np.concatenate([self.features([pixels]) for pixels in prepared])
        try:
            batch = torch.from_numpy(np.stack(prepared)).to(self.device)
            batch = (
                batch.to(torch.float32, memory_format=torch.channels_last)
                .mul_(self._slope)
                .add_(self._offset)
            )
            return self._pooled(self._network(pixel_values=batch)).cpu().numpy()
        except torch.OutOfMemoryError as error:
            raise InputError("The images do not fit in the GPU's memory. Lower the batch size.") from error

    def _pooled(self, output: Any) -> torch.Tensor:
        if self._pooler_is_trained and output.get("pooler_output") is not None:
            return output["pooler_output"].flatten(1)
        hidden = output["last_hidden_state"]
        if hidden.ndim == 4:
            return hidden.mean(dim=(2, 3))
        # ViT classifiers are saved without a pooler, which would be random. They read the class token.
        has_class_token = hasattr(getattr(self._network, "embeddings", None), "cls_token")
        return hidden[:, 0] if has_class_token else hidden.mean(dim=1)


def _model_folder(model: str) -> Path:
    if (folder := Path(model).expanduser()).is_dir():
        return folder
    if folder.is_absolute() or model.startswith("."):
        raise InputError("there is no such folder")
    # Fetching first also keeps transformers from asking the hub to convert a pickled checkpoint.
    files = ["config.json", "*processor_config.json", "model*.safetensors", "model.safetensors.index.json"]
    return Path(snapshot_download(model, allow_patterns=files))


def _require_safetensors(folder: Path, config: Any) -> None:
    """A configuration, a shard index or an adapter can each name a pickle despite `use_safetensors`."""
    index = folder / "model.safetensors.index.json"
    files = json.loads(index.read_bytes())["weight_map"].values() if index.exists() else ["model.safetensors"]
    redirected = getattr(config, "transformers_weights", None) or (folder / "adapter_config.json").exists()
    if redirected or not all(file.endswith(".safetensors") and (folder / file).is_file() for file in files):
        raise InputError("its weights are not in plain safetensors files, and pickles are never loaded")
