"""What changed between two runs: the links gained and lost, and the clusters that joined or split, with reasons."""

import numpy as np
import pandas as pd

from kgalign.data.diff import GAINED, LOST, Diff
from kgalign.results.diff.clusters import changed_clusters
from kgalign.results.diff.reasons import with_reasons
from kgalign.results.diff.sides import Sides
from kgalign.reviews.decisions import PAIR, evaluate_decisions
from kgalign.reviews.link_table import named_links
from kgalign.reviews.reviewed_run import apply_decisions
from kgalign.store.run import Run

__all__ = ["Diff", "compare"]

LINK_COLUMNS = ["change", *PAIR, "confidence_before", "confidence_after", "reason"]


def compare(old: Run, new: Run, decisions: pd.DataFrame, as_saved: bool = False) -> Diff:
    """Compare the `old` run as it is with the `new` one under the decisions, or with that too `as_saved`.

    The runs may be of different data, and an entity that only one has counts as added or deleted. So two runs that are
    cut down must be cut to the same ids. Changed values are named only if both runs have their `attributes` loaded.
    """
    decided = evaluate_decisions(decisions, new.entities)
    sides = Sides.of(old, new if as_saved else apply_decisions(new, decided))
    gained = sides.new.links_missing_in(sides.old).assign(change=GAINED)
    lost = sides.old.links_missing_in(sides.new).assign(change=LOST)
    links = pd.concat([gained, lost], ignore_index=True)
    x, y = links["start"].to_numpy(), links["end"].to_numpy()
    is_gained = (links["change"] == GAINED).to_numpy()
    links["confidence_before"] = np.where(is_gained, sides.old.confidences(x, y), links["confidence"])
    links["confidence_after"] = np.where(is_gained, links["confidence"], sides.new.confidences(x, y))
    links = with_reasons(links, sides, decided.decisions)

    named = named_links(sides.entities, links, sorted(sides.entities["graph"].unique()))
    named = named.sort_values("change", kind="stable", ignore_index=True)
    return Diff(old.manifest.id, new.manifest.id, named[LINK_COLUMNS], changed_clusters(sides, links))
