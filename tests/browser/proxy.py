"""The plainest HTTPS proxy: it ends the encryption on loopback, and changes no header."""

import socket
import socketserver
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from select import select


@contextmanager
def https_proxy(target_port, folder):
    """Yields its port."""
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
    subprocess.run([*command, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    def relay(connection, *_):
        with (
            suppress(OSError),
            context.wrap_socket(connection, server_side=True) as client,
            socket.create_connection(("127.0.0.1", target_port)) as target,
        ):
            while data := (source := select([client, target], [], [])[0][0]).recv(1 << 16):
                (target if source is client else client).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), relay) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
