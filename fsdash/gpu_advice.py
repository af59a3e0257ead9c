"""Why an NVIDIA card cannot be used, and what to do about it. start.py imports this before anything is installed."""

import os
import runpy
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_BUILDS = ("13.0", "12.6")  # the versions of CUDA for which the pinned PyTorch is built, best first
_UPDATE = "Install NVIDIA's latest driver, and restart."
_QUERY = ["nvidia-smi", "--query-gpu=name,driver_version,compute_cap", "--format=csv,noheader"]
_PCI = Path("/sys/bus/pci/devices")
_NVIDIA, _DISPLAY = "0x10de", "0x03"


@dataclass(frozen=True)
class Card:
    name: str
    driver: int
    capability: float

    def runs(self, cuda: str) -> bool:
        """Whether PyTorch's build for this version of CUDA, such as "12.6", can use the card."""
        major, minor = map(int, cuda.split(".")[:2])
        oldest, newest = (5.0, 9.0) if (major, minor) < (12, 8) else (7.5, float("inf"))
        return self.driver >= (580 if major >= 13 else 525) and oldest <= self.capability <= newest

    @property
    def build(self) -> str | None:
        return next((f"cu{cuda.replace('.', '')}" for cuda in _BUILDS if self.runs(cuda)), None)


def nvidia_card() -> Card | None:
    """The first one, if its driver answers."""
    try:
        lines = subprocess.run(_QUERY, capture_output=True, text=True, timeout=10, check=True).stdout
        name, driver, capability = lines.splitlines()[0].rsplit(",", 2)
        return Card(name, int(driver.split(".")[0]), float(capability))
    except (OSError, subprocess.SubprocessError, ValueError, IndexError):
        return None


def pip_arguments(torch_version: str, build: str) -> list[str]:
    """Naming the build makes pip replace another build of the same version."""
    return [
        "install",
        f"torch=={torch_version}+{build}",
        "--index-url",
        f"https://download.pytorch.org/whl/{build}",
    ]


@cache
def gpu_advice() -> tuple[str, str] | None:
    """The reason, and a command that mends it ("" where none does). None without a card, or if it is usable."""
    if (card := nvidia_card()) is None:
        reason = f"The NVIDIA card's driver is missing, too old or not loaded. {_UPDATE}"
        return (reason, "") if _has_nvidia_hardware() else None
    version, cuda = _installed_torch()
    if cuda is None or not card.runs(cuda):
        if card.build is None:
            old = f"'s driver, version {card.driver}, is too old. {_UPDATE}"
            return f"The {card.name}{old if card.capability >= 5 else ' is too old for PyTorch.'}", ""
        built = f"for CUDA {cuda}, which this card or its driver cannot run" if cuda else "without CUDA"
        python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
        return (
            f"The {card.name} is not used: PyTorch was built {built}. Stop fsdash, run this, and start it again.",
            " ".join([python, "-m", "pip", *pip_arguments(version, card.build)]),
        )
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return f"CUDA_VISIBLE_DEVICES hides the {card.name}. Start fsdash without that variable.", ""
    return None


def _has_nvidia_hardware() -> bool:
    if not _PCI.is_dir():  # only Linux lists its hardware in files
        return shutil.which(_QUERY[0]) is not None
    return any(
        (device / "vendor").read_text().startswith(_NVIDIA)
        and (device / "class").read_text().startswith(_DISPLAY)
        for device in _PCI.iterdir()
    )


def _installed_torch() -> tuple[str, str | None]:
    """Its version and its CUDA's, without importing it."""
    spec = find_spec("torch")
    assert spec and spec.origin
    facts = runpy.run_path(str(Path(spec.origin).with_name("version.py")))
    return facts["__version__"].partition("+")[0], facts["cuda"]
