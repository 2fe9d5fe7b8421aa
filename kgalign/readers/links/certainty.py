"""Which rows of a links file say, for certain, that two entities are the same."""

from pathlib import Path

import numpy as np
import pandas as pd

from kgalign.core.errors import InputError
from kgalign.readers.table import called, words

SURE = 0.9  # the confidence from which another tool's link counts as known
YES, NO, OPEN, PREDICTED, UNSTATED = "yes", "rejected", "undecided", "predicted", ""
UNSURE = f"with a confidence under {SURE}"

VERDICTS = (
    *("decision", "verdict", "label", "status", "match", "matched", "is match", "match status", "same", "is same"),
    *("correct", "is correct", "gold", "truth", "duplicate", "is duplicate", "accepted", "accept", "approved"),
    *("confirmed", "verified", "judgement", "judgment", "review", "result"),
)
CONTRARY_VERDICTS = ("rejected", "reject", "is rejected", "different", "distinct", "wrong", "incorrect")
CONFIDENCES = (
    *("clerical match score", "confidence", "probability", "match probability", "prob", "confidence score"),
    *("match score", "score", "similarity", "similarity score", "measure", "sim"),
)
_AFFIRMING = ("1", "1.0", "true", "t", "yes", "y", "x", "ja", "oui", "sí", "si", "да", "✓", "✔", "wahr", "vrai")
_DENYING = ("0", "0.0", "-1", "false", "f", "no", "n", "nein", "non", "нет", "✗", "falsch", "faux")
_ACCEPTING = ("accept", "accepted", "known", "match", "matched", "same", "correct", "confirmed", "approved", "ok")
_REJECTING = ("reject", "rejected", "no match", "non match", "nonmatch", "not a match", "different", "distinct")
_WORDS = dict.fromkeys([*_AFFIRMING, *_ACCEPTING, "positive", "duplicate", "verified", "exact"], YES)
_WORDS |= dict.fromkeys([*_DENYING, *_REJECTING, "negative", "wrong", "incorrect", "mismatch"], NO)
_WORDS |= dict.fromkeys(["unsure", "maybe", "skip", "skipped", "pending", "uncertain", "possible", "?"], OPEN)
_WORDS |= {PREDICTED: PREDICTED}


def is_verdict(heading: str) -> bool:
    return words(heading) in VERDICTS + CONTRARY_VERDICTS


def is_judgement(heading: str) -> bool:
    """Say whether a column is called like one that says how sure its row is."""
    return is_verdict(heading) or words(heading) in CONFIDENCES


def numbers_in(cells: pd.Series) -> pd.Series:
    """Return the cells as numbers, with either decimal mark or as percentages, and NaN for any other."""
    numbers = pd.to_numeric(cells.str.replace(",", ".").str.rstrip("% "), errors="coerce").astype(float)
    return numbers.mask(cells.str.endswith("%"), numbers / 100)


def verdicts(rows: pd.DataFrame) -> pd.Series:
    """Return what the columns such as `decision` and `label` say of each row. A no in any outweighs a yes."""
    said = [own for column in rows if is_verdict(column) and (own := _verdicts(rows[column], column)) is not None]
    order = (NO, YES, PREDICTED, OPEN)
    cases = [np.any([own == verdict for own in said], axis=0) & np.ones(len(rows), bool) for verdict in order]
    return pd.Series(np.select(cases, order, UNSTATED), rows.index, "str")


def with_judgement_named(rows: pd.DataFrame, extra: list[str]) -> pd.DataFrame:
    """Give a heading to the only `extra` column beside the ids, if its values are verdicts or confidences."""
    if len(extra) != 1 or is_judgement(extra[0]):
        return rows
    cells = rows[extra[0]]
    cells = cells[cells != ""]
    if _known_words(cells).notna().all():
        return rows.rename(columns={extra[0]: "label"})
    return rows.rename(columns={extra[0]: "confidence"}) if numbers_in(cells).between(0, 1).all() else rows


def reasons_against(path: Path, rows: pd.DataFrame, min_confidence: float | None) -> pd.Series:
    """Return why each row is no known link, or "" for one that is.

    With `min_confidence`, every row counts that has that confidence and that nobody rejected.
    """
    verdict, confidence = verdicts(rows), _confidences(path, rows)
    if min_confidence is None:
        doubt = verdict.mask((verdict == UNSTATED) & (confidence < SURE), UNSURE)
    else:
        is_stated = confidence.isna() & (verdict == UNSTATED)
        is_enough = is_stated | (confidence.fillna(0) >= min_confidence)
        doubt = verdict.where(
            verdict.isin([YES, NO]), np.where(is_enough, "", f"with a confidence under {min_confidence}")
        )
    return doubt.replace(YES, "")


def _known_words(cells: pd.Series) -> pd.Series:
    return cells.str.casefold().str.replace(r"(?<=\w)[_-]", " ", regex=True).map(_WORDS)


def _verdicts(cells: pd.Series, heading: str) -> pd.Series | None:
    """Return one column's verdicts, or None for a `label` that holds names."""
    known, is_empty = _known_words(cells), cells == ""
    if words(heading) == "label" and 2 * known.notna().sum() < (~is_empty).sum() and cells.nunique() > 0.5 * len(cells):
        return None
    if words(heading) in CONTRARY_VERDICTS:
        return known.map({YES: NO}).fillna(UNSTATED)
    # An empty status claims nothing, and an empty decision is one that nobody has made yet.
    return known.fillna(OPEN).mask(is_empty & (words(heading) == "status"), UNSTATED)


def _confidences(path: Path, rows: pd.DataFrame) -> pd.Series:
    column = called(CONFIDENCES, (own for own in rows if (rows[own] != "").any()))
    if column is None:
        return pd.Series(np.nan, rows.index)
    numbers = numbers_in(rows[column])
    if (wrong := numbers.isna() & (rows[column] != "")).any():
        cause = f"the {column} {rows[column][wrong].iloc[0]!r} is no number"
        raise InputError(path, wrong.idxmax(), f"{cause}, so it is unclear whether the link is certain")
    # Scores well over 1 are out of 100.
    return numbers / 100 if numbers.max() > 1.5 else numbers
