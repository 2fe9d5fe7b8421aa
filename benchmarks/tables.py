"""Tasks of two tables with known answers, with as much overlap as is wanted.

    python -m benchmarks.tables TASK_FOLDER NEW_FOLDER [OVERLAP]

A task has `left.csv`, `right.csv` and `truth.tsv`. One with `records.csv` and `clusters.tsv` is split into two tables,
with one record of each cluster on each side. Any file may be gzipped.
"""

import sys
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from kgalign.data.clusters import connected_clusters

SIDES = ("left", "right")


class Task(NamedTuple):
    tables: dict[str, pd.DataFrame]
    """The two tables, indexed by id."""
    truth: pd.DataFrame
    """The ids of the true links, in the columns `left` and `right`."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not any(folder.glob("records.csv*")):
            tables = {side: _read(folder, f"{side}.csv", index_col=0) for side in SIDES}
            return cls(tables, _read(folder, "truth.tsv").set_axis(SIDES, axis=1))
        records = _read(folder, "records.csv", index_col=0).rename(index=str)
        members = _read(folder, "clusters.tsv").set_axis(["id", "cluster"], axis=1).sample(frac=1, random_state=0)
        members["place"] = members.groupby("cluster").cumcount()
        ids = members[members["place"] < 2].pivot(index="cluster", columns="place", values="id").set_axis(SIDES, axis=1)
        return cls({side: records.loc[ids[side].dropna()] for side in SIDES}, ids.dropna())

    def thinned(self, overlap: float, seed: int = 0) -> "Task":
        """Keep this share of the links. Each of the others loses one of its rows."""
        rng = np.random.default_rng(seed)
        is_kept = rng.random(len(self.truth)) < overlap
        losing = rng.choice(SIDES, len(self.truth))
        tables = {side: self.tables[side].drop(self.truth[side][~is_kept & (losing == side)]) for side in SIDES}
        return Task(tables, self.truth[is_kept])

    def write(self, folder: Path) -> dict[str, Path]:
        """Write the task into a folder, and return the file of each table."""
        folder.mkdir(parents=True, exist_ok=True)
        self.truth.to_csv(folder / "truth.tsv", sep="\t", index=False)
        files = {side: folder / f"{side}.csv" for side in SIDES}
        for side, file in files.items():
            self.tables[side].to_csv(file, index_label="id")
        return files

    @property
    def links(self) -> set[tuple[str, str]]:
        return set(self.truth.itertuples(index=False, name=None))


def read_records(folder: Path) -> tuple[dict[str, pd.DataFrame], pd.Series]:
    """Return a task's one or two tables as they are, and the true cluster of each row by GRAPH:ID."""
    if any(folder.glob("records.csv*")):
        clusters = _read(folder, "clusters.tsv", index_col=0).iloc[:, 0]
        return {"records": _read(folder, "records.csv", index_col=0)}, clusters.rename(index="records:{}".format)
    task = Task.read(folder)
    rows = pd.Index([f"{side}:{key}" for side in SIDES for key in task.tables[side].index])
    links = np.column_stack([rows.get_indexer(f"{side}:" + task.truth[side]) for side in SIDES])
    return task.tables, pd.Series(connected_clusters(len(rows), links), rows)


def _read(folder: Path, name: str, index_col: int | None = None) -> pd.DataFrame:
    separator = "\t" if name.endswith(".tsv") else ","
    return pd.read_csv(
        next(folder.glob(f"{name}*")), sep=separator, dtype=str, keep_default_na=False, index_col=index_col
    )


if __name__ == "__main__":
    Task.read(Path(sys.argv[1])).thinned(float(sys.argv[3]) if len(sys.argv) > 3 else 1).write(Path(sys.argv[2]))
