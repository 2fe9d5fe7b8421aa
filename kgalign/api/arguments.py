"""Whether an argument names a dataset or the folder of an export. Finding out starts no server and takes no lock."""

from pathlib import Path

from kgalign.data.errors import KgalignError
from kgalign.data.progress import log
from kgalign.graphdb.server import NoAnswer, Server, named_server
from kgalign.store import export, files

AnyPath = str | Path
DATASET_PREFIX = "dataset:"


def dataset_or_export(given: AnyPath, server: Server | None) -> str | Path:
    """Return a dataset's name as text, or an export's folder as a Path. A bare name that may be both is refused."""
    name = str(given)
    folder = Path(given)
    if files.is_explicit_path(given):
        if not export.is_export(folder):
            raise KgalignError(f"{folder} is no export, as it has no {export.MANIFEST}; give a dataset by its name")
    elif name.startswith(DATASET_PREFIX):
        return name.removeprefix(DATASET_PREFIX)
    elif export.is_export(folder):
        _refuse_namesake(name, server)
    else:
        return name
    # A command on an export never chooses a server, which is when other commands tidy the home.
    files.tidy_home()
    log.info("Using the export in %s", folder.resolve())
    return folder


def running_server(server: Server | None) -> Server | None:
    """Return the given server, or the environment's, or else kgalign's own if that runs."""
    from kgalign.graphdb.local import LocalServer

    if chosen := server or named_server():
        return chosen
    running = LocalServer().status()
    return running.server if running else None


def _refuse_namesake(name: str, server: Server | None) -> None:
    """Raise an error if a dataset has the name of this export's folder.

    If Neo4j cannot be asked, an export that was made from a dataset of this name is taken to mean that there is one.
    """
    advice = f"write ./{name} for the folder, or {DATASET_PREFIX}{name} for the dataset"
    exists = _dataset_exists(name, server)
    if exists:
        raise KgalignError(f"{name!r} is both a dataset and an export's folder; {advice}")
    if exists is None:
        if export.exported_source(Path(name)).name == name:
            raise KgalignError(f"{name!r} names both an export's folder and the dataset that it came from; {advice}")
        log.warning("Neo4j is not running, and may have a dataset %r too; %s", name, advice)


def _dataset_exists(name: str, server: Server | None) -> bool | None:
    """Return whether there is such a dataset, or None if there is a database that cannot be asked."""
    from kgalign.graphdb.local import LocalServer

    server = running_server(server)
    if server is None:
        return None if (LocalServer().folder / "data").exists() else False
    try:
        from kgalign.graphdb import headers
        from kgalign.graphdb.database import connect

        with connect(server) as database:
            header = headers.read(database, name)
    # An export trains with no driver installed.
    except (NoAnswer, ImportError):
        return None
    return header is not None and header.in_use
