"""Which columns of a links table hold verdicts or scores, and what they say of each row."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from kgalign.data.errors import InputError
from kgalign.io.links.verdicts import wording
from kgalign.io.links.verdicts.wording import FLAGGED, NO, NOT_EXACT, OPEN, PREDICTED, UNSTATED, YES, Role
from kgalign.io.tables.table import UNNAMED, words

# Where columns disagree, the earliest of these holds.
PRECEDENCE = (NO, NOT_EXACT, FLAGGED, YES, PREDICTED, OPEN)
# A column whose heading ends in one of these words keeps the books, whatever its values look like.
BOOKKEEPING = {
    *("id", "key", "index", "row", "line", "by", "round", "batch", "fold", "split"),
    *("iteration", "version", "page", "cluster"),
}
# One that ends in one of these holds a field's values, or else how well that field agrees, from 0 to 1.
FIELDS = {"name", "number", "code", "year", "month", "day", "date", "time", "age"}
OBJECTION = r"(?i)\b(?:not|no)(?: the| a)? (?:same|match)\b|^(?:wrong|different) (?:person|entity|match|link)"
MAX_VERDICT_VALUES = 3  # A `label` with more values than this holds names or types.
MAX_PERCENTAGE = 100
MAX_FRACTION = 1.5  # A column with a higher score than this is out of 100.
MAX_LOG_ODDS = 100


@dataclass(frozen=True)
class VerdictColumns:
    """What the columns beside the ids say of each row."""

    rows: pd.DataFrame
    roles: dict[str, Role]
    """The role of each column that holds verdicts or scores."""

    @classmethod
    def of(cls, rows: pd.DataFrame) -> "VerdictColumns":
        """Find the columns of verdicts and scores, by their headings and their values."""
        roles = {column: role for column in rows if (role := _role(column, rows[column]))}
        scores = [column for column, role in roles.items() if role is Role.SCORE]
        outranked = set(scores) - set(wording.best_scores(scores) or scores)
        return cls(rows, {column: role for column, role in roles.items() if column not in outranked})

    def verdicts(self) -> pd.Series:
        """Return the verdict on each row. A no in any column outweighs a yes."""
        said = [_verdicts(self.rows[column], column, role) for column, role in self.roles.items()]
        found = pd.Series(UNSTATED, self.rows.index, "str")
        for verdict in reversed(PRECEDENCE):
            for cells in said:
                found = found.mask((cells == verdict).to_numpy(), verdict)
        return found

    def confidences(self, path: Path) -> pd.Series:
        """Return each row's confidence from 0 to 1, or NaN. Of several equally direct scores, the lowest holds."""
        scores = [_confidences(path, self.rows[column], column) for column in self._columns(Role.SCORE)]
        return pd.Series(np.min(scores, axis=0) if scores else np.nan, self.rows.index)

    def refuse_unclear(self, path: Path, side_words: Collection[str]) -> None:
        """Stop at a column that may reject rows in a way that kgalign cannot read.

        Two columns that differ only by `side_words`, such as `size_l` and `size_r`, describe the entities instead.
        """
        deciding = self._columns(Role.VERDICT, Role.STATUS, Role.PREDICTION)
        if any(wording.verdicts_in(self.rows[column]).isin([YES, NO]).any() for column in deciding):
            return
        is_scored = bool(self._columns(Role.SCORE))
        others = [column for column in self.rows if column not in self.roles]
        stems = [[word for word in words(column).split() if word not in side_words] for column in others]
        for column, stem in zip(others, stems, strict=True):
            describes_an_end = stems.count(stem) > 1 and not wording.hints_at_verdict(column)
            if describes_an_end or _is_unrelated(column, self.rows[column]):
                continue
            if cause := _doubt_about(column, self.rows[column], is_scored):
                raise InputError(path, None, f"it is unclear which rows are certain: the column {column} {cause}")

    def _columns(self, *roles: Role) -> list[str]:
        return [column for column, role in self.roles.items() if role in roles]


def with_last_column_named(rows: pd.DataFrame) -> pd.DataFrame:
    """Name the only column beside the ids of a table with no header, if it holds verdicts or confidences."""
    if len(rows.columns) != 1:
        return rows
    cells = _filled(rows.iloc[:, 0])
    if wording.verdicts_in(cells).notna().all():
        return rows.set_axis(["label"], axis=1)
    return rows.set_axis(["confidence"], axis=1) if wording.numbers_in(cells).between(0, 1).all() else rows


def _filled(cells: pd.Series) -> pd.Series:
    return cells[cells != ""]


