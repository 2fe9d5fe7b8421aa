"""Running the workbench."""

import signal
import socket
import ssl
import threading
import webbrowser
from collections.abc import Callable, Sequence
from contextlib import suppress

import uvicorn

from kgalign.api.arguments import AnyPath
from kgalign.api.connection import choose_server
from kgalign.api.live.workspace import Workspace
from kgalign.data.errors import KgalignError
from kgalign.data.progress import log
from kgalign.data.settings import Settings
from kgalign.graphdb import catalogue
from kgalign.graphdb.server import NoAnswer, Server
from kgalign.store import files
from kgalign.web.access import Access
from kgalign.web.app import create_app
from kgalign.web.context import Site
from kgalign.web.guard import MEGABYTE, is_loopback
from kgalign.web.rendering import url
from kgalign.web.work.drafts import Drafts
from kgalign.web.work.jobs import Jobs

USUAL_PORT = 7480
FOLDER = "kgalign-workbench"  # This lies in the home.
EVERYWHERE = ("0.0.0.0", "::")


def serve(
    dataset: str | None = None,
    *,
    port: int | None = None,
    listen: str = "127.0.0.1",
    host_names: Sequence[str] = (),
    certificate: AnyPath | None = None,
    max_upload: int = 1000,
    settings: Settings | None = None,
    open_browser: bool = True,
    announce: Callable[[str], object] = print,
    server: Server | None = None,
) -> None:
    """Run the workbench until the process is interrupted. `announce` is given its address, with the token.

    It listens on `port`, or else on 7480 or any that is free. To `listen` on any but a loopback address lets other
    machines in, by an IP address, this machine's name or one of the `host_names`. `certificate` is a PEM file with
    its key, for HTTPS. `max_upload` is in megabytes. A first training has the `settings`.
    """
    if not listen or max_upload < 1 or not 0 <= (port or 0) < 2**16:
        raise KgalignError("give an address to listen on, a port below 65536, and an upload limit of 1 MB or more")
    choose_server(server)
    workspace = Workspace(server)
    if dataset is not None:
        with suppress(NoAnswer), workspace.connected() as database:
            catalogue.require(database, dataset)
    folder = files.home() / FOLDER
    files.make_private_folder(folder)
    on_network = not is_loopback(listen)
    site = Site(
        workspace,
        Access(folder),
        Drafts(folder / "uploads"),
        Jobs(folder / "jobs"),
        settings or Settings(),
        max_upload * MEGABYTE,
        is_shared=on_network or bool(host_names),
    )
    own_names = [socket.gethostname(), listen] if on_network else []
    config = uvicorn.Config(
        create_app(site, [*host_names, *own_names], on_network),
        ssl_certfile=certificate,
        lifespan="off",
        ws="none",
        log_level="warning",
        server_header=False,
        timeout_graceful_shutdown=3,
    )
    try:
        config.load()
    except (ssl.SSLError, OSError) as error:
        raise KgalignError(f"{certificate} is no PEM file with a certificate and its key: {error}") from error
    if on_network and not certificate:
        log.warning("Without --certificate, the token and the data cross the network unencrypted")

    with _listening(listen, port) as listener:
        host = next(iter(host_names), socket.gethostname() if listen in EVERYWHERE else listen)
        root = (
            f"{'https' if certificate else 'http'}://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        )
        path = "/" if dataset is None else "/overview"
        announce(root + url(path, dataset=dataset, token=site.access.token))
        if open_browser:
            address = root + url(path, dataset=dataset, token=site.access.ticket())
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        _run(uvicorn.Server(config), listener, site.jobs)


def _listening(address: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    if port is None:
        with suppress(OSError):
            return socket.create_server((address, USUAL_PORT), family=family)
    try:
        return socket.create_server((address, port or 0), family=family)
    except OSError as error:
        raise KgalignError(f"cannot listen on {address}, port {port or 'any'}: {error.strerror}") from error


def _run(server: uvicorn.Server, listener: socket.socket, jobs: Jobs) -> None:
    """Serve until Ctrl-C or SIGTERM, and then stop the jobs that this server started."""
    # Without this, the last small packet of an answer waits 40 ms for the browser's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    is_main = threading.current_thread() is threading.main_thread()
    # uvicorn raises the signal again once it has shut down, and SIGTERM would end the process there and then.
    former = signal.signal(signal.SIGTERM, signal.default_int_handler) if is_main else None
    try:
        with suppress(KeyboardInterrupt):
            server.run([listener])
    finally:
        jobs.stop_own()
        if is_main:
            signal.signal(signal.SIGTERM, former)
