"""What a run keeps of the search in one graph, for `explain` and for the end of `train`."""

import numpy as np
import pandas as pd
from scipy.special import expit

from kgalign.data.clusters import connected_clusters
from kgalign.data.dataset import Rows
from kgalign.data.results import Figures
from kgalign.match.duplicates.comparison import MISSING
from kgalign.match.duplicates.search import GraphDuplicates
from kgalign.match.lookalikes.reasons import MIN_EXPLAINED_LOOKALIKE, reasons_table
from kgalign.match.pairs import Pairs
from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.match.values.shown import heaviest_values


def tables(found: GraphDuplicates, rows: Rows) -> dict[str, pd.DataFrame]:
    """Return the pairs' lines for the tables "entity", "values" and "lookalikes", in the entities' `rows` among all."""
    scores, model = found.scores, found.model
    vector = model.vector
    labels = [own.label for own in vector.comparisons]
    by_label = pd.DataFrame(scores.weights.T).groupby(labels, sort=False).sum().T.round(2).astype(np.float32)

    weights = model.match_weights(scores.x, scores.y)
    weights_by_field = [(own.values, weights[:, vector.comparisons.index(own)]) for own in vector.of_values]
    evidence = {
        "entity": by_label.assign(x=scores.x, y=scores.y),
        "values": heaviest_values(scores.x, scores.y, weights_by_field),
    }
    if model.lookalikes:
        checks = expit(scores.checks)
        is_doubted = 1 - checks >= MIN_EXPLAINED_LOOKALIKE
        pairs = Pairs(scores.x, scores.y, vector.entities.graphs).where(is_doubted)
        is_set_aside = (scores.log_odds >= 0) & (scores.probabilities < LINK_THRESHOLD)
        observations = vector.observe(pairs)
        evidence["lookalikes"] = reasons_table(
            model.lookalikes, pairs, observations, checks[is_doubted], is_set_aside[is_doubted]
        )
    return {kind: table.assign(x=rows[table["x"]], y=rows[table["y"]]) for kind, table in evidence.items()}


def figures(found: GraphDuplicates) -> Figures:
    """Describe the clusters and the fields. The description holds none of the values."""
    model = found.model
    size = len(model.vector.entities)
    is_link = found.confidences >= LINK_THRESHOLD
    sizes = np.bincount(connected_clusters(size, np.column_stack([found.scores.x, found.scores.y])[is_link]))
    fields = []
    for own in model.vector.of_values:
        m = model.m[model.vector.comparisons.index(own)]
        levels = own.outcomes(found.scores.x[is_link], found.scores.y[is_link]).levels
        are_equal = levels[levels != MISSING] == len(m) - 1
        equal_share = are_equal.sum() / max(len(are_equal), 1)
        unrelated = own.u[:-1].argmax()
        fields.append(
            {
                "field": own.caption,
                "kind": own.values.kind,
                "equal_in_links": round(float(equal_share), 2),
                "if_equal": round(float(own.weight * (np.log(m[-1]) + own.values.typical_surprisal())), 1),
                "if_different": round(float(own.weight * np.log(m[unrelated] / own.u[unrelated])), 1),
            }
        )
    return {
        "entities": size,
        "links": int(is_link.sum()),
        "clusters": int((sizes > 1).sum()),
        "clustered": int(sizes[sizes > 1].sum()),
        "largest": int(sizes.max()),
        "fields": sorted(fields, key=lambda row: -row["if_equal"]),
    }
