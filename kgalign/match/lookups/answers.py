"""The candidates of records that are looked up, with their confidences and evidence."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from kgalign.data.arrays import NO_ROWS, Mask, Reals, group_maxima, group_sums
from kgalign.data.clusters import merged_facts
from kgalign.data.dataset import Rows, TrainingGraph
from kgalign.match.entities import Entities
from kgalign.match.lookalikes.aspects import Observations
from kgalign.match.lookalikes.model import MAX_LOG_ODDS, Lookalikes
from kgalign.match.lookalikes.reasons import MIN_EXPLAINED_LOOKALIKE, reasons
from kgalign.match.pairs import Pairs
from kgalign.match.resolver import MAX_PREDICTED_CONFIDENCE

MIN_CONFIDENCE = 0.01  # A less probable candidate is no answer.
MAX_LOOKUP_LOG_ODDS = 200


class AskedRecords(NamedTuple):
    """Some records of one graph."""

    graph: int
    tables: TrainingGraph
    """They have no facts, and are as the matcher sees them."""
    facts: Rows
    """A record's position, and the run's rows of a relation and an object, shape (facts, 3)."""


class Answers(NamedTuple):
    """Each row is one record with one of the run's entities."""

    records: Rows
    rows: Rows
    confidences: Reals
    weights: list[dict[str, float]]
    """The log-odds that each kind of evidence gives."""
    reasons: list[str]
    """Why the two may be look-alikes, or an empty text."""

    @classmethod
    def joined(cls, *parts: "Answers") -> "Answers":
        return cls(
            np.concatenate([NO_ROWS, *(part.records for part in parts)]),
            np.concatenate([NO_ROWS, *(part.rows for part in parts)]),
            np.concatenate([np.empty(0), *(part.confidences for part in parts)]),
            [weights for part in parts for weights in part.weights],
            [reason for part in parts for reason in part.reasons],
        )

    def where(self, kept: Rows) -> "Answers":
        weights = [self.weights[position] for position in kept]
        texts = [self.reasons[position] for position in kept]
        return Answers(self.records[kept], self.rows[kept], self.confidences[kept], weights, texts)


def with_records(tables: TrainingGraph, records: AskedRecords, place: int, rows: Rows) -> tuple[TrainingGraph, Rows]:
    """Put the records among the entities of the run's `rows`, before the position `place`.

    Return the tables, and the position that each of those entities has in them.
    """
    size, count = len(rows), len(records.tables.entities)
    positions = np.arange(size) + count * (np.arange(size) >= place)
    new = records.tables.entities.assign(canon=size + np.arange(count))
    values = [
        tables.attributes.assign(entity=positions[tables.attributes["entity"].to_numpy()]),
        records.tables.attributes.assign(entity=place + records.tables.attributes["entity"].to_numpy()),
    ]
    subjects, relations, objects = records.facts.T
    new_facts = np.column_stack([place + subjects, relations, positions[rows.searchsorted(objects)]])
    joined = replace(
        tables,
        entities=pd.concat([tables.entities[:place], new, tables.entities[place:]], ignore_index=True),
        facts=np.r_[merged_facts(tables.facts, positions, np.arange(len(tables.relations))), new_facts],
        attributes=pd.concat(values, ignore_index=True),
        rejected=positions[tables.rejected],
    )
    return joined, positions


def confidences(entities: Entities, pairs: Pairs, questions: Rows, log_odds: Reals, checks: Reals) -> Reals:
    """Return the probability that each pair is the answer to its question. The rest is that of no match.

    `checks` are the log-odds against being look-alikes, which are no rivals. The user's rules overrule both.
    """
    if constraints := entities.constraints:
        differ = constraints.differ(pairs.x, pairs.y)
        has_key: Mask = constraints.share_key(pairs.x, pairs.y) & ~differ
        log_odds = np.select([differ, has_key], [-np.inf, MAX_LOOKUP_LOG_ODDS + log_odds.clip(0)], log_odds)
        checks = np.where(has_key, MAX_LOG_ODDS, checks)
    log_odds = np.where(checks > 0, log_odds, np.minimum(log_odds, MAX_LOG_ODDS))
    size = int(questions.max(initial=0)) + 1
    highest = group_maxima(questions, log_odds, size)[questions]
    odds = np.exp(log_odds - highest)
    rivals = group_sums(questions, odds * (checks > 0), size)[questions] - odds * (checks > 0)
    shares = odds / (np.exp(-highest) + odds + rivals).clip(1e-300)
    found = shares * expit(checks)
    return np.asarray(
        (found / group_sums(questions, found, size).clip(1)[questions]).clip(max=MAX_PREDICTED_CONFIDENCE)
    )


def lookalike_reasons(
    lookalikes: Lookalikes, observe: Callable[[Pairs], Observations], pairs: Pairs, checks: Reals
) -> list[str]:
    """Return why each pair may be look-alikes, if the log-odds of its check leave any doubt."""
    is_doubted = expit(-checks) >= MIN_EXPLAINED_LOOKALIKE
    texts = np.full(len(pairs), "", object)
    if is_doubted.any():
        doubted = pairs.where(is_doubted)
        texts[is_doubted] = reasons(lookalikes, doubted, observe(doubted))
    return list(texts)
