"""Starts the dashboard's server."""

import secrets
import socket
import sys
import threading
import time
import webbrowser
from contextlib import suppress
from pathlib import Path

from fsdash.errors import InputError
from fsdash.study.library import home
from fsdash.study.storage.store import storage_errors
from fsdash.ui.hosting import APP_FOLDER, UPLOAD_MEGABYTES, Hosting, is_loopback

_PORTS = range(8501, 8601)
_EVERY_INTERFACE = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def serve(
    host: str,
    port: int | None,
    browser: bool,
    classroom: bool,
    scheduler: str | None,
    study_id: str | None,
) -> None:
    port = _free_port(host, port)
    key = classroom_key() if classroom else None
    Hosting(key, scheduler, study_id).publish()

    def link(name: str) -> str:
        return f"http://{f'[{name}]' if ':' in name else name}:{port}/" + (f"?key={key}" if key else "")

    def announce() -> None:
        local = _EVERY_INTERFACE.get(host, host)
        while not answers(local, port):
            time.sleep(0.05)
        links = [link(name) for name in _own_addresses()] if host in _EVERY_INTERFACE else []
        print(f"fsdash is at {' or '.join(links or [link(local)])}", flush=True)
        if key:
            print(f"Share that link with your class. For a new key, delete {_key_file()} and restart.")
        print("Ctrl-C stops the server.", flush=True)
        if browser:
            webbrowser.open(link(local))

    threading.Thread(target=announce, daemon=True).start()
    # Streamlit's own welcome would look up this machine's public address on the web.
    options = {
        "server.address": host,
        "server.port": port,
        "logger.hideWelcomeMessage": "true",
        "logger.level": "warning",
    }
    if key:
        options |= {"server.maxUploadSize": UPLOAD_MEGABYTES, "server.maxMessageSize": 4 * UPLOAD_MEGABYTES}
    from click import Abort
    from streamlit.web.cli import main

    sys.argv = ["streamlit", "run", str(APP_FOLDER / "app.py"), *(f"--{n}={v}" for n, v in options.items())]
    with suppress(Abort, KeyboardInterrupt):
        main(standalone_mode=False)


def classroom_key() -> str:
    """It is kept, so that the links which were handed out still work after a restart."""
    file = _key_file()
    with storage_errors(file):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch(mode=0o600)
        if not (key := file.read_text("utf-8").strip()):
            file.write_text(key := secrets.token_urlsafe(16), "utf-8")
    return key


def _key_file() -> Path:
    return home() / "classroom" / "key"


def _free_port(host: str, wanted: int | None) -> int:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in [wanted] if wanted else _PORTS:
        try:
            with socket.create_server((host, port), family=family):
                return port
        except (OSError, OverflowError) as error:
            problem = error
    raise InputError(f"Cannot listen on {host}, port {port}: {problem}. Choose another --host or --port.")


def answers(host: str, port: int) -> bool:
    with suppress(OSError), socket.create_connection((host, port), timeout=1):
        return True
    return False


def _own_addresses() -> list[str]:
    import psutil

    addresses = (address for interface in psutil.net_if_addrs().values() for address in interface)
    return [a.address for a in addresses if a.family == socket.AF_INET and not is_loopback(a.address)]
