"""What is counted over all entities, kept so that a few of them can later be compared as if all were there.

Evidence depends on frequencies: of a value, of a word, of namesakes. An update or a lookup reads only an excerpt of
the entities, which holds the new ones and their candidates. There, each such number comes from the training's census.
"""

from collections.abc import Callable
from typing import Any, Self, TypeVar

import numpy as np

from kgalign.data.arrays import Mask
from kgalign.data.dataset import Rows
from kgalign.store.state import State

Figure = TypeVar("Figure")
Digests = np.ndarray


class Tally(State):
    """A number, or a row of numbers, for each of some keys. Any other key has 0."""

    digests: Digests
    """The keys, sorted."""
    numbers: np.ndarray

    @classmethod
    def of(cls, digests: Digests, numbers: np.ndarray) -> Self:
        distinct, first = np.unique(digests, return_index=True)
        return cls(digests=distinct, numbers=numbers[first].astype(np.float32))

    def at(self, digests: Digests) -> np.ndarray:
        positions, is_known = find_sorted(self.digests, digests)
        numbers = np.zeros((len(digests), *self.numbers.shape[1:]), np.float32)
        numbers[is_known] = self.numbers[positions[is_known]]
        return numbers

    def overwritten(self, other: "Tally") -> "Tally":
        """Return this tally with the numbers that the other has for any key."""
        positions, is_known = find_sorted(self.digests, other.digests)
        numbers = self.numbers.copy()
        numbers[positions[is_known]] = other.numbers[is_known]
        return Tally(
            digests=np.insert(self.digests, positions[~is_known], other.digests[~is_known]),
            numbers=np.insert(numbers, positions[~is_known], other.numbers[~is_known], axis=0),
        )


class SavedCensus(State):
    figures: dict[str, Any] = {}
    tallies: dict[str, Tally] = {}


class Census:
    """It notes each number under a name. Given a `saved` census, it answers from that wherever it can.

    `is_of_lookups` says that the excerpt's new entities are not to be stored, and so must not count each other.
    """

    def __init__(self, saved: SavedCensus | None = None, is_of_lookups: bool = False) -> None:
        self.is_of_lookups = is_of_lookups
        self._saved = saved or SavedCensus()
        self._figures: dict[str, Any] = {}
        self._noted: dict[str, tuple[Digests, np.ndarray]] = {}

    def figure(self, name: str, compute: Callable[[], Figure]) -> Figure:
        """Return something that holds for the entities as a whole. It is an array or a value of JSON."""
        figure: Figure = self._saved.figures[name] if name in self._saved.figures else compute()
        self._figures[name] = figure.item() if isinstance(figure, np.generic) else figure
        return figure

    def counts(self, name: str, digests: Digests, counts: np.ndarray) -> np.ndarray:
        """Return how many of all entities have each key, given the `counts` among those at hand.

        The holders of a rare key are all in the excerpt, and those of a frequent one are nearly all in the saved
        census. So the greater of the two counts is taken, and a changed entity does not count twice. A deleted one
        counts until the next training, which errs on the side of doubt.
        """
        if self.is_of_lookups:
            counts = np.minimum(counts, 1)
        if saved := self._saved.tallies.get(name):
            counts = np.maximum(counts, saved.at(digests).astype(counts.dtype))
        if not self.is_of_lookups:
            self._noted[name] = digests[counts > 0], counts[counts > 0]
        return counts

    def marks(self, name: str, size: int, digests: Callable[[Rows], Digests], compute: Callable[[], Mask]) -> Mask:
        """Return which of `size` items have a property that only the whole shows. `digests` gives their keys."""
        saved = self._saved.tallies.get(name)
        if saved:
            return saved.at(digests(np.arange(size))) > 0 if len(saved.digests) else np.zeros(size, bool)
        is_marked = compute()
        self._noted[name] = digests(np.flatnonzero(is_marked)), is_marked[is_marked]
        return is_marked

    def measures(self, name: str, digests: Digests, numbers: np.ndarray, is_new: Mask | None) -> np.ndarray:
        """Return a row of numbers for each key: the given one if it is new, and else the saved one."""
        if (saved := self._saved.tallies.get(name)) and is_new is not None:
            numbers = np.where(is_new[:, None], numbers, saved.at(digests))
        self._noted[name] = digests, numbers
        return numbers

    def to_saved(self) -> SavedCensus:
        """Return the saved census with all that has been noted since."""
        tallies = dict(self._saved.tallies)
        for name, noted in self._noted.items():
            tally = Tally.of(*noted)
            tallies[name] = tallies[name].overwritten(tally) if name in tallies else tally
        return SavedCensus(figures=self._saved.figures | self._figures, tallies=tallies)


def find_sorted(known: Digests, wanted: Digests) -> tuple[Rows, Mask]:
    """Return where each wanted key is, or belongs, among the sorted known ones, and whether it is there."""
    positions = known.searchsorted(wanted)
    if not len(known):
        return positions, np.zeros(len(wanted), bool)
    return positions, known.take(positions, mode="clip") == wanted
