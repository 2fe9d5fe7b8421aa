"""Running kgalign's commands without importing the large libraries anew for each, which takes up to nine seconds.

One process imports them, and forks for each command. The fork takes the caller's arguments, folder, environment and
streams, and imports kgalign itself as a command does. Run as a script, this file is that process or the caller.
"""

import json
import os
import runpy
import socket
import socketserver
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

# kgalign.api comes first, since it sets a variable that torch reads.
LIBRARIES = ("kgalign.api", "pandas", "scipy.sparse", "neo4j", "torch", "sentence_transformers")
STREAMS = [0, 1, 2]


@contextmanager
def preloaded_program(environment: dict[str, str], libraries: Sequence[str] = LIBRARIES) -> Iterator[list[str]]:
    """Yield a command line that stands for `kgalign`. Only on Linux is it safe to fork once torch is loaded."""
    if sys.platform != "linux":
        yield [sys.executable, "-m", "kgalign"]
        return
    script = [sys.executable, "-P", __file__]
    with tempfile.TemporaryDirectory() as folder:
        address = str(Path(folder, "socket"))
        with subprocess.Popen([*script, "serve", address, *libraries], env=environment, stdout=subprocess.PIPE) as own:
            try:
                if not (own.stdout and own.stdout.readline()):
                    raise RuntimeError("the libraries could not be imported")
                yield [*script, "call", address]
            finally:
                own.terminate()


class _Command(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        _, streams, _, _ = socket.recv_fds(self.request, 1, len(STREAMS))
        for given, own in zip(streams, STREAMS, strict=True):
            os.dup2(given, own)
        arguments, folder, environment = json.loads(self.rfile.readline())
        os.chdir(folder)
        os.environ.update(environment)
        sys.argv = ["kgalign", *arguments]
        status = _exit_status()
        sys.stdout.flush()
        sys.stderr.flush()
        self.wfile.write(bytes([status]))


def _exit_status() -> int:
    try:
        runpy.run_module("kgalign", run_name="__main__")
    except SystemExit as end:
        return end.code if isinstance(end.code, int) else int(end.code is not None)
    except Exception:
        traceback.print_exc()
        return 1
    return 0


def _serve(address: str, *libraries: str) -> None:
    class Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
        pass

    for library in libraries:
        import_module(library)
    with Server(address, _Command) as server:
        print("ready", flush=True)
        server.serve_forever()


def _call(address: str, *arguments: str) -> None:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        socket.send_fds(connection, [b"\n"], STREAMS)
        connection.sendall(json.dumps([arguments, str(Path.cwd()), dict(os.environ)]).encode() + b"\n")
        status = connection.recv(1)
    sys.exit(status[0] if status else "the command was killed")


if __name__ == "__main__":
    {"serve": _serve, "call": _call}[sys.argv[1]](*sys.argv[2:])
