"""kgalign's own Neo4j server: a process of the user's, on loopback, that outlives the command that starts it."""

import os
import secrets
import socket
import subprocess
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from filelock import FileLock

from kgalign.data.errors import ServerError
from kgalign.data.progress import log
from kgalign.graphdb import runtime
from kgalign.graphdb.server import Server
from kgalign.store import files

HOST = "127.0.0.1"
MAIN_CLASS = "org.neo4j.server.CommunityEntryPoint"
WAIT = 300  # A start may take this many seconds, since recovery after a crash can be slow.

# Without the advertised addresses, Browser would go to port 7687, which may be someone else's server.
# Browser loads analytics scripts before it has read client.allow_telemetry, so the policy keeps it to this server.
CONFIGURATION = """\
server.default_listen_address={host}
server.bolt.enabled=true
server.bolt.listen_address={host}:{bolt}
server.bolt.advertised_address={host}:{bolt}
server.http.enabled=true
server.http.listen_address={host}:{http}
server.http.advertised_address={host}:{http}
server.https.enabled=false
dbms.security.auth_enabled=true
dbms.usage_report.enabled=false
client.allow_telemetry=false
server.bolt.telemetry.enabled=false
dbms.security.http_static_content_security_policy_header=default-src 'self'; img-src 'self' data:; \
style-src 'self' 'unsafe-inline'; base-uri 'none'; object-src 'none'; frame-ancestors 'none'; \
connect-src 'self' ws://{host}:{bolt} ws://localhost:{bolt}
server.directories.import=import
server.memory.pagecache.size={page_cache}m
db.tx_log.rotation.retention_policy=keep_none
db.tx_log.preallocate=false
"""
JAVA_OPTIONS = (
    # This collector hands memory back while the server idles, which is when training needs it.
    *("-XX:+UseG1GC", "-XX:G1PeriodicGCInterval=20000", "-XX:MaxHeapFreeRatio=40", "-XX:MinHeapFreeRatio=20"),
    "-XX:MaxRAMPercentage=25",
    "-XX:+ExitOnOutOfMemoryError",
    "-Dfile.encoding=UTF-8",
    *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in ("java.nio", "java.io", "sun.nio.ch")),
)


@dataclass(frozen=True)
class Running:
    server: Server
    browser: str
    password_file: Path


class LocalServer:
    def __init__(self, home: Path | None = None) -> None:
        self.folder = (home or files.home()).resolve() / "neo4j"
        self._password_file = self.folder / "password"
        self._configuration = self.folder / "conf" / "neo4j.conf"
        self._console = self.folder / "console.log"
        self._pid_file = self.folder / "pid"
        self._home_option = f"--home-dir={self.folder}"

    def status(self) -> Running | None:
        return self._addresses() if self._process() else None

    def start(self) -> Running:
        """Start the server unless it runs, and wait until it answers."""
        with self._lock():
            if not self._process():
                self._launch()
            deadline = time.monotonic() + WAIT
            # HTTP opens last, once the database is available over Bolt.
            while self._process() and not _listening(self._ports()["http"]):
                if time.monotonic() > deadline:
                    raise ServerError(f"Neo4j has not started after {WAIT} s; see {self._console}")
                time.sleep(0.1)
            if not self._process():
                raise ServerError(f"Neo4j stopped while starting; see {self._console}")
            return self._addresses()

    def stop(self) -> bool:
        """Stop the server, and return whether it was running."""
        with self._lock():
            if not (process := self._process()):
                return False
            process.terminate()
            deadline = time.monotonic() + WAIT
            while self._process():
                if time.monotonic() > deadline:
                    raise ServerError(f"Neo4j (process {process.pid}) has not stopped after {WAIT} s")
                time.sleep(0.1)
            return True

    def _lock(self) -> FileLock:
        # The folder holds the password and the user's graphs.
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return FileLock(self.folder / "lock")

    def _process(self) -> psutil.Process | None:
        """Return the recorded process if it is still this folder's server. Another program may have its id by now."""
        with suppress(FileNotFoundError, ValueError, psutil.Error):
            process = psutil.Process(int(self._pid_file.read_text()))
            if self._home_option in process.cmdline():
                return process
        return None

    def _ports(self) -> dict[str, int]:
        lines = self._configuration.read_text().splitlines() if self._configuration.exists() else []
        listening = (line for line in lines if ".listen_address=" in line)
        return {line.split(".")[1]: int(line.rpartition(":")[2]) for line in listening}

    def _addresses(self) -> Running:
        ports = self._ports()
        server = Server(f"bolt://{HOST}:{ports['bolt']}", "neo4j", self._password_file.read_text().strip())
        return Running(server, f"http://{HOST}:{ports['http']}/browser/", self._password_file)

    def _launch(self) -> None:
        java = [str(runtime.java()), "-cp", str(runtime.jars() / "*")]
        log.info("Starting Neo4j in %s", self.folder)
        bolt, http = _free_ports([self._ports().get(name, 0) for name in ("bolt", "http")])
        page_cache = psutil.virtual_memory().total // 10 // 2**20
        with files.atomically(self._configuration) as draft:
            draft.write_text(CONFIGURATION.format(host=HOST, bolt=bolt, http=http, page_cache=page_cache))
        environment = {name: value for name, value in os.environ.items() if not name.startswith("NEO4J_")}
        environment |= {"NEO4J_HOME": str(self.folder), "NEO4J_CONF": str(self._configuration.parent)}
        if not self._password_file.exists():
            self._set_password(java, environment)
        with self._console.open("wb") as console:
            process = subprocess.Popen(
                [*java, *JAVA_OPTIONS, MAIN_CLASS, self._home_option, f"--config-dir={self._configuration.parent}"],
                stdin=subprocess.DEVNULL,
                stdout=console,
                stderr=console,
                cwd=self.folder,
                env=environment,
                start_new_session=True,
            )
        self._pid_file.write_text(str(process.pid))
        # For a moment after the launch, the system shows no command line for the process.
        while process.poll() is None and not self._process():
            time.sleep(0.01)

    def _set_password(self, java: list[str], environment: dict[str, str]) -> None:
        if (self.folder / "data" / "databases").exists():
            raise ServerError(f"{self._password_file} is missing; write the server's password into it")
        password = secrets.token_hex(16)
        with files.atomically(self._password_file) as draft:
            draft.touch(0o600)
            draft.write_text(password + "\n")
            # Passed in a file, the password shows in no process list.
            arguments = draft.with_name("arguments")
            arguments.write_text(f"org.neo4j.cli.AdminTool dbms set-initial-password {password}\n")
            done = subprocess.run([*java, f"@{arguments}"], env=environment, capture_output=True, text=True)
            if done.returncode:
                cause = " ".join((done.stderr or done.stdout).replace(password, "…").split())
                raise ServerError(f"cannot set Neo4j's password: {cause[:300]}")


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _free_ports(preferred: list[int]) -> list[int]:
    """Return the last start's ports where they are still free, so that bookmarks keep working, and else free ones."""
    ports = []
    with ExitStack() as held:
        for port in preferred:
            try:
                probe = socket.create_server((HOST, port))
            except OSError:
                probe = socket.create_server((HOST, 0))
            ports.append(held.enter_context(probe).getsockname()[1])
    return ports
