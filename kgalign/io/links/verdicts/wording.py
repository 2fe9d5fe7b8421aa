"""What the headings and the cells of a links table say about whether its rows are true."""

import re
from collections.abc import Iterable
from enum import Enum

import pandas as pd

from kgalign.io.tables.table import words

# A cell can say one of these of its row. All but the first and the last are also the reasons that a user is given.
YES = "yes"
NO = "rejected"
NOT_EXACT = "with another relation than sameness"
FLAGGED = "marked for review"
PREDICTED = "predicted"
OPEN = "undecided"
UNSTATED = ""


class Role(Enum):
    """What a column says of its rows, by its heading."""

    VERDICT = "verdict"  # A yes makes the row certain.
    STATUS = "status"  # It may hold verdicts, or something unrelated.
    PREDICTION = "prediction"  # A tool's no rejects the row, and its yes leaves the row to its score.
    CONTRARY = "contrary"  # A yes rejects the row.
    FLAG = "flag"  # A yes puts the row in doubt.
    RELATION = "relation"
    SCORE = "score"
    DISTANCE = "distance"  # The lower the number, the likelier the link.


def _listed(text: str) -> list[str]:
    return [entry.strip() for entry in text.split(",")]


# The first of these that a table has is its score, as a person's outranks a tool's.
_SCORES = _listed(
    "clerical, confidence, conf, certainty, probability, prob, proba, score, similarity, measure, sim, jaro, jaccard, "
    "fuzz, konfidenz, confiance"
)
# A heading has the first role whose words it uses.
_ROLES = {
    Role.DISTANCE: _listed("distance, dist, levenshtein, hamming, dissimilarity, rank"),
    Role.SCORE: _SCORES,
    Role.FLAG: _listed("needs, unsure, uncertain, doubtful, ambiguous, pending"),
    Role.CONTRARY: _listed("rejected, reject, different, distinct, wrong, incorrect, mismatch, nonmatch, invalid"),
    Role.PREDICTION: _listed("predicted, prediction, pred"),
    Role.RELATION: _listed("predicate, relation, relationship"),
    Role.STATUS: _listed("status, label, result, review, outcome, type"),
    Role.VERDICT: _listed(
        "decision, verdict, match, matched, matches, same, correct, gold, truth, duplicate, accepted, accept, "
        "approved, confirmed, verified, valid, ok, judgement, judgment, treffer, geprüft, korrekt, entscheidung"
    ),
}
# These words leave a heading's role as it is. Any other, as in `same_city`, may make it speak of something else.
_QUALIFIERS = _listed(
    "is, a, as, the, human, manual, expert, reviewer, annotator, final, overall, total, true, ground, model, entity, "
    "record, person, pair, link, mapping, matching, flag, winkler, ratio, cosine, fuzzy, token, sort, set, edit"
)
_NEGATIONS = {"not", "non", "no", "false"}
_KNOWN_WORDS = {word for listed in _ROLES.values() for word in listed}
_HINTS = _KNOWN_WORDS - {"status", "type", "rank", *_ROLES[Role.RELATION]}
LOG_ODDS = "match weight"  # This is Splink's score, whose logarithm is to the base 2.
MODIFIER = "predicate modifier"  # SSSOM denies a mapping with a Not in this column.

