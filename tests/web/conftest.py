import socket
import threading
import uuid
from contextlib import contextmanager

import pytest
import uvicorn
from helpers import ingest_with_run, write_files
from workbench import SETTINGS, Bench, multilingual_shops

import kgalign
from kgalign.api.live.workspace import Workspace
from kgalign.web.access import Access
from kgalign.web.app import create_app
from kgalign.web.context import Site
from kgalign.web.work.drafts import Drafts
from kgalign.web.work.jobs import Jobs

MAX_UPLOAD = 2 * 10**6


@pytest.fixture(scope="session")
def multilingual_run(server, tmp_path_factory):
    folder, name = tmp_path_factory.mktemp("multilingual"), f"test-{uuid.uuid4().hex[:8]}"
    kgalign.ingest(write_files(folder / "files", multilingual_shops()), name=name, server=server)
    kgalign.train(name, SETTINGS, output=folder / "run", server=server)
    kgalign.drop(name, server=server)
    return folder / "files", folder / "run"


@pytest.fixture
def serving(tmp_path):
    """Run the workbench in a thread of the tests' own process, which has PyTorch loaded already."""

    @contextmanager
    def serving(server, dataset=None, host_names=(), on_network=False):
        folder = tmp_path / "workbench"
        access = Access(folder)
        site = Site(
            Workspace(server),
            access,
            Drafts(folder / "uploads"),
            Jobs(folder / "jobs"),
            SETTINGS,
            MAX_UPLOAD,
            on_network,
        )
        running = uvicorn.Server(
            uvicorn.Config(create_app(site, host_names, on_network), lifespan="off", log_config=None)
        )
        with socket.create_server(("127.0.0.1", 0)) as listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            thread = threading.Thread(target=running.run, args=[[listener]])
            thread.start()
            try:
                yield Bench(f"http://127.0.0.1:{listener.getsockname()[1]}/?token={access.token}", dataset)
            finally:
                running.should_exit = running.force_exit = True
                thread.join()
                site.jobs.stop_own()

    return serving


@pytest.fixture
def bench(serving, multilingual_run, name, server, named):
    """The workbench on a trained dataset of the shops, which a test may change."""
    ingest_with_run(name, *multilingual_run, server)
    with serving(server, name) as running:
        yield running
