"""The best answers for some records, from all graphs."""

import numpy as np
import pandas as pd

from kgalign.compute.hardware import repeatable
from kgalign.data.arrays import group_maxima, group_ranks, pair_codes
from kgalign.data.clusters import member_matrix
from kgalign.match.later_candidates import CandidateSearch
from kgalign.match.lookups.across import answers_across
from kgalign.match.lookups.answers import Answers, AskedRecords
from kgalign.match.lookups.inside import answers_inside
from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.match.resolver.run_links import RunLinks
from kgalign.match.saved import RunMatcher
from kgalign.store.run import Run
from kgalign.text.encoder import Encoder, keeping_encoders


class Lookup:
    """It answers for one run. It keeps any text model in memory once it has needed it."""

    def __init__(self, run: Run) -> None:
        self.matcher = RunMatcher(run)
        links = RunLinks.of(run, "entity")
        self.clusters = links.paths.labels
        """Each entity's cluster across all graphs."""
        self._representatives = links.representatives
        self._members = member_matrix(links.representatives)
        self._encoders: dict[str, Encoder] = {}

    def answers(self, records: AskedRecords, top: int) -> Answers:
        """Return up to `top` answers for each record, in the order of the records and with the best first.

        The answers in one cluster stand together, and there the other graphs come before the records' own.
        """
        matcher = self.matcher
        with repeatable(matcher.device), keeping_encoders(self._encoders):
            search = CandidateSearch(matcher, records.graph, records.tables)
            parts = [answers_inside(matcher, records, search.inside(), self._representatives, self._members)]
            if len(matcher.graph_names) > 1:
                parts.append(answers_across(matcher, records, search.across(), self._representatives, self._members))
        found = Answers.joined(*parts)
        groups, _ = pd.factorize(pair_codes(found.records, self.clusters[found.rows]))
        best_in_cluster = group_maxima(groups, found.confidences, len(groups))[groups]
        is_own = matcher.graphs[found.rows] == records.graph
        is_link = found.confidences >= LINK_THRESHOLD
        keys = (
            found.rows,
            -found.confidences,
            is_own,
            ~is_link,
            self.clusters[found.rows],
            -best_in_cluster,
            found.records,
        )
        order = np.lexsort(keys)
        return found.where(order[group_ranks(found.records[order], np.zeros(len(order))) < top])
