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
        self._names = run.entities["name"]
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
        found = self._with_namesakes_level(Answers.joined(*parts), records)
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

    def _with_namesakes_level(self, found: Answers, records: AskedRecords) -> Answers:
        """Share the confidence equally among a graph's entities of one name, if the record is nothing but a name."""
        described = np.r_[records.tables.attributes["entity"].to_numpy(), records.facts[:, 0]]
        bare = np.flatnonzero(~np.isin(found.records, described))
        if len(bare) < 2:
            return found
        rows = found.rows[bare]
        namesakes = [found.records[bare], self.matcher.graphs[rows], self._names.take(rows).str.casefold().to_numpy()]
        confidences = found.confidences.copy()
        confidences[bare] = pd.Series(confidences[bare]).groupby(namesakes).transform("mean")
        return found._replace(confidences=confidences)
