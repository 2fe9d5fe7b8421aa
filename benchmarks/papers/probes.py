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

from kgalign.compute.graph import graph_numbers, tensors
from kgalign.compute.search import nearest
from kgalign.data.dataset import HeldOut, TrainingGraph
from kgalign.data.results import Figures
from kgalign.io.corpora.words import read_lexicon
from kgalign.papers.alignkgc import beliefs
from kgalign.papers.alignkgc import soft_overlap as soft
from kgalign.store.run import Run

CPU = torch.device("cpu")
SAMPLE, LARGEST = 300, 1500  # pairs of relations, and facts of one, for the Hungarian algorithm


@dataclass(frozen=True)
class Trial:
    run: Run
    graph: TrainingGraph
    held_out: HeldOut
    data: Path

    def by_key(self, name: str) -> Tensor:
        """One of the run's tensors of entities, in the dataset's order."""
        return torch.from_numpy(self.run.tensors[name][np.argsort(self.run.entities["key"].to_numpy())])


def names_alone(trial: Trial) -> Figures:
    """Entity H@1 of the nearest name: the column "Text" of Table 3."""
    vectors = trial.by_key("entity_profiles")[:, trial.run.tensors["entity_vectors"].shape[1] :].float()
    graphs, names = graph_numbers(trial.graph.entities, trial.graph.entities), trial.graph.entities["name"].to_numpy()
    links = torch.tensor(trial.held_out.links)
    row, answer = torch.cat([links, links.flip(1)]).T
    right = torch.zeros(len(row), dtype=torch.bool)
    for graph in graphs[answer].unique():
        own, candidates = graphs[answer] == graph, (graphs == graph).nonzero()[:, 0]
        right[own] = candidates[nearest(vectors[row[own]], vectors[candidates], 1).rows[:, 0]] == answer[own]
    hits = 100 * right.numpy()
    return {"all": hits.mean(), "names differ": hits[names[row.numpy()] != names[answer.numpy()]].mean()}


def silver_coverage(trial: Trial) -> Figures:
    """The share of the true relation links that the hard and the soft overlap pull together, and by their facts."""
    known, hard = tensors(trial.graph, CPU), beliefs.stored(trial.graph.overlaps, "equivalence", CPU)
    sizes = torch.bincount(known.facts[:, 1], minlength=len(known.relation_graph))
    true = torch.tensor(trial.held_out.relation_links).sort(1).values
    true = true[sizes[true].all(1)]
    weights, figures = sizes[true].amin(1), {}
    for name, found in (("hard", hard), ("soft", soft.soft_beliefs(trial.by_key("entity_vectors"), known, hard))):
        silver = beliefs.best_partners(found, known.relation_graph).pairs.sort(1).values
        covered = torch.isin(true[:, 0] * len(sizes) + true[:, 1], silver[:, 0] * len(sizes) + silver[:, 1])
        shares = covered.float().mean(), weights[covered].sum() / weights.sum()
        figures[name] = {"links": 100 * float(shares[0]), "facts": 100 * float(shares[1])}
    return figures


def matchings(trial: Trial) -> Figures:
    """Figure 5: eq. 14 for a sample of silver pairs, under the optimal matching, mutual best, and our shortlist."""
    known, vectors = tensors(trial.graph, CPU), normalize(trial.by_key("entity_vectors"))
    found, (w, c) = soft.gated_beliefs(vectors, known, beliefs.stored(trial.graph.overlaps, "equivalence", CPU))
    sizes = torch.bincount(known.facts[:, 1], minlength=len(known.relation_graph))
    silver = beliefs.best_partners(found, known.relation_graph)
    silver = silver.where(sizes[silver.pairs].amax(1) <= LARGEST)
    sums: dict[str, list[float]] = defaultdict(list)
    for number in np.random.default_rng(0).permutation(len(silver.pairs))[:SAMPLE]:
        left, right = (known.facts[known.facts[:, 1] == relation] for relation in silver.pairs[number])
        subjects, objects = (vectors[left[:, end]] @ vectors[right[:, end]].T for end in (0, 2))
        # The authors' code gates the cosine of the concatenated subject and object, at 100 · cos − 90.
        logits = {"authors": 50 * (subjects + objects) - 90, "fitted": w * soft.similarity(subjects, objects) + c}
        for gate, scores in logits.items():
            values, best = scores.sigmoid().numpy(), scores.argmax(1)
            mutual = (scores.argmax(0)[best] == torch.arange(len(left))).nonzero()[:, 0]
            sums[f"{gate} optimum"].append(float(values[linear_sum_assignment(values, maximize=True)].sum()))
            sums[f"{gate} mutual"].append(float(values[mutual.numpy(), best[mutual].numpy()].sum()))
        sums["fitted shortlist"].append(float(silver.strengths[number]) * max(len(left), len(right)))
    return {"w": w, "c": c, **sums}


def induced_lexicon(trial: Trial) -> Figures:
    """Of the test lexicon's French words that got a translation, how many got a right one."""
    if (induced := trial.run.lexicon) is None:
        return {}
    test = read_lexicon(trial.data / "lexicons/fr-en.test.txt", ("word", "translation"), "utf-8").drop_duplicates()
    judged = induced[induced["word"].isin(test["word"])]
    return {"induced": len(induced), "judged": len(judged), "right": len(judged.merge(test))}


PROBES: dict[str, Callable[[Trial], Figures]] = {
    "names": names_alone,
    "silver": silver_coverage,
    "matching": matchings,
    "lexicon": induced_lexicon,
}