def _role(heading: str, cells: pd.Series) -> Role | None:
    """Return the role that a column's heading gives it, unless its values say otherwise."""
    role = wording.role_of(heading)
    filled = _filled(cells)
    if role is Role.DISTANCE:
        return None  # No threshold suits every distance.
    if filled.empty:
        awaits_verdicts = role is Role.VERDICT or (role is Role.STATUS and "status" not in words(heading))
        return role if awaits_verdicts else None
    if role not in (None, Role.VERDICT, Role.STATUS, Role.PREDICTION):
        return role
    if words(heading) in ("review", "review flag") and wording.is_true(filled).any():
        return None  # A yes may mean that the row passed a review, or that it needs one.
    is_verdict = wording.verdicts_in(filled).notna()
    names_a_relation = (wording.relations_in(filled).notna() & ~is_verdict).any()
    if names_a_relation and (role or wording.relations_in(filled).notna().all()):
        return Role.RELATION
    if role and not is_verdict.all() and wording.numbers_in(filled).between(0, 1).all():
        return Role.SCORE
    if role is Role.STATUS:
        holds_names = is_verdict.sum() < len(filled) / 2 and filled.nunique() > max(MAX_VERDICT_VALUES, len(filled) / 2)
        return role if is_verdict.any() and not holds_names else None
    return role


def _verdicts(cells: pd.Series, heading: str, role: Role) -> pd.Series:
    """Return what one column says of each row."""
    if role is Role.SCORE:
        return pd.Series(UNSTATED, cells.index, "str")
    spelled = wording.verdicts_in(cells)
    is_empty = cells == ""
    if role in (Role.CONTRARY, Role.FLAG):
        is_set = ~is_empty & ~wording.is_false(cells)
        return is_set.map({True: NO if role is Role.CONTRARY else FLAGGED, False: UNSTATED})
    if role is Role.RELATION:
        said = wording.relations_in(cells).fillna(spelled.replace(YES, UNSTATED))
        return said.fillna(NOT_EXACT).mask(is_empty, OPEN)
    if role is Role.PREDICTION:
        return spelled.replace(YES, UNSTATED).fillna(OPEN)
    # An empty status claims nothing, and an empty decision is one that nobody has made yet.
    return spelled.fillna(OPEN).mask(is_empty & (words(heading) == "status"), UNSTATED)


def _confidences(path: Path, cells: pd.Series, heading: str) -> pd.Series:
    """Return one column's scores on a scale from 0 to 1, and NaN for an empty cell."""
    numbers = wording.numbers_in(cells)
    unclear = "so it is unclear whether the link is certain"
    wrong = numbers.isna() & (cells != "")
    if wrong.any():
        raise InputError(path, wrong.idxmax(), f"the {heading} {cells[wrong].iloc[0]!r} is no number, {unclear}")
    if words(heading) == wording.LOG_ODDS:
        return 1 / (1 + 2 ** -numbers.clip(-MAX_LOG_ODDS, MAX_LOG_ODDS))
    wrong = numbers > MAX_PERCENTAGE
    if wrong.any():
        cause = f"the {heading} {cells[wrong].iloc[0]} is neither out of 1 nor out of 100, {unclear}"
        raise InputError(path, wrong.idxmax(), f"{cause}; scale the column, or keep the certain rows and remove it")
    return numbers / MAX_PERCENTAGE if numbers.max() > MAX_FRACTION else numbers


def _is_unrelated(heading: str, cells: pd.Series) -> bool:
    """Say whether a column holds keys, dates or the like, or the index that pandas writes."""
    if heading in (UNNAMED.format(1), "Unnamed: 0"):
        return True
    said = words(heading).split()
    if not said or "same" in said:
        return False
    if said[-1] in FIELDS:
        filled = _filled(cells)
        return not (wording.numbers_in(filled).between(0, 1) | wording.verdicts_in(filled).notna()).all()
    return said[-1] in BOOKKEEPING


def _doubt_about(heading: str, cells: pd.Series, is_scored: bool) -> str | None:
    """Return why a column that kgalign does not know may reject rows, and the fix. Return None if it cannot."""
    filled = _filled(cells)
    numbers = wording.numbers_in(filled)
    or_remove = "or keep only the certain rows and remove it"
    if wording.role_of(heading) is Role.DISTANCE and (numbers != 0).any() and not is_scored:
        return f"holds distances or ranks, for which kgalign has no threshold; add a column decision, {or_remove}"
    if filled.str.contains(OBJECTION).any():
        return f"objects to a link; add a column decision with yes and no, {or_remove}"
    if cells.nunique() < 2:
        return None
    # The 0 and 1 of single comparisons are what a score was made from.
    is_summed_up = is_scored and numbers.notna().all() and not wording.hints_at_verdict(heading)
    if _looks_like_verdicts(heading, filled) and not is_summed_up:
        return f"looks like verdicts; head it decision if yes or 1 means a link and rejected if not, {or_remove}"
    if _looks_like_scores(numbers) and not is_scored:
        return f"looks like scores; head it confidence if a high one means a link, {or_remove}"
    return None


def _looks_like_verdicts(heading: str, filled: pd.Series) -> bool:
    verdicts = wording.verdicts_in(filled)
    if verdicts.notna().all() or (verdicts.count() > len(filled) / 2 and verdicts.nunique() > 1):
        return True
    has_few_classes = 1 < filled.nunique() <= MAX_VERDICT_VALUES and not filled.is_unique
    return wording.role_of(heading) is Role.STATUS and has_few_classes


def _looks_like_scores(numbers: pd.Series) -> bool:
    counts_rows = len(numbers) > 2 and (numbers.diff().iloc[1:] == 1).all()
    return bool(numbers.abs().le(MAX_PERCENTAGE).sum() > len(numbers) / 2 and not counts_rows)
