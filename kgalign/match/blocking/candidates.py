"""A round's candidate pairs, out of all that is proposed."""

from collections.abc import Iterable

import numpy as np

from kgalign.data.arrays import concatenate_pairs, nonzeros, unique_pairs
from kgalign.data.dataset import Rows
from kgalign.data.parameters.matching import BlockingParameters
from kgalign.match.matches import Context, Matches
from kgalign.match.pairs import Pairs

Proposal = tuple[Rows, Rows]
"""The two rows of each of some pairs, in any order and with any repeats."""


def candidate_pairs(proposals: Iterable[Proposal], context: Context) -> Pairs:
    """Return each proposed pair once, with its lower row first, unless the resolver rules it out."""
    x, y = unique_pairs(*concatenate_pairs(proposals))
    return Pairs(x, y, context.resolver.graphs).where(context.resolver.allows(x, y))


def unsettled(proposals: Iterable[Proposal], context: Context, parameters: BlockingParameters) -> Proposal:
    """Return the proposed pairs, less those in which both rows are all but sure of a partner already."""
    x, y = concatenate_pairs(proposals)
    graphs = context.resolver.graphs
    is_settled = context.resolver.saturation(context.links) > parameters.settled_probability
    kept = ~(is_settled[x, graphs[y]] & is_settled[y, graphs[x]])
    return x[kept], y[kept]


def still_possible(matches: Matches, parameters: BlockingParameters) -> Proposal:
    """Return the last round's pairs that were not found too improbable."""
    kept = matches.unchecked > parameters.kept_probability
    return matches.x[kept], matches.y[kept]


def runners_up(matches: Matches) -> Proposal:
    """Return each row with its second best candidate in each graph, which an explanation shows."""
    rows, graphs = np.nonzero(matches.runners_up >= 0)
    return rows, matches.runners_up[rows, graphs]


def linked_to_one_row(context: Context, parameters: BlockingParameters) -> Proposal:
    """Return the pairs whose rows are both linked to one row of a third graph."""
    x, y, _ = nonzeros(context.links @ context.links > parameters.transitive_probability)
    return x, y