_TRUE = _listed("1, 1.0, true, t, yes, y, x, ja, oui, sí, si, да, ✓, ✔, wahr, vrai")
_FALSE = _listed("0, 0.0, -1, false, f, no, n, nein, non, нет, ✗, falsch, faux")
_ACCEPTING = _listed(
    "accept, accepted, known, match, matched, same, correct, confirmed, approved, ok, positive, duplicate, verified, "
    "exact, valid, good"
)
_REJECTING = _listed(
    "reject, rejected, no match, non match, nonmatch, not a match, not matched, unmatched, different, distinct, "
    "negative, wrong, incorrect, mismatch, invalid, bad, false positive, declined, denied"
)
_UNDECIDED = _listed(
    "unsure, maybe, skip, skipped, pending, uncertain, possible, ?, candidate, proposed, suggested, draft, open, todo, "
    "review, to review, needs review, unreviewed, unverified, unconfirmed, fuzzy, low, inactive, deleted, deprecated"
)
_VERDICTS = dict.fromkeys([*_TRUE, *_ACCEPTING], YES) | dict.fromkeys([*_FALSE, *_REJECTING], NO)
_VERDICTS |= dict.fromkeys(_UNDECIDED, OPEN) | {PREDICTED: PREDICTED, "active": UNSTATED}

_SAMENESS = _listed(
    "sameas, exactmatch, equivalentclass, equivalentproperty, =, equivalent, equal, equals, identical, exact, same"
)
_LOOSER = _listed("closematch, broadmatch, narrowmatch, relatedmatch, subclassof, subpropertyof, <, >")
_RELATIONS = dict.fromkeys(_SAMENESS, UNSTATED) | dict.fromkeys(_LOOSER, NOT_EXACT) | {"differentfrom": NO}


def role_of(heading: str) -> Role | None:
    """Return the role that a heading's words give its column, or None if they leave it open."""
    said = words(heading).split()
    if words(heading) == LOG_ODDS:
        return Role.SCORE
    if words(heading) == MODIFIER:
        return Role.CONTRARY
    is_negated = len(said) > 1 and not _NEGATIONS.isdisjoint(said[:-1])
    telling = set(said) - set(_QUALIFIERS) - (_NEGATIONS if is_negated else set())
    if not telling <= _KNOWN_WORDS or said == ["type"]:
        return None
    role = next((role for role, listed in _ROLES.items() if telling.intersection(listed)), None)
    if role is Role.SCORE and telling.intersection(_ROLES[Role.CONTRARY] + _ROLES[Role.FLAG]):
        return Role.DISTANCE
    if is_negated:
        return Role.CONTRARY if role is Role.VERDICT else None
    return role


def hints_at_verdict(heading: str) -> bool:
    """Say whether any of a heading's words is one that a verdict or a score is called by."""
    return not _HINTS.isdisjoint(words(heading).split())


def best_scores(headings: Iterable[str]) -> list[str]:
    """Return those headings of scores that say most directly how sure a row is. Usually that is one."""

    def rank(heading: str) -> int:
        said = words(heading).split()
        return next((place for place, word in enumerate(_SCORES) if word in said), _SCORES.index("score"))

    scores = [heading for heading in headings if role_of(heading) is Role.SCORE]
    best = min(map(rank, scores), default=0)
    return [heading for heading in scores if rank(heading) == best]


def numbers_in(cells: pd.Series) -> pd.Series:
    """Return the cells as numbers, with either decimal mark or as percentages, and NaN for any other."""
    numbers = pd.to_numeric(cells.str.replace(",", ".").str.rstrip("% "), errors="coerce").astype(float)
    return numbers.mask(cells.str.endswith("%"), numbers / 100)


def verdicts_in(cells: pd.Series) -> pd.Series:
    """Return the verdict that each cell spells, and NaN where it spells none."""
    return cells.str.casefold().str.replace(r"(?<=\w)[_-]", " ", regex=True).map(_VERDICTS).astype("str")


def relations_in(cells: pd.Series) -> pd.Series:
    """Return what each cell's mapping relation says of its row, and NaN where it names none."""
    meanings = {cell: _RELATIONS.get(re.sub(r".*[:/#]|[\s_-]", "", cell.casefold())) for cell in cells.unique()}
    return cells.map(meanings).astype("str")


def is_true(cells: pd.Series) -> pd.Series:
    return cells.str.casefold().isin(_TRUE)


def is_false(cells: pd.Series) -> pd.Series:
    return cells.str.casefold().isin(_FALSE)
