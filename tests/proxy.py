"""A relay on loopback in front of the tests' server, which drops connections as a firewall or a load balancer does."""

import select
import socket
import threading
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urlsplit

COMMIT = b"\x00\x02\xb0\x12\x00\x00"  # Bolt's COMMIT message, as one chunk


class Proxy:
    def __init__(self, server):
        address = urlsplit(server.uri)
        self._target = address.hostname, address.port or 7687
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._clients = []
        self.server = replace(server, uri=f"bolt://127.0.0.1:{self._listener.getsockname()[1]}")
        self.idle_limit = None  # seconds of silence after which a connection is dropped
        self.is_down = False  # whether new connections are dropped at once
        self.lose = []  # what to lose of each of the next commits: "request", "answer" or None

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        _hang_up(self._listener)
        self._listener.close()
        self.drop_all()

    def drop_all(self):
        for client in list(self._clients):
            _hang_up(client)

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                if self.is_down:
                    client.close()
                    continue
                self._clients.append(client)
                threading.Thread(target=self._relay, args=[client], daemon=True).start()

    def _relay(self, client):
        with suppress(OSError), client, socket.create_connection(self._target) as upstream:
            for end in (client, upstream):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while ready := select.select([client, upstream], [], [], self.idle_limit)[0]:
                data = ready[0].recv(1 << 16)
                lost = self.lose.pop(0) if self.lose and ready[0] is client and data.endswith(COMMIT) else None
                if not data or lost == "request":
                    return
                (upstream if ready[0] is client else client).sendall(data)
                if lost == "answer":
                    upstream.recv(1 << 16)
                    return


def _hang_up(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
