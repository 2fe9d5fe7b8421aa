"""Finding a dataset's runs: all of them, the latest, or the one that a user names."""

from contextlib import suppress
from datetime import UTC, datetime
from operator import attrgetter
from pathlib import Path

from kgalign.data.errors import KgalignError
from kgalign.data.progress import log
from kgalign.data.source import Source
from kgalign.store import files
from kgalign.store.manifests import DamageError
from kgalign.store.run import ID_PATTERN, ID_TIME_FORMAT, MANIFEST, Manifest, Run, load_run, read_manifest, runs_folder

PENDING_SUFFIX = ".pending"


def find_run(
    source: Source,
    wanted: str | Path | None,
    vectors: bool = True,
    with_matcher: bool = False,
    with_attributes: bool = False,
) -> Run:
    """Load the run with this id or in this folder, or else the latest one that was trained on the present data."""
    try:
        folder = _latest(source) if wanted is None else _named(source, wanted)
        run = load_run(folder, vectors, with_matcher, with_attributes)
    except DamageError as error:
        raise DamageError(f"{error}; train again, or name another run with --run") from error
    run.manifest.check_trained_on(source)
    return run


def present_run(source: Source) -> Manifest | None:
    """Return the manifest of the run that `find_run` would load, or None if there is no run on the present data."""
    if not run_folders(source):
        return None
    manifest = read_manifest(_latest(source))
    return manifest if manifest.source.fingerprint == source.fingerprint else None


def pending_mark(folder: Path) -> Path:
    """Return the file that lies beside an update's run until the dataset is known to hold that run's data."""
    return folder.with_name(folder.name + PENDING_SUFFIX)


def confirm_updates(source: Source) -> None:
    """Take the mark off each run of this present data, and off any that is gone."""
    for mark in runs_folder(source).glob(f"*{PENDING_SUFFIX}"):
        folder = mark.with_suffix("")
        with suppress(KgalignError):
            if not folder.exists() or read_manifest(folder).source == source:
                mark.unlink()


def latest_update(source: Source) -> Run | None:
    """Load, without its vectors, the run that an update saved for the present data, if there is one."""
    manifests, _ = read_manifests(source)
    folders = [folder for folder, own in manifests.items() if own.lineage and own.source == source]
    # A damaged run must not stop the training that is to take its place.
    with suppress(DamageError):
        return load_run(max(folders, key=lambda folder: manifests[folder].created), vectors=False) if folders else None
    return None


def list_runs(source: Source) -> list[Manifest]:
    """Return the manifests of a dataset's runs, the oldest first, and warn of each that cannot be read."""
    manifests, errors = read_manifests(source)
    _warn_of(errors)
    return sorted(manifests.values(), key=lambda manifest: manifest.created)


def latest_sources(name: str, run: str | Path | None = None) -> list[Source]:
    """Return for each dataset of this name that has runs in the home the data of its latest, or of the one named."""
    manifests = []
    for path in (files.home() / files.RUNS).glob(f"*/*/{MANIFEST}"):
        with suppress(KgalignError):
            if not pending_mark(path.parent).exists():
                manifests.append(read_manifest(path.parent))
    own = [manifest for manifest in manifests if manifest.source.name == name and run in (None, manifest.id)]
    return list({manifest.source.uid: manifest.source for manifest in sorted(own, key=attrgetter("created"))}.values())


def run_folders(source: Source) -> list[Path]:
    """Return the folders of a dataset's runs. One that has lost its manifest is still known by its name."""
    folders = sorted(path for path in runs_folder(source).glob("*") if path.is_dir())
    return [folder for folder in folders if ID_PATTERN.fullmatch(folder.name) or (folder / MANIFEST).exists()]


def folders_to_compare(source: Source, old: str | Path | None, new: str | Path | None) -> tuple[Path, Path]:
    """Return the folders of two runs, of any data. By default they are the latest, and the one that came before it."""
    later = _latest(source) if new is None else _named(source, new)
    return _previous(source, read_manifest(later)) if old is None else _named(source, old), later


def _previous(source: Source, run: Manifest) -> Path:
    """Return the run that an update started from or, if there is none, the last one that was saved before this."""
    manifests, _ = read_manifests(source)
    earlier = [folder for folder, manifest in manifests.items() if manifest.created < run.created]
    previous = run.lineage.previous if run.lineage else None
    earlier = [folder for folder in earlier if manifests[folder].id == previous or not pending_mark(folder).exists()]
    if not earlier:
        raise KgalignError(f"{source.name!r} has no run before {run.id} to compare it with")
    return max(earlier, key=lambda folder: (manifests[folder].id == previous, manifests[folder].created))


def _named(source: Source, wanted: str | Path) -> Path:
    given = Path(wanted)
    is_folder = (given / MANIFEST).is_file()
    at_home = next((folder for folder in run_folders(source) if folder.name == wanted), None)
    if not at_home and not is_folder:
        # A run that was copied into the home may lie under another name than its id.
        at_home = next((folder for folder, own in read_manifests(source)[0].items() if own.id == wanted), None)
    if at_home and is_folder and not at_home.samefile(given):
        raise KgalignError(
            f"{wanted!r} is both a run of {source.name!r} and a folder here; "
            f"write ./{wanted} for the folder, or {at_home} for the other"
        )
    if not at_home and not is_folder:
        raise KgalignError(f"{str(wanted)!r} is neither a run of {source.name!r} nor a run's folder")
    return at_home or given


def _latest(source: Source) -> Path:
    """Return the latest run's folder. An older run never stands in for it, as that would overwrite better results."""
    manifests, errors = read_manifests(source)
    if not manifests and not errors:
        raise KgalignError(f"the dataset {source.name!r} has no run yet; make one with `kgalign train`")
    if not manifests:
        raise next(iter(errors.values()))

    def preference(folder: Path) -> tuple[bool, datetime]:
        return manifests[folder].source.fingerprint == source.fingerprint, manifests[folder].created

    latest = max(manifests, key=preference)
    for folder, error in errors.items():
        if _when_saved(folder) >= _when_saved(latest):
            raise error
    _warn_of(errors)
    return latest


def _when_saved(folder: Path) -> tuple[str, float]:
    """Order runs without their manifests: by the second in the id, then by the time of the oldest file."""
    written = min(path.stat().st_mtime for path in (folder, *folder.iterdir()))
    named = ID_PATTERN.fullmatch(folder.name)
    second = named[1] if named else f"{datetime.fromtimestamp(written, UTC):{ID_TIME_FORMAT}}"
    return second, written


def read_manifests(source: Source) -> tuple[dict[Path, Manifest], dict[Path, KgalignError]]:
    """Return the manifest of each run's folder and, apart from those, the error of each that cannot be read."""
    manifests = {}
    errors = {}
    for folder in run_folders(source):
        try:
            manifests[folder] = read_manifest(folder)
        except KgalignError as error:
            errors[folder] = error
    return manifests, errors


def _warn_of(errors: dict[Path, KgalignError]) -> None:
    for error in errors.values():
        log.warning("Passing over a run: %s", error)
