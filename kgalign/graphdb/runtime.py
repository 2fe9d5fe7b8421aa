"""What the local server runs on: a Java, and Neo4j's jars. Neo4j is GPL-3.0, so it is fetched and never bundled."""

import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from kgalign.data.errors import ServerError
from kgalign.data.progress import log
from kgalign.graphdb.server import VERSION
from kgalign.store import files

PINS = Path(__file__).with_name("jars.sha256")  # .ci/pin_jars.py writes this file.
OLDEST_JAVA = 17
FETCHED_JAVA = "temurin-jre:21"


def java() -> Path:
    """Return the machine's Java if it is new enough, and a fetched one otherwise."""
    home = os.environ.get("JAVA_HOME")
    for found in (home and shutil.which("java", path=Path(home) / "bin"), shutil.which("java")):
        if found and java_version(Path(found)) >= OLDEST_JAVA:
            return Path(found)
    import cjdk

    log.info("No Java %d or later here; using %s, which is fetched once", OLDEST_JAVA, FETCHED_JAVA)
    try:
        return Path(cjdk.java_home(jdk=FETCHED_JAVA, cache_dir=files.cache() / "java")) / "bin" / "java"
    except cjdk.CjdkError as error:
        raise ServerError(f"cannot fetch Java ({error}); install Java {OLDEST_JAVA} or later") from error


def java_version(program: Path) -> int:
    """Return Java's major version. That is 1 for Java 8 and older, and 0 for a program that does not tell."""
    banner = subprocess.run([program, "-version"], capture_output=True, text=True, errors="replace").stderr
    match = re.search(r'version "(\d+)', banner)
    return int(match[1]) if match else 0


class Jar(NamedTuple):
    """A line of PINS: the Maven coordinates of a jar, and its SHA-256."""

    checksum: str
    group: str
    artifact: str
    version: str
    classifier: str = ""

    @property
    def file_name(self) -> str:
        """Neo4j finds Browser by its file's name, so the group goes last."""
        return "-".join(filter(None, [self.artifact, self.version, self.classifier, self.group])) + ".jar"

    def is_at(self, path: Path) -> bool:
        return path.is_file() and files.file_checksum(path) == self.checksum


def pinned_jars() -> list[Jar]:
    lines = (line.split() for line in PINS.read_text("ascii").splitlines())
    return [Jar(checksum, *coordinates.split(":")) for coordinates, checksum in lines]


def jars() -> Path:
    """Return the folder that holds Neo4j and Browser. Each jar is checked, and fetched if it is missing or differs."""
    folder = files.cache() / f"neo4j-{VERSION}"
    pinned = pinned_jars()
    with FileLock(f"{folder}.lock"):
        present = {path.name for path in folder.glob("*.[jJ][aA][rR]")}
        if foreign := present - {jar.file_name for jar in pinned}:
            raise ServerError(f"{folder / min(foreign)} is no part of Neo4j, and would run with it; move it away")
        if wanted := [jar for jar in pinned if not jar.is_at(folder / jar.file_name)]:
            log.info("Fetching %d jars of Neo4j %s and Browser (140 MB in all, once)", len(wanted), VERSION)
            try:
                _fetch(wanted, folder)
            except (OSError, RuntimeError, ValueError) as error:
                cause = str(error).splitlines()[0]
                raise ServerError(f"cannot fetch Neo4j ({cause}); try again, or set NEO4J_URI") from error
    return folder


def _fetch(wanted: list[Jar], folder: Path) -> None:
    from jgo.maven import MavenContext
    from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_exponential

    @retry(retry=retry_if_exception_type(OSError), stop=stop_after_attempt(3), wait=wait_exponential(), reraise=True)
    def fetch(jar: Jar) -> None:
        with files.atomically(folder / jar.file_name) as draft:
            maven = MavenContext(repo_cache=draft.with_name("repository"), timeout=60)
            release = maven.project(jar.group, jar.artifact).at_version(jar.version)
            shutil.copyfile(release.artifact(jar.classifier).resolve(), draft)
            if not jar.is_at(draft):
                raise ValueError(f"{jar.file_name} does not match its pinned checksum")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fetch, wanted))
