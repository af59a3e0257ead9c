"""Each method's settings. They stand apart from the methods so that forms need not import torch."""

from dataclasses import dataclass

from fsdash.settings import Settings, setting


@dataclass(frozen=True)
class ContributionSettings(Settings):
    bias_mode: str = setting(
        "shared",
        "Bias",
        "Shared divides each unit's bias among the features. Full, as printed, gives all of it to each.",
        choices=("shared", "full"),
    )
