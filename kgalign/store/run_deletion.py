"""Deleting a dataset's runs and checkpoints from the home, and nothing else that lies among them."""

import shutil
from contextlib import suppress
from pathlib import Path

from kgalign.data.source import Source
from kgalign.store import drafts, files
from kgalign.store.merged_ids import history_path
from kgalign.store.run import CHECKPOINTS, runs_folder
from kgalign.store.run_lookup import PENDING_SUFFIX, read_manifests, run_folders

KEPT_UPDATES = 3  # Of the runs that updates have saved, this many stay.


def delete_runs(source: Source) -> None:
    """Delete a dataset's runs, checkpoints and merged ids, and tell the trainings that are under way to stop."""
    # The claims go first. A training that still finds its claim after saving has saved before the runs are listed.
    for claim in (files.home() / files.CLAIMS).glob(f"{source.uid}-*"):
        claim.unlink(missing_ok=True)
    for file in (history_path(source), *runs_folder(source).glob(f"*{PENDING_SUFFIX}")):
        file.unlink(missing_ok=True)
    unfinished = runs_folder(source).glob(f"{drafts.PREFIX}*")
    delete_with_checkpoints(source, [*run_folders(source), *unfinished])


def delete_earlier_updates(source: Source, written: str | None) -> None:
    """Delete the runs that updates have saved, but for the latest few, the present one and the `written` one."""
    manifests, _ = read_manifests(source)
    updates = {folder: manifest for folder, manifest in manifests.items() if manifest.lineage}
    # A killed update leaves a run too, which must not push out the one that `diff` compares with.
    needed = {written}
    for manifest in updates.values():
        if manifest.lineage and manifest.source.fingerprint == source.fingerprint:
            needed |= {manifest.id, manifest.lineage.previous}
    for folder in sorted(updates, key=lambda folder: updates[folder].created)[:-KEPT_UPDATES]:
        if updates[folder].id not in needed and not folder.is_symlink():
            # Moved away first, a run never remains in part. One that Windows holds open goes with a later update.
            with suppress(OSError), drafts.scratch_folder(folder.parent, files.home() / files.DRAFTS) as scratch:
                folder.rename(scratch / folder.name)


def delete_with_checkpoints(source: Source, folders: list[Path]) -> None:
    """Delete these folders and the dataset's checkpoints. A drop and a training may both be doing so."""
    # Windows deletes no file that a training has open. That training deletes the checkpoints when it stops.
    shutil.rmtree(runs_folder(source) / CHECKPOINTS, ignore_errors=True)
    for folder in folders:
        # kgalign makes no symbolic links, so one is the user's.
        if folder.is_symlink():
            continue
        shutil.rmtree(folder, ignore_errors=True)
        # If anything is left, the second attempt raises the cause.
        with suppress(FileNotFoundError):
            shutil.rmtree(folder)
    with suppress(OSError):
        runs_folder(source).rmdir()
