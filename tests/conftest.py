import gc
import logging
import os
import shutil
import subprocess
import uuid
from contextlib import suppress
from dataclasses import replace

import pytest
from helpers import SMALL_MODEL, ingest_with_run, twins, write_files
from hypothesis import settings
from playwright.sync_api import sync_playwright
from proxy import Proxy
from shops import shops

import docker
import kgalign
from kgalign.data.progress import log
from kgalign.graphdb import local
from kgalign.graphdb.database import connect
from kgalign.graphdb.local import LocalServer
from kgalign.graphdb.server import VERSION, Server, named_server

# torch reads this when it is first imported. Its threads crawl when the workers' share a core.
os.environ.setdefault("OMP_NUM_THREADS", "1")

# As in the commands. Python's collector would otherwise walk the large libraries again and again as they load.
gc.set_threshold(200_000)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

NAMED = named_server()
QUICK_STOP = "internal.dbms.bolt.netty_server_shutdown_quiet_period=0\n"
HOSTED = """\
dbms.memory.transaction.total.max=16m
server.bolt.tls_level=REQUIRED
dbms.ssl.policy.bolt.enabled=true
dbms.ssl.policy.bolt.base_directory={certificates}
"""


def pytest_addoption(parser):
    parser.addoption("--use-neo4j-uri", action="store_true", help="test against the server that NEO4J_URI names")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Each file's tests run in one worker, and so do all files that need the `hosted` server, which starts once."""
    with_hosted = {item.path for item in items if "hosted" in item.fixturenames}
    for item in items:
        item.add_marker(pytest.mark.xdist_group("hosted" if item.path in with_hosted else str(item.path)))


def pytest_sessionfinish():
    # `explain` freezes all objects, and torch's extensions would report those as leaks.
    gc.unfreeze()


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """No test sees the user's own server or runs."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("NEO4J_")]:
            patch.delenv(name)
        folder = tmp_path_factory.mktemp("home")
        patch.setenv("KGALIGN_HOME", str(folder))
        # Java's second compiler takes longer than it saves in so short a life.
        patch.setattr(local, "JAVA_OPTIONS", (*local.JAVA_OPTIONS, "-XX:TieredStopAtLevel=1"))
        # A server would otherwise wait ten seconds for its last clients before it stops.
        patch.setattr(local, "CONFIGURATION", local.CONFIGURATION + QUICK_STOP)
        yield folder
        LocalServer(folder).stop()


@pytest.fixture(autouse=True)
def logger():
    """The command line sets the logger up for itself, which must not reach the next test."""
    yield
    log.handlers = []
    log.propagate = True
    log.setLevel(logging.NOTSET)


def docker_answers():
    try:
        return docker.from_env(timeout=5).ping()
    except (docker.errors.DockerException, OSError):
        return False


@pytest.fixture(scope="session")
def server(request, home):
    if request.config.getoption("--use-neo4j-uri"):
        assert NAMED, "--use-neo4j-uri needs NEO4J_URI"
        yield NAMED
    elif docker_answers():
        from testcontainers.community.neo4j import Neo4jContainer

        with Neo4jContainer(f"neo4j:{VERSION}", password=uuid.uuid4().hex) as container:
            yield Server(container.get_connection_url(), container.username, container.password)
    else:
        yield LocalServer(home).start().server


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    """A self-signed certificate for 127.0.0.1, with its key beside it."""
    folder = tmp_path_factory.mktemp("certificates")
    line = "openssl req -x509 -newkey rsa:2048 -nodes -keyout private.key -out public.crt -days 2 -subj /CN=test"
    subprocess.run([*line.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=folder, check=True)
    return folder / "public.crt"


@pytest.fixture(scope="session")
def hosted(tmp_path_factory, certificate):
    """A second server, like a very small hosted one: it takes only TLS, and has little memory for transactions."""
    own = LocalServer(tmp_path_factory.mktemp("hosted"))
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(local, "CONFIGURATION", local.CONFIGURATION + HOSTED.format(certificates=certificate.parent))
            server = own.start().server
        yield replace(server, uri=server.uri.replace("bolt:", "bolt+ssc:"))
    finally:
        own.stop()


@pytest.fixture
def proxy(server):
    with Proxy(server) as proxy:
        yield proxy


@pytest.fixture
def database(server):
    with connect(server) as database:
        yield database


@pytest.fixture
def cypher(database):
    """Run any statement, as a user of the database would."""

    def run(text, **parameters):
        found = database._driver.execute_query(text, parameters, database_=database.server.database)
        return [tuple(record) for record in found.records]

    return run


def fresh_name(server):
    name = f"test-{uuid.uuid4().hex[:8]}"
    yield name
    with suppress(kgalign.KgalignError):
        kgalign.drop(name, server=server)


name = pytest.fixture(fresh_name, name="name")
other_name = pytest.fixture(fresh_name, name="other_name")
shared_name = pytest.fixture(fresh_name, name="shared_name", scope="session")


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path / "graphs", twins())


@pytest.fixture(scope="session")
def trained(shared_name, server, tmp_path_factory):
    """The twin graphs with facts and links held out, trained on with names, and written back. Leave it as it is."""
    path = write_files(tmp_path_factory.mktemp("twins"), twins())
    split = kgalign.Split(known_links=0.3, known_relation_links=0, split_facts=True)
    kgalign.ingest(path, name=shared_name, split=split, server=server)
    kgalign.train(shared_name, kgalign.Settings(text_model=SMALL_MODEL, dimensions=32), server=server)
    kgalign.writeback(shared_name, server=server)
    return shared_name


@pytest.fixture(scope="session")
def shop_run(server, tmp_path_factory):
    """The folder of the shops' files, and that of a run on them."""
    folder, name = tmp_path_factory.mktemp("shops"), f"test-{uuid.uuid4().hex[:8]}"
    kgalign.ingest(write_files(folder / "files", shops()), name=name, server=server)
    kgalign.train(name, kgalign.Settings(text_model=SMALL_MODEL, dimensions=16), output=folder / "run", server=server)
    kgalign.drop(name, server=server)
    return folder / "files", folder / "run"


@pytest.fixture
def shop(shop_run, name, server, named):
    """A dataset of the shops, trained on and written back, that a test may change."""
    ingest_with_run(name, *shop_run, server)
    kgalign.writeback(name)
    return name


@pytest.fixture
def page():
    """A page of Chromium, from PATH or else Playwright's own."""
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program).new_page(viewport={"width": 1280, "height": 900})


@pytest.fixture
def named(server, monkeypatch):
    """Commands use the tests' server."""
    for variable, value in vars(server).items():
        if value:
            monkeypatch.setenv(f"NEO4J_{variable.upper()}", value)
