"""How alike two values are."""

import numpy as np
import pandas as pd
from rapidfuzz import process
from rapidfuzz.distance import OSA

from kgalign.core.arrays import Reals, maxima, unit_rows
from kgalign.core.dataset import Rows
from kgalign.learn.joint.pairs import pair_products
from kgalign.learn.joint.texts import held_tokens

AFFIX = 4  # letters at each end of a word, one of which outlasts a typing error
NEARLY = 0.99  # 1 is kept for the same value
# Likeness by the relative difference of numbers, as a power of ten, and by the days between dates.
OF_NUMBERS = [-5, -4, -3, -2, -1, 0], [0.95, 0.9, 0.8, 0.65, 0.35, 0]
OF_DAYS = [0, 1, 31, 366, 3660], [0.95, 0.9, 0.65, 0.35, 0]


class Values:
    """The distinct values of a table of literals. `rows` says which one each of its rows holds."""

    def __init__(self, literals: pd.DataFrame, entities: int) -> None:
        whole = literals["text"].str.replace(" ", "")
        self.rows, self.texts = pd.factorize(whole.to_numpy(object))
        # 19690505 is a date once any attribute spells it as one.
        first = literals.groupby(self.rows)[["text", "number", "day"]].first()
        self.numbers, self.days = first["number"].to_numpy(), first["day"].to_numpy()
        held = held_tokens(map(_tokens, first["text"].tolist(), self.numbers, self.days)).sign()
        holders = held.T @ np.bincount(self.rows)
        held.data = (np.log1p(entities / holders[held.indices]) / np.log1p(entities)).astype(np.float32)
        self.vectors = unit_rows(held)
        self.rarity: Reals = maxima(np.repeat(np.arange(len(first)), np.diff(held.indptr)), held.data, len(first))

    def likeness(self, left: Rows, right: Rows) -> Reals:
        """From 0 to 1: the best of what their words, their spelling and their size suggest."""
        codes, place = np.unique(left << 32 | right, return_inverse=True)
        x, y = codes >> 32, codes & 0xFFFFFFFF
        spelled = process.cpdist(self.texts[x], self.texts[y], scorer=OSA.normalized_similarity)
        a, b, dated = self.numbers[x], self.numbers[y], ~np.isnan(self.days[x]) | ~np.isnan(self.days[y])
        gaps = np.abs(a - b) / np.maximum(np.abs(a), np.abs(b)).clip(1e-300)
        by_size = np.where(
            dated,
            np.interp(np.abs(self.days[x] - self.days[y]), *OF_DAYS),
            np.interp(np.log10(gaps + 1e-9), *OF_NUMBERS),
        )
        found = np.fmax(np.maximum(pair_products(self.vectors, x, y), spelled * np.where(dated, 0.9, 1)), by_size)
        found[dated] = np.maximum(
            found[dated], 0.9 * np.array(list(map(_within, self.texts[x[dated]], self.texts[y[dated]])))
        )
        return np.asarray(np.where(x == y, 1, found.clip(0, NEARLY))[place], np.float32)


def _within(a: str, b: str) -> bool:
    """Whether one date is the other's year or month, or has its day and month swapped."""
    a, b = sorted((a, b), key=len)
    return (len(a) >= 4 and b.startswith(a)) or a == b[:4] + b[6:] + b[4:6]


def _tokens(text: str, number: float, day: float) -> list[str]:
    whole = [f"={text.replace(' ', '')}"]
    if not np.isnan(day):
        return [*whole, text, text[:4], text[:6]]
    if "." in text:
        return [*whole, *(f"{number:.{digits}g}" for digits in (2, 3, 5))]
    words = text.split()
    return whole + words + [part for w in words if len(w) > AFFIX for part in (f"{w[:AFFIX]}-", f"-{w[-AFFIX:]}")]
