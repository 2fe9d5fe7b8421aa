"""Taking some entities out of a dataset, as if they were to arrive later."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from kgalign.data.arrays import Mask
from kgalign.data.changes import FACTS, NAMED, Changes
from kgalign.data.clusters import merged_facts
from kgalign.data.dataset import TrainingGraph
from kgalign.data.renumbering import Renumbering
from kgalign.reviews.decisions import evaluate_decisions
from kgalign.store.run import Run
from kgalign.training.updating import updated_run


def withhold(graph: TrainingGraph, is_withheld: Mask) -> tuple[TrainingGraph, Changes]:
    """Return the graph without these entities, and the update that adds them with their values and facts.

    None of them may have a known link. Then the relations' overlaps owe nothing to them, and stay as they are.
    """
    is_late_fact = is_withheld[graph.facts[:, 0]] | is_withheld[graph.facts[:, 2]]
    staying, late = (Renumbering.keeping(np.flatnonzero(own), len(own)) for own in (~is_withheld, is_withheld))
    rest = replace(
        graph,
        entities=graph.entities[~is_withheld].reset_index(drop=True),
        facts=merged_facts(graph.facts[~is_late_fact], staying.new_rows, np.arange(len(graph.relations))),
        attributes=staying.moved_table(graph.attributes, ["entity"]),
    )
    subjects, relations, objects = graph.facts[is_late_fact].T
    graphs, ids = graph.entities["graph"].array, graph.entities["id"].array
    facts = graphs.take(subjects), ids.take(subjects), graph.relations["id"].array.take(relations), ids.take(objects)
    return rest, Changes(
        entities=graph.entities.loc[is_withheld, list(NAMED)].reset_index(drop=True),
        attributes=late.moved_table(graph.attributes, ["entity"]),
        added_facts=pd.DataFrame(dict(zip(FACTS, facts, strict=True))),
    )


def updated(run: Run, changes: Changes) -> Run:
    """Return a run that has its matcher after an update, where nobody has decided anything."""
    return updated_run(run, changes, run.manifest.source, partial(evaluate_decisions, pd.DataFrame())).run
