"""Set up a virtual environment in .venv, then open the dashboard or run the tests.

python start.py [FILE] [options]   as `fsdash serve`
python start.py test [options]     as `pytest`
python start.py setup              only install what the tests need
"""

from __future__ import annotations  # so that an old Python gets as far as finding a newer one

import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = str(ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
VERSIONS = ("3.14", "3.13", "3.12", "3.11")  # for which every pinned package has a wheel
# Windows allows 259 characters in a path by default, and one of torch's has 167.
LONGEST_ROOT = 259 - 167 - len("/.venv/Lib/site-packages/")
CHECK = "--check-python"


def python_problem() -> str | None:
    """Why the pinned packages cannot be installed for the Python that is running, and what to install."""
    system, machine = platform.system(), platform.machine()
    remedy = f"Install Python {VERSIONS[0]} from python.org or your package manager, then run this again."
    if system == "Darwin" and machine != "arm64":
        return (
            "PyTorch has no build for Intel Macs; use fsdash in a browser, served from another computer. "
            f"If this Mac has Apple silicon, it is this Python that is for Intel. {remedy}"
        )
    if system == "Darwin" and int(platform.mac_ver()[0].split(".")[0]) < 14:
        return "PyTorch needs macOS 14 or newer. Update macOS, then run this again."
    if system == "Windows" and sysconfig.get_platform() != "win-amd64":
        return f"On Windows, on ARM too, fsdash needs the 64-bit Python for Intel and AMD. {remedy}"
    if system not in ("Darwin", "Windows"):
        library, release = platform.libc_ver()
        recent = library == "glibc" and [int(part) for part in release.split(".")] >= [2, 28]
        if not recent or machine not in ("x86_64", "aarch64") or sys.maxsize < 2**32:
            return "PyTorch needs 64-bit Linux with glibc 2.28 or newer, such as Debian 10 or Ubuntu 20.04."
        if machine == "aarch64" and not shutil.which("c++"):
            return "On ARM, openTSNE is compiled while it installs. Install g++, then run this again."
    version = ".".join(platform.python_version_tuple()[:2])
    standard = sys.implementation.name == "cpython" and not sysconfig.get_config_var("Py_GIL_DISABLED")
    if version not in VERSIONS or not standard:
        needed = f"the standard build of Python {VERSIONS[-1]} to {VERSIONS[0]}"
        return f"fsdash needs {needed}, and found only {version}. {remedy}"
    if not find_spec("ensurepip"):
        return f"This Python cannot make a virtual environment. Install the package python{version}-venv."
    return None


def succeeds(*command: str) -> bool:
    try:
        return not subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode
    except OSError:
        return False


def other_python() -> list[str] | None:
    """The command of one that has no problem."""
    commands = [[f"python{version}"] for version in VERSIONS]
    if os.name == "nt":
        commands += [["py", f"-{version}"] for version in VERSIONS]
    for manager in (".pyenv/versions", ".local/share/uv/python", ".local/share/mise/installs/python"):
        commands += [[str(path)] for path in sorted(Path.home().glob(f"{manager}/*/bin/python3"))]
    commands += [["python3"], ["python"]]
    return next((command for command in commands if succeeds(*command, __file__, CHECK)), None)


def long_paths_allowed() -> bool:
    import winreg

    try:
        with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, r"SYSTEM\CurrentControlSet\Control\FileSystem") as key:
            return bool(winreg.QueryValueEx(key, "LongPathsEnabled")[0])
    except OSError:
        return False


def create_environment() -> None:
    if os.name == "nt" and len(str(ROOT)) > LONGEST_ROOT and not long_paths_allowed():
        sys.exit(
            f"This folder's path has {len(str(ROOT))} characters, and Windows leaves room for {LONGEST_ROOT}. "
            r"Move the folder to a shorter one, such as C:\fsdash, then run this again."
        )
    if succeeds(PYTHON, __file__, CHECK) and succeeds(PYTHON, "-m", "pip", "--version"):
        return
    problem = python_problem()
    python = other_python() if problem else [sys.executable]
    if python is None:
        sys.exit(problem)
    print(f"Creating .venv with {' '.join(python)}", flush=True)
    subprocess.run([*python, "-m", "venv", "--clear", str(ENVIRONMENT)], check=True)


def install_cuda_torch() -> None:
    """On Windows, the torch that pip takes by default cannot use an NVIDIA card."""
    from fsdash.gpu_advice import nvidia_card, pip_arguments

    card = nvidia_card()
    if card and card.build:
        print(f"Installing PyTorch for the {card.name}: about 3 GB.", flush=True)
        version = re.search(r"^torch==(\S+)", (ROOT / "requirements.txt").read_text("utf-8"), re.M)[1]
        if subprocess.call([PYTHON, "-m", "pip", *pip_arguments(version, card.build), "--no-deps"]):
            print(
                "That failed, so fsdash will train on the CPU. Its Train page has the command to try again."
            )


def install(requirements: str) -> None:
    """Runs pip only when the pinned versions have changed."""
    pins = b"".join(
        path.read_bytes() for path in sorted([*ROOT.glob("requirements*.txt"), ROOT / "pyproject.toml"])
    )
    installed = ENVIRONMENT / f"installed-{requirements}"
    if installed.exists() and installed.read_bytes() == pins and succeeds(PYTHON, "-c", ""):
        return
    create_environment()
    print("Installing into .venv. The first time takes a few minutes.", flush=True)
    if os.name == "nt":
        subprocess.run([PYTHON, "-c", "import start; start.install_cuda_torch()"], cwd=ROOT, check=True)
    subprocess.run([PYTHON, "-m", "pip", "install", "-r", requirements, "-e", "."], cwd=ROOT, check=True)
    installed.write_bytes(pins)


def install_browser() -> None:
    if os.environ.get("FSDASH_CHROMIUM") or any(
        map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    ):
        return
    if Path("/etc/debian_version").exists() and os.geteuid() == 0:
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["apt-get", "install", "-y", "-qq", "chromium"], check=True)
    else:
        subprocess.run([PYTHON, "-m", "playwright", "install", "chromium"], check=True)


def main(words: list[str]) -> int | str | None:
    if words == [CHECK]:
        return python_problem()
    if words[:1] not in (["test"], ["setup"]):
        install("requirements.txt")
        print("Starting the dashboard.", flush=True)
        return subprocess.call([PYTHON, "-m", "fsdash", "serve", *words])
    install("requirements-dev.txt")
    install_browser()
    if words[0] == "setup":
        return 0
    side_by_side = ["-n", "auto", "--maxprocesses", "4", "--dist", "loadfile", "--no-loadscope-reorder"]
    return subprocess.call([PYTHON, "-m", "pytest", *side_by_side, *words[1:]], cwd=ROOT)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except subprocess.CalledProcessError as error:
        sys.exit(f"Setting up failed at: {' '.join(error.cmd)}")
    except KeyboardInterrupt:
        sys.exit(130)
