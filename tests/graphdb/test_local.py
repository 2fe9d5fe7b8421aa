import ipaddress
import json
import os
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest
from helpers import TINY, write_files

import kgalign
from kgalign.graphdb import runtime
from kgalign.graphdb.local import LocalServer


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    server = LocalServer(tmp_path_factory.mktemp("a home é"))
    yield server
    server.stop()


def process_of(local):
    return psutil.Process(int((local.folder / "pid").read_text()))


def test_two_first_commands_at_once_share_one_server(local, tmp_path):
    folder = write_files(tmp_path, TINY)

    def first_command(_):
        server = LocalServer(local.folder.parent).start().server
        return server, kgalign.ingest(folder, name="kept", server=server).changed

    with ThreadPoolExecutor(2) as pool:
        servers, changed = zip(*pool.map(first_command, range(2)), strict=True)
    assert servers[0] == servers[1] == local.status().server
    assert sorted(changed) == [False, True]


def test_the_server_is_private_and_serves_browser(local):
    running = local.start()
    listening = [link.laddr for link in process_of(local).net_connections() if link.status == "LISTEN"]
    assert len(listening) == 2
    assert all(ipaddress.ip_address(address.ip.removeprefix("::ffff:")).is_loopback for address in listening)
    assert running.password_file.stat().st_mode & 0o077 == 0
    written = [path.read_text() for path in local.folder.rglob("*.log")]
    assert running.server.password not in " ".join([*process_of(local).cmdline(), *written])
    shown = "SHOW SETTINGS 'dbms.usage_report.enabled', 'client.allow_telemetry' YIELD value"
    assert kgalign.query(shown, server=running.server)["value"].tolist() == ["false", "false"]
    web = build_opener(ProxyHandler({}))
    page = web.open(running.browser)
    assert b"Neo4j Browser" in page.read()
    assert page.headers["Content-Security-Policy"].startswith("default-src 'self'")
    assert not re.search(r"https?:|\.(com|io)", page.headers["Content-Security-Policy"])
    assert json.load(web.open(running.browser.removesuffix("browser/")))["bolt_direct"] == running.server.uri


def test_a_restart_keeps_the_data_and_moves_off_a_taken_port(local, tmp_path):
    before = local.start()
    kgalign.ingest(write_files(tmp_path, TINY), name="kept", server=before.server)
    assert local.stop()
    assert local.status() is None
    with socket.create_server(("127.0.0.1", urlsplit(before.server.uri).port)):
        after = local.start()
    assert (after.browser, after.server.password) == (before.browser, before.server.password)
    assert after.server.uri != before.server.uri
    assert not kgalign.ingest(tmp_path, name="kept", server=after.server).changed


def test_a_stale_process_id_is_not_taken_for_the_server(tmp_path):
    write_files(tmp_path, {"neo4j/pid": str(os.getpid())})
    assert LocalServer(tmp_path).status() is None
    assert not LocalServer(tmp_path).stop()


def test_a_java_that_is_too_old_is_passed_over(tmp_path, monkeypatch):
    for name, version in (("old", "1.8.0_402"), ("new", "21.0.2")):
        write_files(tmp_path, {f"{name}/bin/java": f"#!/bin/sh\necho 'openjdk version \"{version}\"' >&2\n"})
        (tmp_path / name / "bin/java").chmod(0o700)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path / "old"))
    monkeypatch.setenv("PATH", str(tmp_path / "new/bin"))
    assert runtime.java() == tmp_path / "new/bin/java"


@pytest.mark.parametrize("fetch", [runtime.jars, runtime.java])
def test_a_failed_download_is_one_line_and_leaves_nothing(tmp_path, monkeypatch, fetch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("KGALIGN_CACHE", str(tmp_path))
    with socket.socket() as dead_proxy:
        dead_proxy.bind(("127.0.0.1", 0))
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{dead_proxy.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        with pytest.raises(kgalign.KgalignError, match=r"^cannot fetch (Neo4j|Java)[^\n]*$"):
            fetch()
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".lock"]


@pytest.fixture
def one_jar(tmp_path, monkeypatch):
    """Neo4j as one small jar, in an empty cache. Returns the jar's path, and the file of its pin."""
    (pin,) = [line for line in runtime.PINS.read_text().splitlines() if ":asm-util:" in line]
    monkeypatch.setattr(runtime, "PINS", write_files(tmp_path, {"pins": pin}) / "pins")
    monkeypatch.setenv("KGALIGN_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / f"neo4j-{runtime.VERSION}" / runtime.pinned_jars()[0].file_name, runtime.PINS


def test_a_download_that_differs_from_its_pin_is_refused(one_jar):
    jar, pins = one_jar
    pins.write_text(pins.read_text()[:-64] + "0" * 64)
    with pytest.raises(kgalign.KgalignError, match=f"{jar.name} does not match its pinned checksum"):
        runtime.jars()
    assert not jar.exists()


def test_a_download_outlasts_one_failed_lookup_of_its_host(one_jar, monkeypatch):
    look_up = socket.getaddrinfo

    def fail_once(*_):
        monkeypatch.setattr(socket, "getaddrinfo", look_up)
        raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")

    monkeypatch.setattr(socket, "getaddrinfo", fail_once)
    runtime.jars()
    assert socket.getaddrinfo is look_up
    assert one_jar[0].is_file()


def test_a_changed_jar_is_fetched_again_and_a_foreign_one_is_refused(one_jar):
    jar, _ = one_jar
    assert runtime.jars() == jar.parent
    sound = jar.read_bytes()
    jar.write_bytes(sound[:-1])
    runtime.jars()
    assert jar.read_bytes() == sound
    jar.with_name("extra.jar").touch()
    with pytest.raises(kgalign.KgalignError, match=r"extra\.jar is no part of Neo4j"):
        runtime.jars()


def test_the_pins_are_for_the_version_in_use():
    assert [jar.version for jar in runtime.pinned_jars() if jar.artifact == "neo4j"] == [runtime.VERSION]
