"""Deleting a dataset's runs and checkpoints from the home, and nothing else that lies among them."""

import shutil
from contextlib import suppress
from pathlib import Path

from kgalign.data.source import Source
from kgalign.store import drafts, files
from kgalign.store.merged_ids import history_path
from kgalign.store.run import CHECKPOINTS, runs_folder
from kgalign.store.run_lookup import run_folders


def delete_runs(source: Source) -> None:
    """Delete a dataset's runs, checkpoints and merged ids, and tell the trainings that are under way to stop."""
    # The claims go first. A training that still finds its claim after saving has saved before the runs are listed.
    for claim in (files.home() / files.CLAIMS).glob(f"{source.uid}-*"):
        claim.unlink(missing_ok=True)
    history_path(source).unlink(missing_ok=True)
    unfinished = runs_folder(source).glob(f"{drafts.PREFIX}*")
    delete_with_checkpoints(source, [*run_folders(source), *unfinished])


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
