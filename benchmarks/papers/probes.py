"""What the papers measure on a trained run, and `evaluate` does not."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn.functional import normalize

from kgalign.compute.graph import CPU, KnowledgeGraph
from kgalign.compute.search import nearest
from kgalign.data.dataset import HeldOut, TrainingGraph, graph_numbers, rows_by_id
from kgalign.data.results import Figures
from kgalign.io.corpora.words import read_lexicon
from kgalign.papers.alignkgc import beliefs
from kgalign.papers.alignkgc import soft_overlap as soft
from kgalign.store.run import Run

SAMPLE_PAIRS = 300  # The Hungarian algorithm runs on this many pairs of relations.
MAX_FACTS = 1500  # Larger relations are left out of that sample.


@dataclass(frozen=True)
class Trial:
    run: Run
    graph: TrainingGraph
    held_out: HeldOut
    data: Path

    def entity_tensor(self, name: str) -> Tensor:
        """Return one of the run's tensors of entities, in the dataset's order."""
        return torch.from_numpy(self.run.tensors[name][rows_by_id(self.run.entities, self.graph.entities)])


def names_alone(trial: Trial) -> Figures:
    """Return the entity H@1 of the nearest name, which is the column "Text" of Table 3."""
    vectors = trial.entity_tensor("entity_profiles")[:, trial.run.tensors["entity_vectors"].shape[1] :].float()
    graphs = torch.tensor(graph_numbers(trial.graph.entities, trial.graph.entities))
    names = trial.graph.entities["name"].to_numpy()
    links = torch.tensor(trial.held_out.links)
    row, answer = torch.cat([links, links.flip(1)]).T
    right = torch.zeros(len(row), dtype=torch.bool)
    for graph in graphs[answer].unique():
        own = graphs[answer] == graph
        candidates = (graphs == graph).nonzero()[:, 0]
        best = nearest(vectors[row[own]], vectors[candidates], 1, trial.run.manifest.settings.search)
        right[own] = candidates[best.rows[:, 0]] == answer[own]
    hits = 100 * right.numpy()
    return {"all": hits.mean(), "names differ": hits[names[row.numpy()] != names[answer.numpy()]].mean()}


def silver_coverage(trial: Trial) -> Figures:
    """Return the share of the true relation links that each overlap pulls together, also weighted by their facts."""
    known = KnowledgeGraph.of(trial.graph)
    hard = beliefs.hard_beliefs(trial.graph.overlaps, "equivalence", CPU)
    soft_found, _ = soft.soft_beliefs(trial.entity_tensor("entity_vectors"), known, hard, trial.run.manifest.settings)
    sizes = torch.bincount(known.facts[:, 1], minlength=known.relation_count)
    true = torch.tensor(trial.held_out.relation_links).sort(1).values
    true = true[sizes[true].all(1)]
    weights = sizes[true].amin(1)
    figures = {}
    for name, found in (("hard", hard), ("soft", soft_found)):
        silver = beliefs.best_partners(found, known.relation_graphs).pairs.sort(1).values
        covered = torch.isin(true[:, 0] * len(sizes) + true[:, 1], silver[:, 0] * len(sizes) + silver[:, 1])
        shares = covered.float().mean(), weights[covered].sum() / weights.sum()
        figures[name] = {"links": 100 * float(shares[0]), "facts": 100 * float(shares[1])}
    return figures


def matchings(trial: Trial) -> Figures:
    """Return Figure 5: eq. 14 for some silver pairs, under the optimal matching, mutual best, and our shortlist."""
    known = KnowledgeGraph.of(trial.graph)
    vectors = normalize(trial.entity_tensor("entity_vectors"))
    hard = beliefs.hard_beliefs(trial.graph.overlaps, "equivalence", CPU)
    found, (w, c) = soft.soft_beliefs(vectors, known, hard, trial.run.manifest.settings)
    sizes = torch.bincount(known.facts[:, 1], minlength=known.relation_count)
    silver = beliefs.best_partners(found, known.relation_graphs)
    silver = silver.where(sizes[silver.pairs].amax(1) <= MAX_FACTS)
    sums: dict[str, list[float]] = defaultdict(list)
    for number in np.random.default_rng(0).permutation(len(silver.pairs))[:SAMPLE_PAIRS]:
        left, right = (known.facts[known.facts[:, 1] == relation] for relation in silver.pairs[number])
        subjects, objects = (vectors[left[:, end]] @ vectors[right[:, end]].T for end in (0, 2))
        # The authors' code gates the cosine of the concatenated subject and object, at 100 · cos − 90.
        logits = {"authors": 50 * (subjects + objects) - 90, "fitted": w * soft.similarity(subjects, objects) + c}
        for gate, scores in logits.items():
            values = scores.sigmoid().numpy()
            best = scores.argmax(1)
            mutual = (scores.argmax(0)[best] == torch.arange(len(left))).nonzero()[:, 0]
            sums[f"{gate} optimum"].append(float(values[linear_sum_assignment(values, maximize=True)].sum()))
            sums[f"{gate} mutual"].append(float(values[mutual.numpy(), best[mutual].numpy()].sum()))
        sums["fitted shortlist"].append(float(silver.strengths[number]) * max(len(left), len(right)))
    return {"w": w, "c": c, **sums}


def induced_lexicon(trial: Trial) -> Figures:
    """Count the test lexicon's French words that got a translation, and those that got a right one."""
    induced = trial.run.lexicon
    if induced is None:
        return {}
    test = read_lexicon(trial.data / "lexicons/fr-en.test.txt", ("word", "translation"), "utf-8").drop_duplicates()
    tested = induced[induced["word"].isin(test["word"])]
    return {"induced": len(induced), "tested": len(tested), "right": len(tested.merge(test))}


PROBES: dict[str, Callable[[Trial], Figures]] = {
    "names": names_alone,
    "silver": silver_coverage,
    "matching": matchings,
    "lexicon": induced_lexicon,
}
