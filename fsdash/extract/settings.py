"""What a user can choose about an extraction."""

from dataclasses import dataclass

from fsdash.settings import Settings, setting

DEFAULT_MODEL = "microsoft/resnet-50"


@dataclass(frozen=True)
class ImageSettings(Settings):
    batch_size: int | None = setting(
        None,
        "Batch size",
        "Images that pass through the model at once. By default 8 on a CPU and 64 on a GPU.",
        low=1,
        high=1024,
        kind=int,
        advanced=True,
    )


@dataclass(frozen=True)
class ClipSettings(Settings):
    tracks_per_clip: int = setting(
        300,
        "Trajectories a clip",
        "A clip with more than this keeps a random sample, drawn from its whole length.",
        low=1,
        high=1_000_000,
    )
    cancel_camera: bool = setting(
        True,
        "Cancel camera motion",
        "Describe motion against the background. Turn it off if the camera is fixed "
        "and the subject fills the frame.",
    )
    longest_side: int = setting(
        320,
        "Longest side",
        "Larger frames are shrunk to this many pixels. Time and memory grow with its square.",
        low=64,
        high=1920,
        advanced=True,
    )
    scales: int = setting(
        8,
        "Scales",
        "The most frame sizes at which points are tracked, each with half the area of the one before.",
        low=1,
        high=8,
        advanced=True,
    )
    spacing: int = setting(
        5, "Point spacing", "Pixels between sampled points.", low=2, high=32, advanced=True
    )
    seed: int = setting(
        0, "Seed", "Decides which trajectories a clip keeps.", low=0, high=2**32 - 1, advanced=True
    )
