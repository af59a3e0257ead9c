"""Set up a virtual environment in .venv, then open the dashboard or run the tests.

python start.py [FILE] [options]   as `fsdash serve`
python start.py test [options]     as `pytest`
python start.py setup              only install what the tests need
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = str(ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))


def install(requirements: str) -> None:
    """Runs pip only when the pinned versions have changed."""
    pins = b"".join(
        path.read_bytes() for path in sorted([*ROOT.glob("requirements*.txt"), ROOT / "pyproject.toml"])
    )
    installed = ENVIRONMENT / f"installed-{requirements}"
    if not installed.exists() or installed.read_bytes() != pins:
        print("Installing into .venv. The first time takes a few minutes.", flush=True)
        venv.create(ENVIRONMENT, with_pip=True)
        subprocess.run(
            [PYTHON, "-m", "pip", "install", "-q", "-r", requirements, "-e", "."], cwd=ROOT, check=True
        )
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


def main(words: list[str]) -> int:
    if words[:1] not in (["test"], ["setup"]):
        install("requirements.txt")
        return subprocess.call([PYTHON, "-m", "fsdash", "serve", *words])
    install("requirements-dev.txt")
    install_browser()
    return subprocess.call([PYTHON, "-m", "pytest", *words[1:]], cwd=ROOT) if words[0] == "test" else 0


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("fsdash needs Python 3.11 or newer.")
    try:
        sys.exit(main(sys.argv[1:]))
    except subprocess.CalledProcessError as error:
        sys.exit(f"Setting up failed at: {' '.join(error.cmd)}")
    except KeyboardInterrupt:
        sys.exit(130)
