"""The search for the duplicates in one graph."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit

from kgalign.data.arrays import Mask, Reals, concatenate_pairs, even_sample, nonzeros, same_cluster_matrix, unique_pairs
from kgalign.data.clusters import extended_clusters, first_members
from kgalign.data.dataset import Rows
from kgalign.match.duplicates.agglomeration import Merges, agglomerate, probabilities_among_rivals
from kgalign.match.duplicates.candidates import searchable
from kgalign.match.duplicates.evidence import GraphEvidence
from kgalign.match.duplicates.model import PairModel
from kgalign.match.duplicates.scoring import SetScorer, SetScores
from kgalign.match.entities import Entities
from kgalign.match.pairs import Pairs
from kgalign.match.resolver import MAX_PREDICTED_CONFIDENCE, Clustering
from kgalign.match.resolver.one_to_one import MAX_UNLINKED_CONFIDENCE

MAX_PAIRED_MEMBERS = 100  # The model is fitted to the pairs among this many members of a provisional cluster.
PRUNING_MARGIN = 4  # A candidate whose log-odds fall short by more than this is not compared again in later passes.
NEARLY_MERGED = -1  # A pair with these log-odds in the first pass may merge under fitted rates.


class GraphDuplicates(NamedTuple):
    """The merges that the search has made, and the pairs of clusters that it has left in doubt."""

    model: PairModel
    scores: SetScores
    confidences: Reals

    def pairs(self, rows: Rows) -> pd.DataFrame:
        """Return `x`, `y` and `confidence`, given the row that each of the graph's entities has among all."""
        return pd.DataFrame({"x": rows[self.scores.x], "y": rows[self.scores.y], "confidence": self.confidences})


def search(entities: Entities, has_known_partner: Mask) -> GraphDuplicates | None:
    """Find the duplicates among the entities of one graph. No two merge that each have a known partner elsewhere.

    Frequencies are misleading until the duplicates are known. So a first pass clusters by assumed rates, and each
    later one fits the model to the clusters of the last. Return None if there is nothing to compare.
    """
    parameters = entities.parameters.duplicates
    evidence = GraphEvidence(entities)
    earlier = allowed_pairs(searchable(entities, *entities.graph.earlier_duplicates.T), entities, has_known_partner)
    proposals = [(pairs.x, pairs.y) for pairs in (evidence.candidates, earlier)]
    candidates = Pairs(*unique_pairs(*concatenate_pairs(proposals)), entities.graphs)
    candidates = allowed_pairs(candidates, entities, has_known_partner)
    copied = np.column_stack([evidence.copies, np.arange(len(entities))])
    provisional = np.r_[copied, np.column_stack([earlier.x, earlier.y])]
    clusters = extended_clusters(first_members(entities.resolver.known), provisional)
    for number in range(parameters.passes):
        vector = evidence.comparisons(clusters, counts_namesakes=number > 0, has_candidates=True)
        if not vector.comparisons:
            return None
        if number == 0:
            model = PairModel.assumed(vector)
        else:
            model = PairModel.fit(vector, *_fitted_pairs(candidates, clusters, entities))
        scorer = SetScorer(model)
        log_odds = scorer.pair_log_odds(candidates.x, candidates.y)
        near = candidates.where(log_odds > parameters.min_log_odds)
        candidates = candidates.where(log_odds > parameters.min_log_odds - PRUNING_MARGIN)
        merges = agglomerate(starting_clustering(entities, entities.resolver.known, has_known_partner), near, scorer)
        if _has_settled(merges, clusters, number, parameters.min_change):
            break
        clusters = merges.labels
    return with_confidences(merges, near, scorer)


def with_confidences(merges: Merges, candidates: Pairs, scorer: SetScorer) -> GraphDuplicates:
    """Return the merges that were made among these candidates, and the pairs that are left in doubt."""
    parameters = scorer.model.vector.entities.parameters.duplicates
    doubtful = merges.unmerged.where(merges.unmerged.log_odds > logit(parameters.lookalikes.min_probability))
    confidences = np.r_[
        probabilities_among_rivals(merges, candidates, scorer).clip(max=MAX_PREDICTED_CONFIDENCE),
        doubtful.probabilities.clip(max=MAX_UNLINKED_CONFIDENCE),
    ]
    return GraphDuplicates(scorer.model, SetScores.concatenated([merges.scores, doubtful]), confidences)


def _has_settled(merges: Merges, earlier_clusters: Rows, number: int, min_change: float) -> bool:
    """Return whether a further pass would see much the same clusters as this one has."""
    if number == 0:
        return not len(merges.scores.x) and not (merges.unmerged.log_odds > NEARLY_MERGED).any()
    change = abs(len(np.unique(merges.labels)) - len(np.unique(earlier_clusters)))
    return bool(change <= min_change * len(merges.scores.x))


def allowed_pairs(pairs: Pairs, entities: Entities, has_known_partner: Mask) -> Pairs:
    """Return the pairs that no rejection or rule keeps apart, and in which at most one has a known partner."""
    is_refused = entities.resolver.rejects(pairs.x, pairs.y) | (has_known_partner[pairs.x] & has_known_partner[pairs.y])
    if entities.constraints:
        is_refused |= entities.constraints.differ(pairs.x, pairs.y)
    return pairs.where(~is_refused)


def starting_clustering(entities: Entities, clusters: Rows, has_known_partner: Mask) -> Clustering:
    """Return these clusters, such that no chain of links can join two rows with known partners."""
    # A Clustering joins no two rows of one graph. So those rows pass for one graph, and each other cluster for its own.
    resolver = entities.resolver
    labels = first_members(clusters)
    graphs = np.where(has_known_partner, -1, labels)
    return Clustering(graphs.tolist(), labels.tolist(), resolver.rejected, resolver.constraints)


def _fitted_pairs(candidates: Pairs, clusters: Rows, entities: Entities) -> tuple[Pairs, float]:
    """Return a sample of the candidates and of the pairs inside the clusters, and how many pairs each stands for."""
    is_paired = pd.Series(clusters).groupby(clusters).cumcount().to_numpy() < MAX_PAIRED_MEMBERS
    labels = np.where(is_paired, clusters, len(clusters) + np.arange(len(clusters)))
    inside = nonzeros(same_cluster_matrix(labels))[:2]
    pairs = Pairs(*unique_pairs(*concatenate_pairs([(candidates.x, candidates.y), inside])), entities.graphs)
    sample = even_sample(len(pairs), entities.parameters.duplicates.max_pairs)
    return pairs.where(sample), len(pairs) / max(len(sample), 1)
