"""Opening a driver on a server that kgalign can work with, or saying why that fails."""

import logging
import re
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

import neo4j
from neo4j import exceptions

from kgalign.data.errors import ServerError
from kgalign.graphdb.server import NoAnswer, Server

OLDEST = (5, 26)  # the first release that takes labels and types as parameters
TIMEOUT = 10  # seconds to open a connection
PROBE_TIMEOUT = 3
BOLT_PORT = 7687

# With no handler at all, Python would print the driver's notes on failures that are retried or reported here anyway.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


@contextmanager
def opened_driver(server: Server) -> Iterator[neo4j.Driver]:
    """Within the block, the driver's errors become ServerErrors."""
    login = None if server.password is None else (server.username, server.password)
    try:
        with neo4j.GraphDatabase.driver(
            server.uri, auth=login, connection_timeout=TIMEOUT, telemetry_disabled=True
        ) as driver:
            check_version(server, _agent(server, driver))
            yield driver
    except exceptions.AuthError as error:
        raise ServerError(f"{server} refused the login of {server.username}; check the name and password") from error
    except (exceptions.ServiceUnavailable, exceptions.SessionExpired) as error:
        raise NoAnswer(f"no answer from Neo4j at {server}; check that it runs, then repeat the command") from error
    except exceptions.Neo4jError as error:
        raise ServerError(f"Neo4j at {server}: {error.message}") from error
    except exceptions.DriverError as error:
        raise ServerError(f"Neo4j at {server}: {error}") from error


def check_version(server: Server, agent: str) -> None:
    """Refuse a server that is too old. Its `agent` is like Neo4j/5.26.0, Neo4j/2025.01.0 or Neo4j/5.27-aura."""
    found = re.search(r"/v?(\d+)\.(\d+)", agent)
    if found and (int(found[1]), int(found[2])) < OLDEST:
        raise ServerError(
            f"{server} runs {agent}, and kgalign needs Neo4j {OLDEST[0]}.{OLDEST[1]} or later; "
            "upgrade it, or unset NEO4J_URI to use kgalign's own server"
        )


def _agent(server: Server, driver: neo4j.Driver) -> str:
    try:
        return driver.get_server_info().agent
    except ValueError as error:
        raise ServerError(f"{server} is not the address of a Neo4j server: {error}") from error
    except (exceptions.ServiceUnavailable, exceptions.SessionExpired) as error:
        if fault := _tls_fault(server.uri):
            raise ServerError(f"{server} {fault}") from error
        raise


def _tls_fault(uri: str) -> str | None:
    """Say how the address and the server disagree about TLS, if they do.

    The driver reports each such fault as an unavailable server, so the same address is tried in the other ways.
    """
    parts = urlsplit(uri)
    protocol, _, security = parts.scheme.partition("+")
    try:
        socket.create_connection((parts.hostname, parts.port or BOLT_PORT), PROBE_TIMEOUT).close()
    except OSError:
        return None
    failure = _probe(f"bolt+{security}://{parts.netloc}" if security else f"bolt://{parts.netloc}")
    if failure is None:
        return None
    if cause := _certificate_fault(failure):
        return (
            f"has a TLS certificate that is not trusted ({cause}); use the host name that it was made for and set "
            f"SSL_CERT_FILE to its authority's certificate, or use {protocol}+ssc:// to encrypt without checking it"
        )
    if security and _probe(f"bolt://{parts.netloc}") is None:
        return f"does not offer TLS; turn it on there, or use {protocol}:// to connect without encryption"
    if not security and _probe(f"bolt+ssc://{parts.netloc}") is None:
        return f"accepts only TLS; use {protocol}+s://, or {protocol}+ssc:// if its certificate is self-signed"
    return None


def _probe(uri: str) -> Exception | None:
    """Return why no Bolt server answers, or None if one does. No login is sent."""
    try:
        with neo4j.GraphDatabase.driver(
            uri, connection_timeout=PROBE_TIMEOUT, connection_acquisition_timeout=PROBE_TIMEOUT
        ) as driver:
            driver.verify_connectivity()
    except exceptions.AuthError:
        return None
    except (exceptions.Neo4jError, exceptions.DriverError) as error:
        return error
    return None


def _certificate_fault(error: BaseException | None) -> str | None:
    while error is not None and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return None if error is None else error.verify_message.rstrip(".")
