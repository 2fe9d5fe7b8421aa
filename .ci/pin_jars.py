"""Write kgalign/graphdb/jars.sha256 for the Neo4j that kgalign/graphdb/server.py names. Run it after changing that.

.venv/bin/python .ci/pin_jars.py
"""

import logging
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from jgo.maven import MavenContext

from kgalign.graphdb.runtime import PINS
from kgalign.graphdb.server import VERSION
from kgalign.store.files import file_checksum

ARTIFACTS = (f"org.neo4j:neo4j:{VERSION}", "org.neo4j.client:neo4j-browser:5.24.0")


class Strict(logging.Handler):
    """jgo only warns of a download that differs from its published checksum."""

    def emit(self, record: logging.LogRecord) -> None:
        if "Checksum mismatch" in record.getMessage():
            sys.exit(record.getMessage())


def pin(artifact) -> str:
    parts = [artifact.groupId, artifact.artifactId, artifact.version, artifact.classifier]
    return f"{':'.join(filter(None, parts))} {file_checksum(artifact.resolve())}\n"


logging.getLogger().addHandler(Strict())
with tempfile.TemporaryDirectory() as repository, ThreadPoolExecutor(4) as pool:
    maven = MavenContext(repo_cache=Path(repository), timeout=60)
    named, needed = maven.resolver.resolve([maven.create_dependency(artifact) for artifact in ARTIFACTS])
    jars = [dependency.artifact for dependency in named + needed if dependency.artifact.packaging == "jar"]
    PINS.write_text("".join(sorted(set(pool.map(pin, jars)))))
