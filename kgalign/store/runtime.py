"""What the local server runs on: a Java, and Neo4j's jars. Neo4j is GPL-3.0, so it is fetched and never bundled."""

import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from filelock import FileLock

from kgalign.core import files
from kgalign.core.errors import ServerError
from kgalign.core.progress import log
from kgalign.store.server import VERSION

ARTIFACTS = (f"org.neo4j:neo4j:{VERSION}", "org.neo4j.client:neo4j-browser:5.24.0")
OLDEST_JAVA = 17
FETCHED_JAVA = "temurin-jre:21"


def java() -> Path:
    """The machine's Java if it is new enough, and a fetched one otherwise."""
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
    """The major version; 1 for Java 8 and older, and 0 for a program that does not tell."""
    banner = subprocess.run([program, "-version"], capture_output=True, text=True, errors="replace").stderr
    match = re.search(r'version "(\d+)', banner)
    return int(match[1]) if match else 0


def jars() -> Path:
    """The folder that holds Neo4j and Browser. It appears only once every jar has arrived and passed its checksum."""
    folder = files.cache() / f"neo4j-{VERSION}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            log.info("Fetching Neo4j %s and Browser (140 MB, once)", VERSION)
            with files.atomically(folder) as draft:
                try:
                    _fetch(draft, repository=draft.with_name("repository"))
                except (OSError, RuntimeError, ValueError) as error:
                    cause = str(error).splitlines()[0]
                    raise ServerError(f"cannot fetch Neo4j ({cause}); try again, or set NEO4J_URI") from error
    return folder


def _fetch(folder: Path, repository: Path) -> None:
    # jgo.build would do this too, but it downloads a second Java just to sort the jars into modules.
    from jgo.maven import MavenContext

    maven = MavenContext(repo_cache=repository, timeout=60)
    named, needed = maven.resolver.resolve([maven.create_dependency(artifact) for artifact in ARTIFACTS])
    artifacts = [dependency.artifact for dependency in named + needed if dependency.artifact.packaging == "jar"]
    folder.mkdir()
    with ThreadPoolExecutor(4) as pool:
        for artifact, path in zip(artifacts, pool.map(lambda artifact: artifact.resolve(), artifacts), strict=True):
            # Neo4j finds Browser by its file's name, so the group goes last.
            shutil.copyfile(path, folder / f"{path.stem}-{artifact.groupId}.jar")
