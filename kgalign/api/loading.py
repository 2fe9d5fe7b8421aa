"""Finding the model that a name or a folder stands for. This starts no server."""

from contextlib import suppress
from pathlib import Path

from kgalign.api.arguments import DATASET_PREFIX, AnyPath, running_server
from kgalign.api.model import Model
from kgalign.api.resolution import Resolution, is_saved_resolution
from kgalign.data.argument_types import checking_types
from kgalign.data.errors import KgalignError
from kgalign.data.progress import log
from kgalign.graphdb.server import NoAnswer, Server
from kgalign.store import export, files
from kgalign.store.run import MANIFEST, load_run
from kgalign.store.run_lookup import find_run, latest_sources


@checking_types
def load(source: AnyPath, *, run: AnyPath | None = None, server: Server | None = None) -> Model | Resolution:
    """Return a dataset's latest model under its decisions, or the model in a folder, for looking records up.

    The folder is a run's, an export's, or one that `Resolution.save` wrote. A Path or `./NAME` always means a folder,
    and `dataset:NAME` a dataset. If Neo4j is not running, a dataset's latest run in the home is taken as it was saved.
    """
    name = str(source)
    folder = Path(source).expanduser()
    is_stored = (folder / MANIFEST).is_file() or export.is_export(folder)
    if files.is_explicit_path(source):
        return _of_folder(folder, run)
    if name.startswith(DATASET_PREFIX) or not is_stored:
        return _of_dataset(name.removeprefix(DATASET_PREFIX), run, server)
    if latest_sources(name):
        raise KgalignError(f"{name!r} is both a dataset and a folder; write ./{name} or {DATASET_PREFIX}{name}")
    return _of_folder(folder, run)


def _of_folder(folder: Path, run: AnyPath | None) -> Model | Resolution:
    if export.is_export(folder):
        return Model(find_run(export.exported_source(folder), run, with_matcher=True))
    if not (folder / MANIFEST).is_file():
        raise KgalignError(f"{folder} holds no run, no export and no saved resolution")
    if run is not None:
        raise KgalignError(f"{folder} is a run itself, so no other can be named")
    return Resolution.open(folder) if is_saved_resolution(folder) else Model(load_run(folder, with_matcher=True))


def _of_dataset(name: str, run: AnyPath | None, server: Server | None) -> Model:
    if running := running_server(server):
        from kgalign.api.dataset import OpenDataset

        with suppress(NoAnswer):
            return Model(OpenDataset(name, running, run, with_matcher=True).run)
    sources = latest_sources(name, run)
    if not sources:
        raise KgalignError(f"Neo4j is not running, and this home has no such run of a dataset {name!r}")
    if len(sources) > 1:
        raise KgalignError(f"Neo4j is not running, and this home has runs of several datasets {name!r}; start it")
    log.warning("Neo4j is not running, so the decisions since the training of %s are not applied", name)
    return Model(find_run(sources[0], run, with_matcher=True))
