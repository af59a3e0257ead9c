"""Opens a photo as a viewer would show it: upright, in RGB, on white."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from fsdash.errors import InputError

# Pillow goes by content, and some of its other formats start outside programs.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF", "PPM", "JPEG2000")
MAX_PROPORTION = 100
THUMBNAIL = 128


def open_photo(path: Path, model_side: int | None) -> Image.Image:
    try:
        with Image.open(path, formats=FORMATS) as stored:
            # Models enlarge the short side first, which would make a sliver enormous.
            if max(stored.size) > MAX_PROPORTION * min(stored.size):
                raise InputError(f"one side is more than {MAX_PROPORTION} times the other")
            if model_side:
                # A large JPEG decodes several times faster at a fraction of its size.
                stored.draft(None, (2 * model_side, 2 * model_side))
            return _as_rgb(ImageOps.exif_transpose(stored))
    except UnidentifiedImageError as error:
        raise InputError("it is not an image in a supported format") from error
    except Exception as error:  # decoders raise many types for a damaged file
        raise InputError(getattr(error, "strerror", None) or str(error) or "it is damaged") from error


def thumbnail_jpeg(image: Image.Image) -> bytes:
    small = image.copy()
    small.thumbnail((THUMBNAIL, THUMBNAIL), reducing_gap=1.0)
    small.info.clear()
    buffer = io.BytesIO()
    small.save(buffer, "JPEG", quality=80)
    return buffer.getvalue()


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        # Pillow would clip deep grey at 255, leaving a white image. Only 16 bits have a known range.
        values = np.nan_to_num(np.asarray(image, np.float64), posinf=0, neginf=0)
        low, span = (0, 65535) if image.mode.startswith("I;16") else (values.min(), np.ptp(values) or 1)
        image = Image.fromarray(np.rint((values - low) * 255 / span).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
