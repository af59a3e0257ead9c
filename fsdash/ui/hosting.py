"""How this server was started, and what follows from that. Imports no Streamlit."""

import ipaddress
import json
import os
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel carries app.py, pages/ and assets/ inside the package; a checkout has them beside it.
APP_FOLDER = _PACKAGE / "dashboard" if (_PACKAGE / "dashboard").is_dir() else _PACKAGE.parent
ASSETS = APP_FOLDER / "assets"
_VARIABLE = "FSDASH_HOSTING"

# For each person in a classroom.
UPLOAD_MEGABYTES = 50
DISK_MEGABYTES = 500
JOBS_EACH = 3
JOB_SECONDS = 300


@dataclass(frozen=True)
class Hosting:
    key: str | None = None  # makes this a classroom
    scheduler: str | None = None
    first_study: str | None = None  # opened by a visitor whose address names none

    @property
    def classroom(self) -> bool:
        return self.key is not None

    def publish(self) -> None:
        os.environ[_VARIABLE] = json.dumps(asdict(self))


@cache
def hosting() -> Hosting:
    return Hosting(**json.loads(os.environ.get(_VARIABLE, "{}")))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
