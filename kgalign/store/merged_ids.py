"""The history of the ids that a dataset's merges have given. It lies beside the runs, and outlasts a replace."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from kgalign.data.errors import KgalignError
from kgalign.data.merged import HISTORY, no_history
from kgalign.data.progress import log
from kgalign.data.source import Source
from kgalign.store import files
from kgalign.store.run import runs_folder


def history_path(source: Source) -> Path:
    return runs_folder(source) / "merged-ids.parquet"


def load_history(source: Source) -> pd.DataFrame:
    """Return the columns HISTORY as the last merge in this home left them."""
    path = history_path(source)
    if not path.exists():
        return no_history()
    try:
        return pd.DataFrame(parquet.read_table(path, columns=HISTORY).to_pydict(), dtype=object)
    except (pa.ArrowException, OSError) as error:
        raise KgalignError(f"{path} is damaged; restore it, or delete it to forget earlier merges' ids") from error


def save_history(source: Source, history: pd.DataFrame) -> None:
    """Store the history, or warn if the home is read-only."""
    path = history_path(source)
    try:
        files.make_private_folder(path.parent)
        with files.atomically(path, private=True) as draft:
            history[HISTORY].to_parquet(draft, index=False)
    except OSError as error:
        log.warning("A later merge may give other ids, as these cannot be kept in %s: %s", path, error.strerror)
