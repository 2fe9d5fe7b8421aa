"""Compare thirty updates in a row, with changes, deletions and decisions among them, with one training at the end.

    python -m benchmarks.second_day.many_updates path/to/task [TEXT_MODEL]

The task is one of benchmarks.tables, of two tables or of one. A fifth of the last table comes in the updates. Rows are
also deleted, and some that began with another's values are corrected. Every third update follows two true decisions.
A merged graph follows all updates, and each id that it ever had must lead on unless all its rows were deleted.
"""

import sys
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex
from typing import Self

import numpy as np
import pandas as pd

import kgalign
from benchmarks.extracted.scoring import pairwise_figures
from benchmarks.tables import read_records

UPDATES = 30
SHARES = {"late": 0.2, "deleted": 0.03, "corrected": 0.03}
DECISIONS = 2
MERGED_IDS = "MATCH (n:KgaMerged {kga_dataset: $name}) RETURN n.id AS id, n.kga_sources AS sources, n.kga_now AS now"


@dataclass(frozen=True)
class History:
    """The last table as it is in the end, and the ids of the rows to which each kind of thing happens on the way."""

    table: pd.DataFrame
    ids: dict[str, np.ndarray]

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        ends = np.cumsum([round(share * len(table)) for share in SHARES.values()])
        parts = np.split(np.random.default_rng(0).permutation(table.index), ends)
        return cls(table, dict(zip(SHARES, parts, strict=False)))

    def at_first(self) -> pd.DataFrame:
        """Return the table without the late rows, and with each row that is to be corrected as the next such one."""
        first = self.table.drop(self.ids["late"])
        first.loc[self.ids["corrected"]] = self.table.loc[np.roll(self.ids["corrected"], 1)].to_numpy()
        return first.reset_index()

    def update(self, number: int) -> tuple[pd.DataFrame, list[str]]:
        """Return the rows that one update gives, and the ids that it deletes."""
        own = {kind: ids[number::UPDATES] for kind, ids in self.ids.items()}
        return self.table.loc[[*own["late"], *own["corrected"]]].reset_index(), list(own["deleted"])


def f1_of(name: str, truth: pd.Series) -> float:
    links = kgalign.links(name)
    x, y = (truth.index.get_indexer(links[f"{end}graph"] + ":" + links[f"{end}id"]) for end in ("", "other_"))
    return pairwise_figures(pd.factorize(truth)[0], x, y)["f1"]


def decide(name: str, truth: pd.Series, unsettled: set[str]) -> None:
    """Decide the first cases by the answers. The answers do not hold yet for rows that are still to be corrected."""
    with kgalign.review(name, by="benchmark") as review:
        cases = review.cases()
        pairs = zip(cases["graph"] + ":" + cases["id"], cases["other_graph"] + ":" + cases["other_id"], strict=True)
        for x, y in [pair for pair in pairs if unsettled.isdisjoint(pair)][:DECISIONS]:
            review.decide(x, y, "accept" if truth[x] == truth[y] else "reject")


def main(task: Path, settings: kgalign.Settings) -> None:
    tables, truth = read_records(task)
    graph = list(tables)[-1]
    history = History.of(tables[graph])
    deleted = {f"{graph}:{key}" for key in history.ids["deleted"]}
    name = f"benchmark-{token_hex(4)}"
    kgalign.ingest(
        name=name, graphs={own: table.reset_index() for own, table in tables.items()} | {graph: history.at_first()}
    )
    try:
        kgalign.train(name, settings)
        kgalign.writeback(name)
        kgalign.merge(name, to_neo4j=True, prefix="Benchmark_")
        sources_by_id: dict[str, list[str]] = {}
        for number in range(UPDATES):
            nodes = kgalign.query(MERGED_IDS, {"name": name}).dropna(subset="sources")
            sources_by_id |= dict(zip(nodes["id"], nodes["sources"], strict=True))
            if number % 3 == 0:
                decide(name, truth, {f"{graph}:{key}" for key in history.ids["corrected"]})
            rows, gone = history.update(number)
            kgalign.update(name, {graph: rows}, delete={graph: gone})
        successors = kgalign.query(MERGED_IDS, {"name": name}).set_index("id")["now"]
        lost = [key for key, own in sources_by_id.items() if not successors.get(key) and not deleted.issuperset(own)]
        final_truth = truth.drop(list(deleted))
        after_updates = f1_of(name, final_truth)

        # A replace voids the runs and keeps the decisions, so this training owes nothing else to the updates.
        final = tables | {graph: history.table.drop(history.ids["deleted"])}
        kgalign.ingest(name=name, graphs={own: table.reset_index() for own, table in final.items()}, replace=True)
        kgalign.train(name, settings)
        print(f"F1 after {UPDATES} updates {after_updates}, and after one training {f1_of(name, final_truth)}.")
        print(f"Of {len(sources_by_id):,} merged ids, {len(lost):,} were lost without a successor.")
    finally:
        kgalign.drop(name)
        kgalign.remove_merged(name)


if __name__ == "__main__":
    main(Path(sys.argv[1]), kgalign.Settings(text_model=sys.argv[2]) if len(sys.argv) > 2 else kgalign.Settings())
